package e2e

import "testing"

func TestARollbackTakesBackWhatMovedInWithTheBadChange(t *testing.T) {
	e := setUp(t)
	const api = "Deployment.apps/api"
	version := func(image, login, state string) string {
		uses := "envFrom: [{secretRef: {name: " + login + "}}]"
		return docs(workload{name: "api", image: image, container: uses, state: state}.deployment(), opaque(login, "password: from-git"))
	}
	apps := func(old string) string { return docs(old, app("web", "rollout: {autoRollback: true, timeout: 3s}")) }
	e.apply(files{"trimtab.yaml": apps(app("old", "")), "old/api.yaml": version("image:1", "login-1", "ready"), "web/a.yaml": stay}, "--wait")
	uid := e.uid(api)

	e.applyFails(files{"trimtab.yaml": apps(""), "old": remove, "web/api.yaml": version("image:2", "login-2", "crash-loop")}, "--wait")
	e.contains(e.state("web"), "Synced Healthy", "rolled back")
	e.is(api, ".spec.template.spec.containers[0].image", "image:1")
	e.is("Secret/login-1", appLabel, "web")
	e.stillIs(api, uid)

	e.patch(api, "kubectl-edit", `{"spec": {"minReadySeconds": 5}}`)
	e.applyFails(nil)
	e.is(api, ".spec.minReadySeconds", "")
	e.is(api, ".spec.template.spec.containers[0].image", "image:1")

	e.apply(files{"web/api.yaml": version("image:3", "login-2", "ready")}, "--wait")
	e.is(api, ".spec.template.spec.containers[0].image", "image:3")
	e.stillIs(api, uid)
}

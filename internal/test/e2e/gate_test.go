package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

func opaque(name, stringData string) string {
	return object("v1", "Secret", name, "stringData: {"+stringData+"}")
}

func (e *env) secretHas(name, key, want string) {
	e.Helper()
	e.is("Secret/"+name, ".data."+key, base64.StdEncoding.EncodeToString([]byte(want)))
}

// holds waits until an App holds exactly the objects with these names, each for that reason.
func (e *env) holds(app string, code inventory.HoldCode, names ...string) {
	e.Helper()
	e.eventually(fmt.Sprintf("%s holds %q as %s", app, names, code), func() bool {
		record := e.record(app)
		return record != nil && slices.EqualFunc(record.Held(), names, func(entry inventory.Entry, name string) bool {
			return entry.Name == name && entry.Hold.Code == code
		})
	})
}

const dataClaims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"

func TestASecretThatAnotherAppsPodUsesOutlastsItsApp(t *testing.T) {
	e := setUp(t)
	web := func(container string) files {
		return files{"web/a.yaml": workload{name: "web", container: container}.deployment()}
	}
	creds := files{"creds/a.yaml": opaque("login", "password: from-git")}
	e.apply(merged(web("envFrom: [{secretRef: {name: login}}]"), creds, files{"trimtab.yaml": folders}), "--wait")
	e.contains(e.exits(1, "teardown", "creds", "--yes"), "still uses it")
	e.exist("Secret/login")

	e.apply(nil)
	e.contains(e.apply(files{"creds": remove}), "Secret/$NS/login held", "still uses it")
	e.holds("creds", inventory.HoldInUse, "login")
	e.write(web(""))
	e.run("src")
	e.vanishes("Secret/login")
}

func TestSecretDataThatTheSourceNeverHadStays(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "secret", "generic", "login", "--from-literal=password=by-hand", "--from-literal=user=admin")
	e.apply(files{"a.yaml": stay, "s.yaml": object("v1", "Secret", "login", "")})
	e.secretHas("login", "password", "by-hand")
	e.contains(e.apply(files{"s.yaml": remove}), "Secret/$NS/login held: it has data that did not come from the source: password, user")
	e.holds("src", inventory.HoldSecretData, "login")

	// A key that the source declares alike becomes its own, and one with another value needs approval.
	e.apply(files{"s.yaml": opaque("login", "user: admin")})
	e.write(files{"s.yaml": opaque("login", "password: from-git")})
	e.contains(e.exits(1, "diff", "src"), "Secret/$NS/login would be held: it would replace data")
	e.apply(nil)
	e.holds("src", inventory.HoldReplacesData, "login")
	e.secretHas("login", "password", "by-hand")
	e.ok("approve", "src")
	e.contains(e.exits(1, "diff", "src"), "Secret/$NS/login would be configured")
	e.apply(nil)
	e.secretHas("login", "password", "from-git")
	e.is("Secret/login", ".data.user", "")

	e.kubectl("", "patch", "secret", "login", `--patch={"stringData": {"password": "edited", "token": "added"}}`)
	e.apply(nil)
	e.secretHas("login", "password", "from-git")
	e.secretHas("login", "token", "added")
}

func TestASecretThatKubectlAppliedIsNotOverwritten(t *testing.T) {
	e := setUp(t)
	piped := e.kubectl("", "create", "secret", "generic", "piped", "--from-literal=password=by-hand", "--dry-run=client", "--output=yaml")
	e.kubectl(docs(piped, opaque("typed", "password: by-hand")), "apply", "--filename=-")
	e.apply(files{"a.yaml": stay, "s.yaml": docs(opaque("piped", "password: change-me"), opaque("typed", "password: change-me"))})
	e.holds("src", inventory.HoldReplacesData, "piped", "typed")
	e.apply(files{"s.yaml": remove})
	e.secretHas("piped", "password", "by-hand")
	e.secretHas("typed", "password", "by-hand")
}

func TestAHandMadeSecretThatGitDeclaredAlikeOutlastsARevert(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "secret", "generic", "login", "--from-literal=password=same")
	e.apply(files{"a.yaml": stay, "s.yaml": opaque("login", "password: same")})
	e.ok("diff", "src")
	e.apply(files{"s.yaml": opaque("login", "password: rotated")})
	e.secretHas("login", "password", "rotated")
	e.apply(files{"s.yaml": remove})
	e.holds("src", inventory.HoldPreexisting, "login")
}

func TestAConfigMapThatNoManifestMadeKeepsItsOtherKeysAndOutlastsARevert(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "configmap", "typed", "--from-literal=k=by-hand", "--from-literal=shared=same", "--from-literal=other=by-hand")
	e.patch("ConfigMap/typed", "kubectl-edit", `{"binaryData": {"blob": "AAEC"}}`)
	e.create(configMap("installed", "by-an-installer"))
	typed := func(data string) files { return files{"typed.yaml": object("v1", "ConfigMap", "typed", "data: "+data)} }
	e.write(merged(typed("{k: git, shared: same}"), files{"a.yaml": stay, "installed.yaml": configMap("installed", "git")}))
	testenv.Lacks(t, e.exits(1, "diff", "src"), "-  other", "-  blob")
	e.apply(nil)
	e.is("ConfigMap/typed", ".data", `{"k":"git","other":"by-hand","shared":"same"}`)
	e.ok("diff", "src")

	// What git has declared is git's to remove, and the rest is still kept by hand.
	e.patch("ConfigMap/typed", "kubectl-edit", `{"data": {"k": "drift", "other": "edited"}}`)
	e.patch("ConfigMap/installed", "kubectl-edit", `{"data": {"added": "by-hand"}}`)
	e.apply(typed("{k: git}"))
	e.is("ConfigMap/typed", ".data", `{"k":"git","other":"edited"}`)
	e.is("ConfigMap/installed", ".data.added", "by-hand")
	e.is("ConfigMap/typed", ".binaryData.blob", "AAEC")
	e.ok("diff", "src")

	e.contains(e.apply(files{"typed.yaml": remove, "installed.yaml": remove}), "ConfigMap/$NS/typed held: it had data from no manifest before this App had it")
	e.holds("src", inventory.HoldPreexisting, "installed", "typed")
	e.ok("approve", "src")
	e.apply(nil)
	e.absent("ConfigMap/typed", "ConfigMap/installed")
}

func TestAHandMadeConfigMapKeepsItsKeysThroughARecreationAndWithNoManagedFields(t *testing.T) {
	e := setUp(t)
	e.kubectl(docs(object("v1", "ConfigMap", "fixed", "immutable: true\ndata: {k: one, other: by-hand}"), object("v1", "ConfigMap", "old", "data: {k: one, other: by-hand}")), "create", "--filename=-")
	e.patch("ConfigMap/old", "somebody", `{"metadata": {"managedFields": [{}]}}`)
	version := func(v string) files {
		fixed := object("v1", "ConfigMap", annotated("fixed", "trimtab.dev/force: 'true'"), "immutable: true\ndata: {k: "+v+"}")
		return files{"a.yaml": docs(stay, fixed), "old.yaml": configMap("old", v)}
	}
	e.apply(version("one"))
	e.apply(version("two"))
	e.is("ConfigMap/old", ".data", `{"k":"two","other":"by-hand"}`)
	e.apply(files{"old.yaml": remove})
	e.holds("src", inventory.HoldPreexisting, "fixed", "old")
	e.is("ConfigMap/fixed", ".data.other", "by-hand")
}

func TestAChangeThatRollsWithAHeldSecretWaitsForIt(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "secret", "generic", "login", "--from-literal=password=by-hand")
	version := func(v string) files {
		web := workload{name: "web", container: "envFrom: [{secretRef: {name: login}}]"}.deployment()
		smokeTest := workload{name: annotated("smoke", "argocd.argoproj.io/hook: PostSync"), image: "smoke:" + v}.job()
		return files{
			"web/a.yaml":  docs(strings.Replace(web, "annotations: {", "annotations: {checksum/secret: "+v+", ", 1), smokeTest),
			"user/a.yaml": workload{name: "user", image: "user:" + v}.deployment(),
		}
	}
	apps := files{"trimtab.yaml": docs(app("web", "rollout: {strategy: PauseAndDrain}"), app("user", "dependsOn: [web]"))}
	r, _ := e.serving(merged(apps, version("one")))
	e.reaches("user", "Synced Healthy")
	running := e.record("web").Status.Revision
	requests := e.countRequests()
	held := r.push(merged(version("two"), files{"web/s.yaml": opaque("login", "password: from-git")}))
	e.holds("web", inventory.HoldReplacesData, "login")
	e.revisionsAre("web", running, held)
	e.reaches("user", "Pending")
	e.contains(e.exits(1, "diff", r.URL), "all of its change would wait for that of Secret/$NS/login")
	e.none("writes while the Secret is held", requests.writes())
	e.kubectl("", "set", "image", "deployment/web", "main=edited:1")
	e.becomes("Deployment.apps/web", brokerImage, "image:1")

	e.ok("approve", "web")
	e.reaches("user", "Synced Healthy", held)
	e.secretHas("login", "password", "from-git")
	e.is("Job.batch/smoke", brokerImage, "smoke:two")
	if len(requests.to("patch", "user")) < 2 {
		t.Error("the dependant was not drained for the approved change")
	}
}

func TestANewAuthorityWaitsForTheHeldSecretThatItHasSigned(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "secret", "generic", "tls", "--from-literal=tls.crt=by-hand")
	e.create(configMap("authority", "by-hand"))
	e.applyFails(files{
		"Chart.yaml": "{apiVersion: v2, name: signed, version: 1.0.0}",
		"templates/a.yaml": `{{ $ca := genCA "ca" 365 }}{{ $leaf := genSignedCert "web" nil nil 365 $ca }}` + "\n" + docs(
			object("v1", "Secret", "tls", "data: {tls.crt: {{ b64enc $leaf.Cert }} }"),
			object("v1", "ConfigMap", "authority", "data: {k: {{ quote $ca.Cert }} }"),
		),
	})
	e.holds("src", inventory.HoldReplacesData, "tls")
	e.is("ConfigMap/authority", ".data.k", "by-hand")
	e.ok("approve", "src")
	e.apply(nil)
	e.contains(e.field("ConfigMap/authority", ".data.k"), "BEGIN CERTIFICATE")
}

func TestADrainWaitsForTheHeldStatefulSetThatItIsFor(t *testing.T) {
	e := setUp(t)
	db := func(replicas int, image string) files {
		spec := fmt.Sprintf("replicas: %d, podManagementPolicy: Parallel, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, %s", replicas, dataClaims)
		return files{"db/a.yaml": workload{name: "db", image: image, spec: spec}.as("StatefulSet")}
	}
	apps := docs(app("db", "rollout: {strategy: PauseAndDrain}"), app("user", "dependsOn: [db]"))
	e.apply(merged(db(2, "db:1"), files{"trimtab.yaml": apps, "user/a.yaml": workload{name: "user"}.deployment()}), "--wait")
	e.contains(e.applyFails(db(1, "db:2")), "the rest of the change waits")
	e.holds("db", inventory.HoldScalesVolumes, "db")
	e.is("Deployment.apps/user", ".metadata.generation", "1")

	e.ok("approve", "db")
	requests := e.countRequests()
	e.contains(e.apply(nil, "--wait"), "carrying out what has been approved")
	e.is("StatefulSet.apps/db", brokerImage, "db:2")
	e.is("Deployment.apps/user", ".spec.replicas", "1")
	if len(requests.to("patch", "user")) == 0 {
		t.Error("the dependant was not drained for the approved change")
	}
}

func TestARollbackEndsTheHoldOnASecretThatItLeavesOut(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "secret", "generic", "login", "--from-literal=password=by-hand")
	e.apply(files{"a.yaml": configMap("a", "one")})
	e.apply(files{"a.yaml": configMap("a", "two"), "s.yaml": opaque("login", "password: from-git")})
	e.holds("src", inventory.HoldReplacesData, "login")
	e.ok("rollback", "src")
	e.apply(nil)
	e.contains(e.state("src"), "0 held", "rolled back")
	e.secretHas("login", "password", "by-hand")
}

func TestAJobThatWasPrunedRunsWhenItsAppReturns(t *testing.T) {
	e := setUp(t)
	hook := workload{name: annotated("first", "argocd.argoproj.io/hook: PreSync")}.job()
	both := files{"trimtab.yaml": docs(app("web", "prune: all"), app("other", ""))}
	r, _ := e.serving(merged(both, files{"other/a.yaml": stay, "web/a.yaml": docs(hook, workload{name: "once"}.job())}))
	e.reaches("web", "Synced Healthy")
	r.push(files{"trimtab.yaml": app("other", "")})
	e.reaches("web", "<absent>")
	e.vanishes("Job.batch/once")
	e.reaches("web", "Synced Healthy", r.push(both))
	e.exist("Job.batch/once")
}

func TestNoJobRunsAgainWhenAHeldRemovalIsTakenBack(t *testing.T) {
	e := setUp(t)
	hook := workload{name: annotated("after", "argocd.argoproj.io/hook: PostSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded")}.job()
	once := workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job()
	e.apply(files{"trimtab.yaml": folders, "other/a.yaml": stay, "web/a.yaml": docs(configMap("web", ""), hook, once)}, "--name=src", "--wait")
	e.vanishes("Job.batch/once")
	e.vanishes("Job.batch/after")

	e.contains(e.apply(nil, "--name=src", "--path=other"), "ConfigMap/$NS/web held")
	testenv.Lacks(t, e.apply(nil, "--name=src", "--wait"), "created")

	e.apply(nil, "--name=src", "--path=other")
	e.ok("approve", "web")
	e.apply(nil, "--name=src", "--path=other", "--wait")
	e.reaches("web", "<absent>")
}

func TestADiffShowsWhatAnApprovalWillDelete(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": stay, "data.yaml": claim("data", ""), "logs.yaml": claim("logs", "")})
	e.apply(files{"data.yaml": remove})
	e.ok("approve", "src")
	e.contains(e.exits(1, "diff", "src"), "PersistentVolumeClaim/$NS/data would be pruned")
	e.contains(e.apply(nil, "--dry-run"), "PersistentVolumeClaim/$NS/data would be pruned")

	// A further hold makes the approval lapse.
	e.write(files{"logs.yaml": remove})
	e.contains(e.exits(1, "diff", "src"), "PersistentVolumeClaim/$NS/data would be held")
	e.apply(nil)
	e.exist("PersistentVolumeClaim/data")
}

func TestScalingVolumesAwayIsHeldWhateverAsksForIt(t *testing.T) {
	e := setUp(t)
	sized := func(replicas int) files {
		spec := fmt.Sprintf("replicas: %d, podManagementPolicy: Parallel, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, %s", replicas, dataClaims)
		return files{"a.yaml": workload{name: "db", spec: spec}.as("StatefulSet")}
	}
	r, _ := e.serving(sized(1))
	e.reaches("src", "Synced Healthy")
	small, large := e.record("src").Status.Revision, r.push(sized(3))
	e.reaches("src", "Synced Healthy", large)
	e.ok("rollback", "src")
	e.reaches("src", "1 held")
	e.revisionsAre("src", large, small)
	e.contains(e.ok("status", "src"), "would delete the claims data-db-1, data-db-2")
	e.is("StatefulSet.apps/db", ".spec.replicas", "3")

	// An approval is for the claims that were shown.
	e.reaches("src", r.push(sized(2)), "would delete the claims data-db-2,")
	e.exist("PersistentVolumeClaim/data-db-1", "PersistentVolumeClaim/data-db-2")
	e.ok("approve", "src")
	e.vanishes("PersistentVolumeClaim/data-db-2")
	e.reaches("src", "Synced Healthy", "0 held")

	e.kubectl("", "scale", "statefulset/db", "--replicas=3")
	e.holds("src", inventory.HoldScalesVolumes, "db")
	e.is("StatefulSet.apps/db", ".spec.replicas", "3")
	e.ok("approve", "src")
	e.becomes("StatefulSet.apps/db", ".spec.replicas", "2")
}

func TestARenamedPolicyStaysInForceWhileAnotherWebhookIsDown(t *testing.T) {
	e := setUp(t)
	const group = "admissionregistration.k8s.io"
	policy := func(name, value string) files {
		rules := "resourceRules: [{apiGroups: [$NS.example.com], apiVersions: ['*'], operations: [CREATE], resources: ['*']}]"
		return files{"a.yaml": docs(stay, configMap("a", value),
			object(group+"/v1", "ValidatingAdmissionPolicy", name, "spec: {matchConstraints: {"+rules+"}, validations: [{expression: 'true'}]}"))}
	}
	e.apply(policy("$NS-old", "one"))
	e.create(object(group+"/v1", "ValidatingWebhookConfiguration", "$NS", `webhooks: [{name: down.example.com, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {url: "https://127.0.0.1:1"}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}]`))
	e.eventually("the webhook is in force", func() bool {
		_, err := e.client.DryRun().Patch(e.Context(), e.ref("ConfigMap/a"), map[string]any{"data": map[string]any{"k": "x"}})
		return err != nil
	})
	e.contains(e.applyFails(policy("$NS-new", "two")), "down.example.com")
	e.exist("ValidatingAdmissionPolicy." + group + "/$NS-old")

	e.kubectl("", "delete", "validatingwebhookconfiguration/$NS")
	e.apply(nil)
	e.exist("ValidatingAdmissionPolicy." + group + "/$NS-new")
	e.absent("ValidatingAdmissionPolicy." + group + "/$NS-old")
}

func TestAnApprovalThatWaitsForAResumptionSaysSoAndGoesWithItsApp(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "other/a.yaml": stay, "db/a.yaml": claim("data", ""), "logs/a.yaml": claim("logs", "")})
	e.apply(files{"db": remove, "logs": remove})
	e.ok("approve", "db")
	e.ok("approve", "logs")
	e.ok("suspend", "db")
	e.apply(nil, "--wait")
	e.contains(e.state("db"), "Suspended", "has been approved, and goes ahead when it is resumed")
	e.contains(e.ok("list", "db", "-o", "json"), `"approved": true`, "goes ahead when it is resumed")
	testenv.Lacks(t, e.ok("status", "db"), "trimtab approve")
	e.exist("PersistentVolumeClaim/data")
	e.ok("resume", "db")
	e.apply(nil, "--wait")
	e.absent("PersistentVolumeClaim/data", "PersistentVolumeClaim/logs")
	requests := e.kubectl("", "get", "configmaps", "--namespace=$NS-state", "--selector=state.trimtab.dev/type=requests", "--output=jsonpath={.items[*].data}")
	e.contains(requests, `"format":"1"`)
	testenv.Lacks(t, requests, "approve.db", "suspend.db", "resume.db", `.logs"`)
}

func TestAServiceAccountThatLeavesTheManifestGoes(t *testing.T) {
	e := setUp(t)
	web := func(pod string) files {
		return files{"a.yaml": docs(workload{name: "web", pod: pod}.deployment(), stay)}
	}
	const account = ".spec.template.spec.serviceAccountName"
	e.apply(merged(web("serviceAccountName: web"), files{"b.yaml": object("v1", "ServiceAccount", "web", "")}), "--wait")
	e.apply(merged(web(""), files{"b.yaml": remove}))
	e.is("Deployment.apps/web", account, "")
	for _, name := range []string{"one", "two"} {
		e.apply(web("serviceAccount: " + name))
		e.is("Deployment.apps/web", account, name)
	}
	e.apply(web(""))
	e.kubectl("", "set", "serviceaccount", "deployment/web", "by-hand")
	e.apply(nil)
	e.is("Deployment.apps/web", account, "")
	e.ok("diff", "src")
}

func TestAnAppThatIsDroppedAndRestoredKeepsThePasswordOfItsVolume(t *testing.T) {
	e := setUp(t)
	both := files{"trimtab.yaml": docs(app("db", ""), app("other", ""))}
	e.apply(merged(both, database("secret.yaml"), files{"other/a.yaml": stay}), "--wait")
	want := e.generated()
	e.contains(e.apply(files{"trimtab.yaml": app("other", "")}), "would be lost, which the data in PersistentVolumeClaim/$NS/data-db-0 may need")
	e.vanishes("StatefulSet.apps/db")
	e.apply(both, "--wait")
	e.stillGenerated("the App is restored", want)

	e.apply(files{"trimtab.yaml": app("other", "")})
	e.kubectl("", "delete", "pvc/data-db-0")
	e.apply(nil)
	e.absent("Secret/db")
}

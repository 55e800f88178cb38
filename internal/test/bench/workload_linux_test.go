package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
)

type files = map[string]string

const objects = `apiVersion: v1
kind: ServiceAccount
metadata: {name: APP}
---
apiVersion: v1
kind: Secret
metadata: {name: APP}
stringData: {password: password-of-APP}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: APP}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: APP}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: APP}
subjects: [{kind: ServiceAccount, name: APP}]
---
apiVersion: v1
kind: Service
metadata: {name: APP}
spec: {selector: {app: APP}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: APP}
spec:
  replicas: 0
  selector: {matchLabels: {app: APP}}
  template:
    metadata: {labels: {app: APP}}
    spec: {serviceAccountName: APP, containers: [{name: main, image: "image:1"}]}
`

func configMap(name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {k: %q}\n", name, value)
}

func appName(i int) string { return fmt.Sprintf("app%04d", i) }

// change sets the value of the ConfigMap that is called as its App is.
func change(app, value string) files {
	return files{"apps/" + app + "/config.yaml": configMap(app, value)}
}

// workload is n Apps, each a kustomization of ten objects.
func workload(n int) files {
	all := files{"trimtab.yaml": "apiVersion: trimtab.dev/v1alpha1\nkind: AppSet\nmetadata: {name: apps}\nspec: {paths: [apps/*]}\n"}
	for i := range n {
		app := appName(i)
		dir := "apps/" + app
		all[dir+"/kustomization.yaml"] = "resources: [objects.yaml, config.yaml]\nlabels: [{pairs: {team: bench}}]\n"
		all[dir+"/objects.yaml"] = strings.ReplaceAll(objects, "APP", app) + configMap(app+"-a", "") + configMap(app+"-b", "") + configMap(app+"-c", "")
		all[dir+"/config.yaml"] = configMap(app, "first")
	}
	return all
}

// repository is served over loopback smart HTTP.
type repository struct {
	*gittest.Repo
	*gittest.Server
}

func serve(b *testing.B, content files) repository {
	repo := gittest.New(b, "src")
	repo.Push(content)
	return repository{repo, repo.Serve()}
}

// commit is Push without a look at every other file.
func (r repository) commit(b *testing.B, content files) {
	gittest.WriteFiles(b, r.Work, content)
	for name := range content {
		r.Git("commit", "--message", "Change", name)
	}
	r.Git("push", "origin", "HEAD:main")
}

func TestTheWorkloadIsAppsOfTenObjects(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, workload(3))
	opened, err := source.Open(dir, source.Options{})
	testenv.Check(t, err)
	defer opened.Close()
	snapshot, err := opened.Snapshot(t.Context())
	testenv.Check(t, err)
	apps, err := render.Apps(snapshot, ".", "")
	testenv.Check(t, err)
	renderer := render.New(render.Options{})
	defer renderer.Close()
	var counts []int
	for _, app := range apps {
		output, err := renderer.Render(t.Context(), snapshot, app, render.Resolver{})
		testenv.Check(t, err)
		counts = append(counts, len(output.Objects))
	}
	if !slices.Equal(counts, []int{10, 10, 10}) {
		t.Errorf("the Apps have %v objects", counts)
	}
}

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// database is a chart in the folder db whose password, drawn in a file, guards a claim.
func database(file string) files {
	const password = "{{ $p := randAlphaNum 20 }}"
	const checksum = `{{ include (print $.Template.BasePath "/token.yaml") . | sha256sum }}`
	return rendertest.Chart("db", "version: 1.0.0", files{
		"templates/" + file: password + docs(
			object("v1", "Secret", "db", "data: {password: {{ b64enc $p }}, hash: {{ randAlpha 9 | sha256sum | b64enc }}}"),
			configMap("url", "pg://app:{{ $p }}@db"),
		),
		"templates/token.yaml": password + object("v1", "Secret", "token", "stringData: {k: {{ quote $p }}}") + "---\n" + configMap("sum", "{{ sha256sum $p }}"),
		"templates/db.yaml": object("apps/v1", "StatefulSet", "db", `spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {checksum: "`+checksum+`"}}
    spec: {containers: [{name: db, image: "db:1", envFrom: [{secretRef: {name: db}}]}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`),
	})
}

// generated is all that follows from the draws of a database.
func (e *env) generated() string {
	e.Helper()
	return fmt.Sprintln(e.field("Secret/db", ".data.password"), e.field("Secret/db", ".data.hash"), e.field("ConfigMap/url", ".data.k"),
		e.field("Secret/token", ".data.k"), e.field("ConfigMap/sum", ".data.k"), e.field("StatefulSet.apps/db", ".spec.template.metadata.annotations.checksum"))
}

func (e *env) stillGenerated(after, want string) {
	e.Helper()
	if got := e.generated(); got != want {
		e.Fatalf("after %s, the generated values are\n%swant\n%s", after, got, want)
	}
}

func released(name string) files {
	return files{"trimtab.yaml": object("trimtab.dev/v1alpha1", "App", name, "spec: {path: db, helm: {releaseName: db}}")}
}

func TestAGeneratedPasswordOutlivesRenamesAndLostState(t *testing.T) {
	e := setUp(t)
	e.apply(merged(released("db"), database("secret.yaml")))
	want := e.generated()

	e.write(merged(database("login.yaml"), files{"db/templates/secret.yaml": remove}))
	e.ok("diff", "src")
	e.apply(nil)
	e.stillGenerated("a template is renamed", want)

	e.apply(released("postgres"))
	e.is("Secret/db", `.metadata.labels.trimtab\.dev/app`, "postgres")
	e.stillGenerated("the App is renamed", want)

	e.apply(files{"db/Chart.yaml": "{apiVersion: v2, name: other, version: 2.0.0}"})
	e.stillGenerated("the chart is renamed", want)

	e.kubectl("", "delete", "secrets,configmaps", "--all", "--namespace=$NS-state")
	e.apply(nil)
	e.stillGenerated("the state is lost", want)

	e.patch("Secret/db", "kubectl-edit", `{"data": {"password": "ZWRpdGVk", "hash": "ZWRpdGVk"}}`)
	e.apply(nil)
	e.stillGenerated("a hand edit", want)
}

func TestAPasswordOutsideASecretOutlivesARenameAndAChange(t *testing.T) {
	e := setUp(t)
	const variable = "env: [{name: DB_PASSWORD, value: '{{ randAlphaNum 16 }}'}]"
	content := func(setting string) files {
		return rendertest.Chart("db", "version: 1.0.0", files{
			"values.yaml":         "a: " + setting,
			"templates/db.yaml":   workload{name: "db", container: variable}.deployment(),
			"templates/roll.yaml": configMap("roll", "{{ uuidv4 }}"),
			"templates/file.yaml": opaque("file", `config: "a: {{ .Values.a }}\nsecret: {{ randAlphaNum 16 | sha256sum }}"`),
		})
	}
	const password = ".spec.template.spec.containers[0].env[0].value"
	e.apply(merged(released("db"), content("one")))
	first, roll, file := e.field("Deployment.apps/db", password), e.field("ConfigMap/roll", ".data.k"), e.field("Secret/file", ".data.config")
	e.apply(released("postgres"))
	e.is("ConfigMap/roll", ".data.k", roll)
	e.is("Secret/file", ".data.config", file)
	e.apply(content("two"))
	e.is("Deployment.apps/db", password, first)
	if e.field("ConfigMap/roll", ".data.k") == roll || e.field("Secret/file", ".data.config") == file {
		t.Error("the change has not reached the random value that is no credential, or the Secret's file")
	}
}

func TestADeletedSecretReturnsWithItsPasswordThroughARename(t *testing.T) {
	e := setUp(t)
	e.apply(merged(released("db"), database("secret.yaml")))
	want := e.generated()
	for change, content := range map[string]files{
		"the App is renamed":    released("postgres"),
		"a template is renamed": merged(database("login.yaml"), files{"db/templates/secret.yaml": remove}),
	} {
		e.kubectl("", "delete", "secret/db", "secret/token")
		e.apply(content)
		e.stillGenerated(change, want)
	}
}

func TestAnAppThatIsDroppedAndRestoredFindsItsPassword(t *testing.T) {
	e := setUp(t)
	kept := files{"trimtab.yaml": docs(app("db", ""), app("other", ""))}
	e.apply(merged(kept, database("secret.yaml"), files{"other/a.yaml": stay}), "--wait")
	want := e.generated()
	e.apply(files{"trimtab.yaml": app("other", "")})
	e.exist("Secret/db", "PersistentVolumeClaim/data-db-0")
	e.apply(kept)
	e.stillGenerated("the App is restored", want)
}

func TestAGeneratedSecretMovesBetweenAppsUnderADaemon(t *testing.T) {
	e := setUp(t)
	login := "{{ $p := randAlpha 20 }}" + docs(object("v1", "Secret", "db", "stringData: {password: {{ $p }}}"), configMap("url", "{{ $p }}"))
	r, _ := e.serving(merged(files{"trimtab.yaml": folders, "old/templates/login.yaml": login}, chart("old", configMap("old", "")), chart("new", configMap("new", ""))))
	r.reports("old", "Synced")
	password, url := e.field("Secret/db", ".data.password"), e.field("ConfigMap/url", ".data.k")
	for _, move := range [][2]string{{"old", "new"}, {"new", "old"}} {
		r.push(files{move[0] + "/templates/login.yaml": remove, move[1] + "/templates/login.yaml": login})
		for _, name := range []string{"Secret/db", "ConfigMap/url"} {
			e.becomes(name, `.metadata.labels.trimtab\.dev/app`, move[1])
		}
		e.is("Secret/db", ".data.password", password)
		e.is("ConfigMap/url", ".data.k", url)
	}
	e.patch("Secret/db", "kubectl-edit", `{"data": {"password": "ZWRpdGVk"}}`)
	e.becomes("Secret/db", ".data.password", password)
}

func TestAChangeThatWouldLoseAGeneratedValueIsHeld(t *testing.T) {
	e := setUp(t)
	login := func(user string) files {
		secret := opaque("login", `k: "`+user+`:{{ randAlphaNum 16 | sha256sum }}"`)
		return merged(released("db"), rendertest.Chart("db", "version: 1.0.0", files{"templates/a.yaml": secret}))
	}
	e.apply(login("ann"))
	inUse := e.secretValue("login", "k")
	e.loseState("")
	e.apply(nil)
	e.apply(login("bob"))
	e.holds("db", inventory.HoldReplacesData, "login")
	e.secretHas("login", "k", inUse)
	e.apply(login("ann"))
	e.contains(e.state("db"), "Synced", "0 held")
	e.secretHas("login", "k", inUse)

	e.apply(login("bob"))
	e.ok("approve", "db")
	e.apply(nil)
	e.contains(e.secretValue("login", "k"), "bob:")
	e.ok("diff", "src")
}

func TestAnAdoptedHelmReleaseKeepsItsPassword(t *testing.T) {
	e := setUp(t)
	e.write(database("secret.yaml"))
	rendertest.Run(t, e.dir, "helm", "install", "db", "db", "--namespace", e.id, "--kubeconfig", e.kubeconfig)
	password, hash, url := e.field("Secret/db", ".data.password"), e.field("Secret/db", ".data.hash"), e.field("ConfigMap/url", ".data.k")
	e.write(files{"trimtab.yaml": app("db", "adopt: true")})
	testenv.Lacks(t, e.exits(1, "diff", "src"), password, strings.Trim(strings.TrimPrefix(url, "pg://app:"), "@db"))
	e.apply(nil)
	e.is("Secret/db", `.metadata.labels.trimtab\.dev/app`, "db")
	e.is("Secret/db", ".data.password", password)
	e.is("Secret/db", ".data.hash", hash)
	e.is("ConfigMap/url", ".data.k", url)
}

func TestATenantRecoversNoPasswordThatItMayNotRead(t *testing.T) {
	e := setUp(t)
	e.create(docs(namespace("$NS-b"), object("v1", "Secret", "db, namespace: $NS-b", "stringData: {password: their-password}")))
	e.grant("$NS", "cluster-admin", "--serviceaccount=$NS:deployer")
	e.configure("sources: [{name: src, serviceAccount: $NS/deployer, directory: {path: ../src}}]")
	e.write(merged(files{"trimtab.yaml": app("db", "")}, chart("db",
		"{{ $p := randAlphaNum 14 }}"+object("v1", "Secret", "db, namespace: $NS-b", "stringData: {password: {{ quote $p }}}"), configMap("copy", "{{ $p }}"))))
	e.contains(e.exits(1, "apply", "src"), "the Secret $NS-b/db", `"system:serviceaccount:$NS:deployer" cannot get`)
	e.absent("ConfigMap/copy")
	testenv.Lacks(t, e.kubectl("", "get", "secrets", "--namespace=$NS-state"), "drawn")
}

func TestAPoolsInstanceTakesNoPasswordFromElsewhere(t *testing.T) {
	e := setUp(t)
	e.create(object("v1", "Secret", "db", "stringData: {password: production}"))
	e.write(merged(workspaces("minIdle: 1, max: 1", ""), chart("workspace", object("v1", "Secret", "db, namespace: $NS", "stringData: {password: {{ randAlpha 12 }}}"))))
	e.run("src")
	instance := e.pooled("1 ready")[0]
	if got := e.field("Secret/"+instance+"/db", ".data.password"); len(got) != 16 || got == e.field("Secret/db", ".data.password") {
		t.Errorf("the instance's password is %s", got)
	}
}

func TestConcurrentFirstDeploysOfAChartAgree(t *testing.T) {
	e := setUp(t)
	e.write(merged(database("secret.yaml"), files{"db/templates/roll.yaml": configMap("roll", "{{ uuidv4 }}")}))
	e.ok("deploy", "db", "-f", "src/db", "--dry-run")
	requests := e.countRequests()
	// No deploy learns that nothing has been drawn before all of them have asked.
	const callers = 3
	var asked atomic.Int32
	allAsked := make(chan struct{})
	e.throughProxy().onResponse(func(r *http.Response) error {
		if !strings.Contains(r.Request.URL.Path, "/trimtab.drawn.db.") {
			return nil
		}
		if asked.Add(1) == callers {
			close(allAsked)
		}
		select {
		case <-allAsked:
		case <-r.Request.Context().Done():
		}
		return nil
	})
	var deploys sync.WaitGroup
	for range callers {
		cmd := e.command("deploy", "db", "-f", "src/db")
		deploys.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	deploys.Wait()
	e.ok("deploy", "db", "-f", "src/db")
	for _, name := range []string{"url", "roll"} {
		writes := slices.DeleteFunc(requests.writes(), func(r sandbox.Request) bool { return r.Object.Resource != "configmaps" || r.Object.Name != name })
		if len(writes) != 1 {
			t.Errorf("the ConfigMap %s is written %d times, want once", name, len(writes))
		}
	}
	password, _ := base64.StdEncoding.DecodeString(e.field("Secret/db", ".data.password"))
	e.is("ConfigMap/url", ".data.k", "pg://app:"+string(password)+"@db")
}

func TestARefusedDeployLeavesWhatWasDrawn(t *testing.T) {
	e := setUp(t)
	e.write(chart("web", configMap("roll", "{{ uuidv4 }}")))
	e.ok("deploy", "web", "--image=web:1", "--port=80")
	e.ok("deploy", "web", "-f", "src/web")
	roll := e.field("ConfigMap/roll", ".data.k")
	e.write(chart("bad", configMap("roll", "{{ uuidv4 }}"), workload{name: "web", spec: "replicas: -1"}.deployment()))
	e.exits(1, "deploy", "web", "-f", "src/bad")
	e.exits(1, "deploy", "web", "-f", "src/bad", "--dry-run")
	e.exits(1, "deploy", "web", "-f", "src/bad", "--owner=other")
	e.ok("deploy", "web", "-f", "src/web")
	e.is("ConfigMap/roll", ".data.k", roll)
}

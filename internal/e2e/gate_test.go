package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/testenv"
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
	e.apply(nil)
	e.secretHas("login", "password", "from-git")
	e.is("Secret/login", ".data.user", "")

	e.kubectl("", "patch", "secret", "login", `--patch={"stringData": {"password": "edited", "token": "added"}}`)
	e.apply(nil)
	e.secretHas("login", "password", "from-git")
	e.secretHas("login", "token", "added")
}

func TestASecretThatWasPipedToKubectlApplyIsNotOverwritten(t *testing.T) {
	e := setUp(t)
	e.kubectl(e.kubectl("", "create", "secret", "generic", "login", "--from-literal=password=by-hand", "--dry-run=client", "--output=yaml"), "apply", "--filename=-")
	e.apply(files{"a.yaml": stay, "s.yaml": opaque("login", "password: change-me")})
	e.holds("src", inventory.HoldReplacesData, "login")
	e.apply(files{"s.yaml": remove})
	e.secretHas("login", "password", "by-hand")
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
	if requests != `{"format":"1"}` {
		t.Errorf("the requests are %s", requests)
	}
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

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// role is one of the fault test's Apps that have something to lose, whatever it is called at the moment.
type role string

const (
	// dbRole is a chart with a generated password, a hook and a StatefulSet with a volume. Its changes drain webRole.
	dbRole role = "db"
	// webRole has a variable from a Secret, and a size that is not in git.
	webRole role = "web"
	// storeRole is a chart with a generated password, and claims that come and go.
	storeRole role = "store"
	// batchRole has a Job that is deleted as soon as it has finished.
	batchRole role = "batch"
)

var roles = []role{dbRole, webRole, storeRole, batchRole}

const (
	shopNamespace = "$NS-shop"
	webDeployment = "Deployment.apps/" + shopNamespace + "/web"
	webSize       = 3
	storeClaims   = 3
)

// shopModel is what git declares of the roles.
type shopModel struct {
	names map[role]string
	// versions only grow. Each is in a ConfigMap that is named after its role.
	versions map[role]int
	claims   map[string]bool
	job      int
	// dropped is true while storeRole's App is missing from git.
	dropped bool
}

func newShop() shopModel {
	s := shopModel{names: map[role]string{}, versions: map[role]int{}, claims: map[string]bool{"claim-0": true}}
	for _, r := range roles {
		s.names[r] = string(r)
	}
	return s
}

func (s shopModel) String() string {
	var apps []string
	for _, r := range s.declared() {
		apps = append(apps, fmt.Sprint(s.names[r], "@", s.versions[r]))
	}
	return fmt.Sprint(apps, slices.Sorted(maps.Keys(s.claims)), " once-", s.job)
}

func (s shopModel) declared() []role {
	return slices.DeleteFunc(slices.Clone(roles), func(r role) bool { return r == storeRole && s.dropped })
}

// roleOf returns the role of an App by any of its names.
func roleOf(app string) role {
	name, _, _ := strings.Cut(app, "-")
	return role(name)
}

func (s shopModel) apps() (apps []string) {
	specs := map[role]string{
		dbRole:    "helm: {releaseName: db}, " + pauseOnDrain,
		webRole:   "dependsOn: [" + s.names[dbRole] + "], varsFrom: [{kind: Secret, name: settings}]",
		storeRole: "helm: {releaseName: store}",
	}
	for _, r := range s.declared() {
		apps = append(apps, object("trimtab.dev/v1alpha1", "App", s.names[r], fmt.Sprintf("spec: {path: %s, namespace: %s, %s}", r, shopNamespace, specs[r])))
	}
	return apps
}

// generatedSecret is the template of a Secret whose password is drawn at random.
func generatedSecret(name string) string {
	return object("v1", "Secret", name, "stringData:\n  password: {{ randAlphaNum 24 | quote }}")
}

func (s shopModel) files() files {
	version := func(r role) string { return configMap(string(r), fmt.Sprint(s.versions[r])) }
	image := func(r role) string { return fmt.Sprint(r, ":", s.versions[r]) }
	store := []string{version(storeRole), generatedSecret("store-password")}
	for _, name := range slices.Sorted(maps.Keys(s.claims)) {
		store = append(store, claim(name, ""))
	}
	db := workload{
		name: "db", image: image(dbRole), container: "envFrom: [{secretRef: {name: db-password}}]",
		spec: "replicas: 1, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]",
	}
	hook := workload{name: annotated("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'"), image: image(dbRole)}
	once := workload{name: fmt.Sprint("once-", s.job), spec: "ttlSecondsAfterFinished: 0"}
	return merged(
		chart("db", version(dbRole), generatedSecret("db-password"), db.as("StatefulSet"), hook.job()),
		chart("store", store...),
		files{
			"web/a.yaml":   docs(version(webRole), object("v1", "Secret", "web-token", "stringData: {token: '${TOKEN}'}"), workload{name: "web", image: image(webRole)}.deployment()),
			"batch/a.yaml": docs(version(batchRole), once.job()),
		})
}

// bump changes a role's output, which ends its rollback.
func (s *storm) bump(r role) {
	s.shop.versions[r]++
	delete(s.promises.rolledBack, r)
}

func (s *storm) changeShop() {
	r := pick(s, roles)
	s.bump(r)
	switch r {
	case storeRole:
		name := fmt.Sprint("claim-", s.random.IntN(storeClaims))
		if s.shop.claims[name] {
			delete(s.shop.claims, name)
		} else {
			s.shop.claims[name] = true
		}
	case batchRole:
		s.shop.job += s.random.IntN(2)
	}
}

// shopDifference compares what runs with the last commit.
func (s *storm) shopDifference() string {
	var differences []string
	expect := func(what, got, want string) {
		if got != want {
			differences = append(differences, fmt.Sprintf("%s is %q, want %q", what, got, want))
		}
	}
	for r, version := range s.list(shopNamespace, "ConfigMap") {
		expect("the owner of "+r, marker.OwnerOf(version).App, s.shop.names[role(r)])
	}
	for _, r := range roles {
		expect("the version of "+string(r), s.liveVersion(r), fmt.Sprint(s.shop.versions[r]))
	}
	const db = "StatefulSet.apps/" + shopNamespace + "/db"
	expect("the image of db", s.field(db, brokerImage), fmt.Sprint("db:", s.shop.versions[dbRole]))
	expect("the size of db", s.field(db, ".spec.replicas"), "1")
	expect("the size of web", s.field(webDeployment, ".spec.replicas"), fmt.Sprint(webSize))
	expect("the token", s.field("Secret/"+shopNamespace+"/web-token", ".data.token"), s.field("Secret/"+shopNamespace+"/settings", ".data.TOKEN"))
	claims := slices.Sorted(maps.Keys(s.list(shopNamespace, "PersistentVolumeClaim")))
	expect("the list of claims", fmt.Sprint(claims), fmt.Sprint(append(slices.Sorted(maps.Keys(s.shop.claims)), "data-db-0")))
	return strings.Join(differences, "; ")
}

func (s *storm) liveVersion(r role) string {
	return s.field("ConfigMap/"+shopNamespace+"/"+string(r), ".data.k")
}

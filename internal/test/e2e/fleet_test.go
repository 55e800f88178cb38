package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func (r *remote) reportsIn(cluster, app string, wanted ...string) {
	r.env.Helper()
	r.env.eventually(fmt.Sprintf("the status branch says %q of %s in %s", wanted, app, cluster), func() bool {
		return containsAll(strings.Join(strings.Fields(r.Show("trimtab/status", r.env.id+"/"+cluster+"/src/"+app+".yaml")), " "), wanted)
	})
}

func (r *remote) statusCommits() int {
	n, _ := strconv.Atoi(r.BareGit("rev-list", "--count", "trimtab/status"))
	return n
}

const jobSetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: jobsets.jobset.x-k8s.io}, spec: {group: jobset.x-k8s.io, scope: Namespaced,
  names: {plural: jobsets, kind: JobSet}, versions: [{name: v1alpha2, served: true, storage: true, subresources: {status: {}}, ` + anything + `}]}}`

func TestRemoteProgressIsLiveAndOnlyItsEndIsCommitted(t *testing.T) {
	e := setUp(t)
	us, r := e.secondCluster(), e.remote()
	us.kubectl(jobSetCRD, "apply", "--filename=-")
	r.push(files{
		"trimtab.yaml": docs(app("job", "clusters: [us]"), app("set", "clusters: [us]")),
		"job/a.yaml":   workload{name: "work", state: "ready", spec: "completions: 2"}.job(), "set/a.yaml": object("jobset.x-k8s.io/v1alpha2", "JobSet", "train", ""),
	})
	e.fleet(us, gitSource(r.URL, "interval: 1h", ""))
	e.daemon()
	watch := e.start(e.command("status", "--watch"))
	e.logs(watch, "1 active, 0 succeeded")
	e.logs(watch, "Cluster us: Connected since")
	r.reportsIn("us", "set", "Progressing")
	before := r.statusCommits()

	const set = "JobSet.jobset.x-k8s.io/train"
	for i := range 100 {
		us.patch(set, "jobset", fmt.Sprintf(`{"status": {"replicatedJobsStatus": [{"name": "workers", "active": 1, "succeeded": %d}]}}`, i+1), "status")
	}
	e.logs(watch, "workers: 1 active, 100 succeeded")
	us.steer("app=work", "succeeded")
	e.logs(watch, "work: 1 active, 1 succeeded")
	us.steer("app=work", "succeeded")
	r.reportsIn("us", "job", "Synced", "health: Healthy")
	us.patch(set, "jobset", `{"status": {"conditions": [{"type": "Failed", "status": "True", "message": "out of retries"}]}}`, "status")
	r.reportsIn("us", "set", "Degraded", "out of retries")
	if commits := r.statusCommits() - before; commits > 4 {
		t.Errorf("the status events made %d commits", commits)
	}
}

func TestAClusterThatIsCutOffOrHangsDelaysNoOtherAndCatchesUp(t *testing.T) {
	e := setUp(t)
	us, r := e.secondCluster(), e.remote()
	p := us.throughProxy()
	us.create(configMap("foreign, labels: {trimtab.dev/origin: other, trimtab.dev/source: src, trimtab.dev/app: gone}", ""))
	both := func(name string) string { return app(name, "clusters: [eu, us]") }
	r.push(files{"trimtab.yaml": docs(both("web"), both("gone"), both("moved")), "web/a.yaml": configMap("web", "one"), "gone/a.yaml": configMap("gone", ""), "moved/a.yaml": configMap("moved", "")})
	e.fleet(us, gitSource(r.URL, "", ""))
	daemon := e.daemon()
	for _, name := range []string{"web", "gone", "moved"} {
		r.reportsIn("us", name, "Synced")
	}
	uid := us.uid("ConfigMap/web")

	p.failing(func(*proxied) failure { return droppedRequest })
	p.cutConnections()
	r.push(files{"trimtab.yaml": docs(both("web"), app("moved", "clusters: [eu]")), "web/a.yaml": configMap("web", "two")})
	e.becomes("ConfigMap/web", ".data.k", "two")
	e.vanishes("ConfigMap/gone")
	r.reportsIn("us", "web", "stale: ")
	e.contains(e.ok("status", "web"), "in cluster us", "Stale:", " since ", "attempts, the next at ", "Synced, Healthy")
	e.contains(e.ok("list", "-o", "json"), `"stale": true`, `"nextRetry"`, `"cluster": "us",`)
	e.contains(e.exits(1, "teardown", "web", "--yes"), "the cluster us cannot be read")

	p.failing(func(*proxied) failure { return hung })
	e.stop(daemon)
	r.push(files{"web/a.yaml": configMap("web", "three")})
	e.daemon()
	e.becomes("ConfigMap/web", ".data.k", "three")
	e.eventually("the hang is shown", func() bool {
		return containsAll(e.ok("list", "--cluster=eu"), []string{"Cluster us: Reconnecting", "deadline exceeded"})
	})
	e.contains(e.ok("status", "gone"), "in cluster us", "Stale:", "Synced, Healthy")
	us.exist("ConfigMap/gone", "ConfigMap/moved")

	p.failing(nil)
	p.cutConnections()
	us.becomes("ConfigMap/web", ".data.k", "three")
	us.vanishes("ConfigMap/gone")
	us.vanishes("ConfigMap/moved")
	us.stillIs("ConfigMap/web", uid)
	us.exist("ConfigMap/foreign")
	e.exist("ConfigMap/moved")
	e.eventually("nothing is stale", func() bool { return !strings.Contains(r.Show("trimtab/status", "README.md")+e.ok("list"), "stale") })

	r.push(files{"trimtab.yaml": docs(app("web", "clusters: [eu, usa]"), app("moved", "clusters: [eu]"))})
	us.reaches("web", "Deleting", "1 held", "the cluster usa, which is not known here")
}

func TestAKubeconfigFromASecretIsCheckedAndFollowed(t *testing.T) {
	e := setUp(t)
	us := e.secondCluster()
	e.write(files{"trimtab.yaml": app("web", "clusters: [us]"), "web/a.yaml": configMap("a", "one")})
	e.create(object("v1", "Secret", "us", ""))
	store := func(change func(*clientcmdapi.AuthInfo)) {
		kubeconfig, err := clientcmd.LoadFromFile(us.kubeconfig)
		e.check(err)
		for _, user := range kubeconfig.AuthInfos {
			change(user)
		}
		text, err := clientcmd.Write(*kubeconfig)
		e.check(err)
		e.patch("Secret/us", "somebody", fmt.Sprintf(`{"stringData": {"value": %q}}`, text))
	}
	ran := e.home + "/ran"
	store(func(user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "/bin/mkdir", Args: []string{ran}, InteractiveMode: "Never"}}
	})
	e.configure(directory(""), "clusters: [{name: eu}, {name: us, kubeconfigSecret: $NS/us}]")
	daemon := e.daemon()
	shown := func(text string) {
		e.Helper()
		e.eventually("the cluster is shown as "+text, func() bool { return containsAll(e.ok("list", "--cluster=eu"), []string{"Cluster us: BadConfig", text}) })
	}
	shown("runs a program")
	store(func(user *clientcmdapi.AuthInfo) { *user = clientcmdapi.AuthInfo{TokenFile: e.kubeconfig} })
	shown("names a local file")
	store(func(user *clientcmdapi.AuthInfo) { *user = clientcmdapi.AuthInfo{Token: "expired-token"} })
	shown("Unauthorized")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the program was run")
	}
	store(func(*clientcmdapi.AuthInfo) {})
	us.becomes("ConfigMap/a", ".data.k", "one")

	// Both a Secret and a file are followed while they work, too.
	for _, in := range []*env{us, e} {
		e.check(in.sandbox.WriteKubeconfig(in.kubeconfig, e.id+"-rotated", "system:masters"))
		store(func(*clientcmdapi.AuthInfo) {})
		e.eventually("the new user is at work", func() bool {
			requests, err := in.sandbox.Requests(e.id + "-rotated")
			return err == nil && len(requests) > 5
		})
	}
	testenv.Lacks(t, daemon.log(), "expired-token")
}

func TestABadImageStopsAtTheFirstGroupAndRollsBackByItself(t *testing.T) {
	e := setUp(t)
	us, r := e.secondCluster(), e.remote()
	web := func(image, state string) files {
		return files{"web/a.yaml": workload{name: "web", image: image, state: state}.deployment()}
	}
	const deployment, image = "Deployment.apps/web", ".spec.template.spec.containers[0].image"
	rollout := func(timeout string) files {
		return files{"trimtab.yaml": app("web", "clusters: [eu, us], rollout: {order: [[eu], [us]], autoRollback: true, timeout: "+timeout+"}")}
	}
	good := r.push(merged(web("web:1", ""), rollout("5m")))
	e.fleet(us, gitSource(r.URL, "", ""))
	e.ok("apply", "--wait")
	daemon, untouched := e.daemon(), us.countRequests()

	bad := r.push(merged(web("web:bad", "image-pull"), rollout("4s"), files{"web/b.yaml": configMap("of-the-bad", "")}))
	r.reportsIn("eu", "web", good, "health: Healthy", "rolled back from "+bad+" automatically", "ImagePull")
	r.reportsIn("us", "web", "Pending", "blocked by the cluster eu, which was rolled back")
	e.is(deployment, image, "web:1")
	e.vanishes("ConfigMap/of-the-bad")

	e.stop(daemon)
	untouchedHere := e.countRequests()
	r.push(files{"README.md": "another commit"})
	e.contains(e.exits(1, "apply"), "web in eu is Synced, Healthy: rolled back", "web in us is Pending")
	e.none("writes after a restart", untouchedHere.writes())
	us.none("writes to the second group", untouched.writes())

	e.daemon()
	next := r.push(merged(web("web:2", "pending"), rollout("5m"), files{"web/b.yaml": remove}))
	us.reaches("web", "Pending", next, "waiting for the cluster eu")
	e.becomes(deployment, image, "web:2")
	us.is(deployment, image, "web:1")
	e.becomesReady("web")
	us.becomes(deployment, image, "web:2")

	r.push(merged(web("web:3", ""), files{"trimtab.yaml": app("web", "clusters: [eu, us], rollout: {order: [ue, us]}")}))
	us.reaches("web", "Failed", "the cluster ue, which is not known here, and leaves out eu")
	us.is(deployment, image, "web:2")
}

package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// notingPods is for what would restart a pod or run a hook.
func (in *incumbent) notingPods() (areTheSame func()) {
	in.Helper()
	return in.noting(in.deployed, ".metadata.uid", ".metadata.deletionTimestamp", ".spec", ".data")
}

// notingOwners is for all that says whose an object is, and all that a takeover changes of the tool's own.
func (in *incumbent) notingOwners() (areTheSame func()) {
	in.Helper()
	deployers := in.noting(in.deployers, ".metadata.uid", ".metadata.labels", ".metadata.annotations", ".metadata.finalizers", ".spec")
	deployed := in.noting(in.deployed, ".metadata.labels", `.metadata.annotations.argocd\.argoproj\.io/tracking-id`,
		`.metadata.annotations.meta\.helm\.sh/release-name`)
	return func() {
		in.Helper()
		deployers()
		deployed()
	}
}

// killedAt runs a takeover, lets it make no request after the first write whose path has some text, and kills it.
func (in *incumbent) killedAt(p *proxy, method, path string, flags ...string) {
	in.Helper()
	isLast := func(r *http.Request) bool {
		return r.Method == method && !r.URL.Query().Has("dryRun") && strings.Contains(r.URL.Path, in.expand(path))
	}
	var isSent, isDone atomic.Bool
	p.failing(func(r *proxied) failure {
		if isSent.Load() {
			return hung
		}
		isSent.Store(isLast(r.Request))
		return noFailure
	})
	p.onResponse(func(r *http.Response) error {
		isDone.CompareAndSwap(false, isLast(r.Request))
		return nil
	})
	takeover := in.start(in.command(in.takeover(append(flags, "--yes")...)...))
	in.eventually("the takeover has written to "+path, isDone.Load)
	takeover.Kill()
	p.cutConnections()
	p.failing(nil)
	// The next run would wait for that to expire.
	in.kubectl("", "delete", "leases", "--all", "--namespace=$NS-state")
}

// staysAsItIs starts the daemon, and checks that it finds nothing to do for some Apps.
func (in *incumbent) staysAsItIs(apps ...string) {
	in.Helper()
	requests := in.countRequests()
	in.follow()
	pushed := in.repo.push(files{"README.md": "no change of an App"})
	in.eventually("the daemon is at the new commit", func() bool { return strings.Contains(in.ok("status", apps[0]), pushed[:12]) })
	for _, app := range apps {
		in.reaches(in.expand(app), "Synced Healthy")
	}
	in.none("the daemon's writes", requests.writes())
}

// hasNoTrace checks that nothing is left of trimtab on any object, or among its records.
func (in *incumbent) hasNoTrace() {
	in.Helper()
	for _, name := range slices.Concat(in.deployers, in.deployed) {
		for _, path := range []string{".metadata.labels", ".metadata.annotations", ".metadata.managedFields[*].manager"} {
			if text := strings.ReplaceAll(in.field(name, path), sandbox.StateAnnotation, ""); strings.Contains(text, "trimtab") {
				in.Errorf("%s has %s", name, text)
			}
		}
	}
	if left := in.kubectl("", "get", "configmaps,secrets", "--namespace=$NS-state", "--selector=trimtab.dev/source=src", "--output=name"); left != "" {
		in.Errorf("these are left:\n%s", left)
	}
	testenv.Lacks(in, in.kubectl("", "get", "secrets", "--show-labels"), "trimtab")
}

func TestFluxIsTakenOverAsItRunsThoughTheTakeoverIsKilled(t *testing.T) {
	e := besideTools(t)
	in, p := underFlux(e, e.remote()), e.throughProxy()
	podsAreTheSame := in.notingPods()
	in.killedAt(p, http.MethodPatch, "/kustomizations/apps")
	e.is(fluxKustomizations+"root", ".spec.suspend", "true")
	e.is(fluxKustomizations+"api", ".spec.suspend", "")
	in.killedAt(p, http.MethodPost, "/namespaces/$NS/secrets")
	in.killedAt(p, http.MethodPatch, "/deployments/api")
	in.killedAt(p, http.MethodPatch, "/deployments/web")
	e.contains(e.ok(in.takeover("--yes")...), "only the objects' owner would change", "The takeover is complete")
	podsAreTheSame()
	for _, name := range in.deployers {
		e.is(name, ".spec.suspend} {.metadata.finalizers", "true ")
	}
	e.is(fluxKustomizations+"apps", ".spec.prune} {.spec.deletionPolicy", "false Orphan")
	testenv.Lacks(t, e.field(releasedWeb, ".metadata")+e.field("Deployment.apps/api", ".metadata"), "fluxcd.io", "helm-controller", "kustomize-controller")

	e.helmOK("uninstall", e.id+"-web-web")
	e.kubectl("", "delete", "kustomizations,helmreleases,gitrepositories", "--all")
	in.staysAsItIs("src.root", "apps.$NS", "api.$NS", "web.$NS.hr")
	podsAreTheSame()

	hook := e.uid("Job.batch/$NS-web/migrate")
	e.reaches("web."+e.id+".hr", in.repo.push(files{"apps/release.yaml": fluxWebRelease("image: 'image:3', extra: false")}), "Synced Healthy")
	e.is("ConfigMap/$NS-web/settings", ".data", `{"k":"v"}`)
	if e.uid("Job.batch/$NS-web/migrate") == hook {
		t.Error("the first change after the takeover has run no hook")
	}
}

func TestArgoCDIsTakenOverAsItRunsThoughTheTakeoverIsKilled(t *testing.T) {
	t.Parallel()
	for _, tracking := range []string{"annotation", "label"} {
		t.Run(tracking, func(t *testing.T) {
			e := besideTools(t)
			in, p := underArgo(e, tracking), e.throughProxy()
			podsAreTheSame := in.notingPods()
			in.killedAt(p, http.MethodPatch, "/applicationsets/")
			in.killedAt(p, http.MethodPatch, "/deployments/web")
			e.contains(e.ok(in.takeover("--yes")...), "only the objects' owner would change")
			podsAreTheSame()
			for _, name := range []string{"root", "shop", "manual", "one"} {
				e.is(argoApplications+"$NS-"+name, `.metadata.annotations.argocd\.argoproj\.io/skip-reconcile} {.spec.syncPolicy.automated} {.metadata.finalizers`, "true  ")
			}
			e.is(argoSets+"$NS-set", ".spec.syncPolicy.preserveResourcesOnDeletion", "true")
			e.is(argoSets+"$NS-set", `.spec.template.metadata.annotations.argocd\.argoproj\.io/skip-reconcile`, "true")
			e.is("ConfigMap/manual", `.metadata.labels.trimtab\.dev/app`, "$NS-manual")
			testenv.Lacks(t, e.field(web, ".metadata"), "argocd", "app.kubernetes.io/instance", "last-applied")
			in.staysAsItIs("$NS-shop", "$NS-manual", "$NS-one")
			podsAreTheSame()

			hook := e.uid("Job.batch/migrate")
			e.reaches(e.id+"-shop", in.repo.push(files{"shop/all.yaml": argoShop("image:2"), "manual/all.yaml": configMap("manual", "2")}), "Synced Healthy")
			if e.uid("Job.batch/migrate") == hook {
				t.Error("the first change after the takeover has run no hook")
			}
			e.reaches(e.id+"-manual", "Pending", "trimtab sync")
		})
	}
}

func TestArgoCDIsStoppedInItsOwnClusterForWhatItDeploysToAnother(t *testing.T) {
	e := besideTools(t)
	hub := &incumbent{env: e, repo: e.remote(), deployers: []string{argoApplications + "$NS-far"}}
	far := &incumbent{env: setUpAs(t, sharedSandbox(t), e.id), deployed: []string{"Deployment.apps/web"}}
	application := object("argoproj.io/v1alpha1", "Application", "$NS-far, namespace: $NS, "+argoCascade, argoApp{folder: "web", cluster: "us"}.body())
	deployment := workload{name: "web"}.deployment()
	hub.repo.push(files{"cluster/far.yaml": application, "web/all.yaml": deployment})
	e.create(application)
	far.asArgo("annotation", e.id+"-far", deployment)
	e.fleet(far.env, argoSource(hub.repo))
	areTheSame := []func(){far.notingPods(), far.notingOwners(), hub.notingOwners()}

	e.contains(e.exits(2, "takeover", "--yes", "--cluster=us"), "taken over together")
	e.contains(e.ok("takeover", "--yes"), "only the objects' owner would change")
	e.is(argoApplications+"$NS-far", ".spec.syncPolicy.automated} {.metadata.finalizers", " ")
	far.is("Deployment.apps/web", `.metadata.labels.trimtab\.dev/app`, "$NS-far")
	e.absent("Deployment.apps/web")

	e.ok("takeover", "--undo", "--yes")
	for _, check := range areTheSame {
		check()
	}
}

func TestAReleaseOfHelmIsTakenOverHandedBackAndTakenAgain(t *testing.T) {
	e := besideTools(t)
	in, p := underHelm(e), e.throughProxy()
	podsAreTheSame, ownersAreTheSame := in.notingPods(), in.notingOwners()
	in.killedAt(p, http.MethodPatch, "/deployments/web")
	e.contains(e.ok(in.takeover("--yes")...), "seal helm's release $NS/web", "only the objects' owner would change")
	e.ok(in.takeover("--undo", "--yes")...)
	podsAreTheSame()
	ownersAreTheSame()
	in.hasNoTrace()
	e.helmOK("upgrade", "web", "web", "--set", "extra=false,image=image:2")
	e.is("ConfigMap/settings", ".data", `{"k":"v"}`)

	in.repo.push(files{"trimtab.yaml": app("web", "helm: {values: {extra: false, image: 'image:2'}}")})
	podsAreTheSame = in.notingPods()
	e.ok(in.takeover("--yes")...)
	e.helmOK("uninstall", "web")
	in.staysAsItIs("web")
	podsAreTheSame()
}

func TestFluxGetsItsObjectsBackAsTheyWere(t *testing.T) {
	e := besideTools(t)
	in, p := underFlux(e, e.remote()), e.throughProxy()
	podsAreTheSame, ownersAreTheSame := in.notingPods(), in.notingOwners()
	undo := func() {
		t.Helper()
		e.ok(in.takeover("--undo", "--yes")...)
		podsAreTheSame()
		ownersAreTheSame()
		in.hasNoTrace()
	}
	in.killedAt(p, http.MethodPatch, "/deployments/api")
	undo()

	e.ok(in.takeover("--yes")...)
	in.killedAt(p, http.MethodPatch, "/deployments/web", "--undo")
	in.killedAt(p, http.MethodDelete, "/namespaces/$NS-state/configmaps/", "--undo")
	in.killedAt(p, http.MethodPatch, "/kustomizations/apps", "--undo")
	e.is(fluxKustomizations+"root", ".spec.suspend", "true")
	undo()
	e.contains(e.ok(in.takeover("--undo")...), "Nothing of the source src has been taken over")

	in.asHelmController("upgrade", "--set", "extra=false")
	e.is("ConfigMap/$NS-web/settings", ".data", `{"k":"v"}`)
	in.asFlux("api", object("v1", "ConfigMap", "api", ""))
	e.is("ConfigMap/api", ".data", "")
}

func TestTheFieldsOfFluxsHelmControllerAreTakenAndHandedBack(t *testing.T) {
	e := besideTools(t)
	in := underFlux(e, e.remote())
	const settings, managers = "ConfigMap/$NS-web/settings", ".metadata.managedFields[*].manager"
	for _, name := range []string{settings, "Secret/sh.helm.release.v1.$NS-web-web.v1"} {
		entries := e.get(name).GetManagedFields()
		entries[0].Manager = "helm-controller"
		encoded, err := json.Marshal(entries)
		e.check(err)
		e.patch(name, "helm-controller", `{"metadata": {"managedFields": `+string(encoded)+`}}`)
	}
	e.is(settings, managers, "helm-controller")
	e.ok(in.takeover("--yes")...)
	testenv.Lacks(t, e.field(settings, managers), "helm")
	e.ok(in.takeover("--undo", "--yes")...)
	e.is(settings, `.metadata.managedFields[?(@.operation=="Apply")].manager`, "helm-controller")
}

func TestArgoCDGetsItsObjectsBackAsTheyWere(t *testing.T) {
	t.Parallel()
	for _, tracking := range []string{"annotation", "label"} {
		t.Run(tracking, func(t *testing.T) {
			e := besideTools(t)
			in, p := underArgo(e, tracking), e.throughProxy()
			podsAreTheSame, ownersAreTheSame := in.notingPods(), in.notingOwners()
			in.killedAt(p, http.MethodPatch, "/deployments/web")
			e.ok(in.takeover("--yes")...)
			in.killedAt(p, http.MethodPatch, "/applications/", "--undo")
			e.ok(in.takeover("--undo", "--yes")...)
			podsAreTheSame()
			ownersAreTheSame()
			in.hasNoTrace()
			in.asArgo(tracking, e.id+"-one", object("v1", "ConfigMap", "one", "data: {other: v}"))
			e.is("ConfigMap/one", ".data", `{"other":"v"}`)
		})
	}
}

func TestATakeoverWritesNothingUnlessItIsAgreedAndCanSucceed(t *testing.T) {
	e := besideTools(t)
	in := underFlux(e, e.remote())
	in.asFlux("apps", prunedFolder("old", "./old", ""))
	requests := e.countRequests()
	in.repo.push(files{"api/all.yaml": fluxBackEnd("image:2")})
	out := e.ok(in.takeover("--dry-run")...)
	e.contains(out, "the source no longer has it, the Kustomization $NS/old")
	e.contains(out, "stop the Kustomization $NS/root", "stop the HelmRelease $NS/web", "seal helm's release", "image: image:2", "1 object would change")
	testenv.Lacks(t, out, "hunter2", "migrate", "toolkit.fluxcd.io/name")
	e.contains(e.exits(1, in.takeover()...), "nothing was changed", "--yes")

	in.repo.push(files{"api/bad.yaml": object("v1", "ConfigMap", "bad, namespace: $NS", "data: {'a b': c}")})
	e.contains(e.exits(1, in.takeover("--yes")...), "a b", "nothing was changed")
	in.repo.push(files{"api/bad.yaml": remove})

	// Flux would go on applying these.
	e.contains(e.exits(1, "takeover", in.repo.URL, "--dialect=trimtab", "--path=api", "--yes"), "Kustomization $NS/api", "suspend")
	e.none("writes", requests.matching(sandbox.Request.Writes))

	in.follow("--observe")
	e.reaches("api."+e.id, "Pending")
	e.contains(e.exits(1, in.takeover("--yes")...), "is followed by", "stop that first")
	e.none("writes", requests.writes())
}

func TestATakeoverDeploysNothingThatASuspensionInTheClusterHoldsBack(t *testing.T) {
	e := besideTools(t)
	in := underFlux(e, e.remote())
	e.patch(fluxKustomizations+"api", "flux", `{"spec": {"suspend": true}}`)
	e.contains(e.ok(in.takeover("--dry-run")...), "end the suspension, which only the cluster has, of the Kustomization $NS/api")
	podsAreTheSame := in.notingPods()
	in.repo.push(files{"api/all.yaml": fluxBackEnd("image:2")})
	e.contains(e.exits(1, in.takeover("--yes")...), "Kustomization $NS/api is suspended in the cluster", "nothing was changed")
	in.repo.push(files{"apps/api.yaml": prunedFolder("api", "./api", "suspend: true")})
	e.contains(e.ok(in.takeover("--yes")...), "until its next sync, the App api.$NS")
	podsAreTheSame()
}

func TestATakeoverOfOneFolderStopsWhatDeploysThat(t *testing.T) {
	e := besideTools(t)
	in := underFlux(e, e.remote())
	in.flags = []string{"--dialect=flux", "--path=api", "--name=src"}
	ownersAreTheSame := in.notingOwners()
	e.ok(in.takeover("--yes")...)
	e.is(fluxKustomizations+"api", ".spec.suspend", "true")
	e.is(fluxKustomizations+"apps", ".spec.suspend", "")
	e.ok(in.takeover("--undo", "--yes")...)
	ownersAreTheSame()
}

func TestATakeoverAwaitsFluxsUpgradeAndLeavesWhatIsSuspendedForLater(t *testing.T) {
	e := besideTools(t)
	in := underFlux(e, e.remote())
	suspended := prunedFolder("api", "./api", "suspend: true")
	in.repo.push(files{"apps/api.yaml": suspended, "api/all.yaml": fluxBackEnd("image:2")})
	in.asFlux("apps", suspended)
	podsAreTheSame := in.notingPods()
	e.patch(fluxReleases+"web", "helm-controller", `{"status": {"conditions": [
		{"type": "Reconciling", "status": "True", "reason": "Progressing", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`, "status")
	takeover := e.start(e.command(in.takeover("--yes")...))
	e.becomes(fluxReleases+"web", ".spec.suspend", "true")
	e.absent("Secret/sh.helm.release.v1.$NS-web-web.v2")
	in.asHelmController("upgrade", "--no-hooks")
	e.patch(fluxReleases+"web", "helm-controller", `{"status": {"conditions": []}}`, "status")
	e.logs(takeover, "The takeover is complete")
	e.is("Secret/sh.helm.release.v1.$NS-web-web.v3", `.metadata.labels.trimtab\.dev/taken-over-by`, "src")
	podsAreTheSame()

	in.follow()
	e.reaches("api."+e.id, "Suspended")
	in.repo.push(files{"apps/api.yaml": prunedFolder("api", "./api", "")})
	e.reaches("api."+e.id, "Synced")
	e.is("Deployment.apps/api", firstContainer+".image", "image:2")
}

func TestATakeoverAppliesADifferenceWithItsHooksButNotThatOfAManualApp(t *testing.T) {
	e := besideTools(t)
	in := underArgo(e, "annotation")
	in.repo.push(files{"shop/all.yaml": argoShop("image:2"), "manual/all.yaml": configMap("manual", "2")})
	hook := e.uid("Job.batch/migrate")
	e.contains(e.ok(in.takeover("--yes")...), "image: image:2", "would adopt or add ConfigMap manual", "trimtab sync src/$NS-manual")
	e.is(web, firstContainer+".image", "image:2")
	if e.uid("Job.batch/migrate") == hook {
		t.Error("the change has run no hook")
	}
	e.is("ConfigMap/manual", ".data.k", "1")

	in.follow()
	e.ok("sync", "$NS-manual")
	e.becomes("ConfigMap/manual", ".data.k", "2")
}

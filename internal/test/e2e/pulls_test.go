package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// talk reads what trimtab has told a forge.
type talk struct {
	env   *env
	forge forgetest.Repository
}

// comment waits until a pull request's one comment holds all of wanted.
func (k talk) comment(number int64, wanted ...string) (found forgetest.Comment) {
	k.env.Helper()
	defer func() {
		if k.env.Failed() {
			k.env.Log("last comment:", found.Body)
		}
	}()
	k.env.eventually(fmt.Sprintf("the comment on %d says %q", number, wanted), func() bool {
		all := slices.DeleteFunc(k.forge.Comments(number), func(c forgetest.Comment) bool { return c.By != forgetest.Bot })
		if len(all) > 1 {
			k.env.Fatalf("there are %d comments", len(all))
		}
		found = append(all, forgetest.Comment{})[0]
		return containsAll(strings.ReplaceAll(found.Body, k.env.id, "$NS"), wanted)
	})
	return found
}

// checks gives the latest status of each name on a commit, less the name's origin and source.
func (k talk) checks(commit string) map[string]string {
	all := map[string]string{}
	for _, s := range k.forge.Statuses(commit) {
		all[strings.TrimSpace(strings.TrimPrefix(s.Name, k.env.id+"/src"))] = strings.ReplaceAll(fmt.Sprint(s.Outcome, " ", s.Description, " ", s.URL), k.env.id, "$NS")
	}
	return all
}

func (k talk) check(commit, name string, outcome forge.Outcome, wanted ...string) {
	k.env.Helper()
	defer func() {
		if k.env.Failed() {
			k.env.Log("last statuses:", k.checks(commit))
		}
	}()
	k.env.eventually(fmt.Sprintf("the status %q is %s %q", name, outcome, wanted), func() bool {
		text := k.checks(commit)[name]
		return strings.HasPrefix(text, string(outcome)) && containsAll(text, wanted)
	})
}

// hub is a repository with a server that stands in for GitHub.
type hub struct {
	*remote
	talk
	api   *forgetest.Server
	heads map[int64]string
}

func (e *env) hub(content files, more string) *hub {
	h := &hub{remote: e.remote(), api: forgetest.StartGitHub(e), heads: map[int64]string{}}
	h.talk = talk{e, h.api}
	h.api.UseGit(h.Repo)
	h.push(content)
	e.place(files{"forge-token": forgetest.Token})
	h.configure("", more)
	return h
}

func (h *hub) configure(forgeFields, more string) {
	h.talk.env.configure(gitSource(h.URL, "", fmt.Sprintf("status: {branch: ''}, forge: {type: github, url: %q, repository: team/src, tokenFile: forge-token, interval: 200ms, %s}, %s",
		h.api.Front().URL, forgeFields, more)))
}

// commit adds to a pull request's history, which starts from main.
func (h *hub) commit(number int64, content files) string {
	h.Git("switch", "--detach", cmp.Or(h.heads[number], "main"))
	gittest.WriteFiles(h.talk.env, h.Work, h.talk.env.expandAll(content))
	h.Git("add", "--all")
	h.Git("commit", "--allow-empty", "--message", fmt.Sprint("Change ", number))
	h.Git("push", "origin", fmt.Sprintf("HEAD:refs/pull/%d/head", number))
	h.heads[number] = h.Git("rev-parse", "HEAD")
	h.Git("switch", "main")
	return h.heads[number]
}

func (h *hub) open(by forgetest.Account, content files) (number int64, head string) {
	head = h.commit(int64(len(h.heads)+1), content)
	return h.api.OpenAt(by, "main", head), head
}

func (h *hub) amend(number int64, content files) string {
	head := h.commit(number, content)
	h.api.PushAt(number, head)
	return head
}

func (h *hub) merge(number int64) string {
	h.Git("merge", "--no-ff", "--message", "Merge", h.heads[number])
	h.Git("push", "origin", "main")
	h.api.MergeAt(number, h.Git("rev-parse", "HEAD"))
	return h.Git("rev-parse", "HEAD")
}

// polled waits until the forge has been asked a few more times.
func (h *hub) polled() {
	from := h.api.Front().Requests()
	h.talk.env.eventually("the forge is polled", func() bool { return h.api.Front().Requests() >= from+8 })
}

// previewed declares an App whose name, and so whose previews' namespaces, are the test's own.
func previewed(more string) string {
	return object("trimtab.dev/v1alpha1", "App", "$NS", "spec: {path: web, namespace: $NS, previews: {enabled: true}, "+more+"}")
}

func TestAPullRequestOnRealGiteaIsComparedPreviewedAndTold(t *testing.T) {
	e := setUp(t)
	repo := forgetest.StartGitea(t).NewRepository(t)
	team, k := repo.As(forgetest.Team), talk{e, repo}
	shop := func(image string) string {
		return object("trimtab.dev/v1alpha1", "ServiceDefinition", "shop", fmt.Sprintf(
			`spec: {image: %q, port: 80, host: shop.example.com, serviceType: NodePort, env: {PULL: "${TRIMTAB_PR:=none} ${TRIMTAB_COMMIT:=none}"}}`, image))
	}
	first := repo.Work.Push(e.expandAll(files{
		"trimtab.yaml": docs(previewed("vars: {}"), app("other", "")), "other/a.yaml": configMap("other", ""),
		"web/kustomization.yaml": "namespace: $NS\nresources: [shop.yaml, more.yaml]", "web/shop.yaml": shop("shop:1"), "web/more.yaml": docs(namespace("$NS"), configMap("old", ""), claim("data", "")),
	}))
	token, _ := repo.Options().Token(t.Context())
	e.place(files{"token": token, "hook": "hook-secret"})
	e.configure(gitSource(team.URL+"/"+repo.Name+".git", "interval: 0s, auth: {tokenFile: token, caFile: "+team.CAFile+"}",
		"status: {branch: ''}, webhookSecretFile: hook, forge: {type: gitea, interval: 0s}, previews: {domain: preview.example.com}"), "server: {address: '127.0.0.1:0'}")
	daemon := e.daemon()
	k.check(first, "", forge.Success)
	team.API(http.MethodPost, "/repos/"+repo.Name+"/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push", "pull_request"},
		"config": files{"url": e.address(daemon, "hooks") + "/hooks/src", "content_type": "json", "secret": "hook-secret"},
	}, nil)

	hostile := "```\n````\n@team #1 </details><img src=x>\n/close"
	head := team.PushBranch(repo.Work, repo.Name, "Fix/v1.2_x", e.expandAll(files{"web/shop.yaml": shop("shop:2"), "web/more.yaml": docs(namespace("$NS"), configMap("new", hostile))}))
	number := team.OpenPull(repo.Name, "Fix/v1.2_x", "main")
	comment := k.comment(number, "✅ `$NS` is applied and healthy", "Open it at http://$NS-pr-1.preview.example.com", "delete `ConfigMap/$NS/old`", "hold `PersistentVolumeClaim/$NS/data`", "+        image: shop:2", "create ConfigMap/$NS/new")
	testenv.Lacks(t, comment.Body, "`other`")
	k.check(head, "(diff)", forge.Success, "1 to delete, 1 to hold, 1 to change, 1 to create")
	k.check(head, "(preview)", forge.Success, "http://$NS-pr-1.preview.example.com")
	const container, preview = ".spec.template.spec.containers[0]", "Deployment.apps/$NS-pr-1/shop"
	e.is(preview, container+".env[0].value", "1 "+head)
	e.is("Ingress.networking.k8s.io/$NS-pr-1/shop", ".spec.rules[*].host", "$NS-pr-1.preview.example.com")
	e.is("Service/$NS-pr-1/shop", ".spec.type", "ClusterIP")
	e.is("Deployment.apps/shop", container+".image", "shop:1")
	e.contains(e.ok("list", "-o", "json"), `"source": "src.previews"`, `"url": "http://$NS-pr-1.preview.example.com"`, `"url": "http://shop.example.com"`)
	html := team.Markdown(repo.Name, comment.Body)
	e.contains(html, "@team", "&lt;img")
	testenv.Lacks(t, html, "<img", `href="/team"`, "/issues/1", "mention")

	uid := e.uid(preview)
	head = team.PushBranch(repo.Work, repo.Name, "Fix/v1.2_x", e.expandAll(files{"web/shop.yaml": shop("shop:3"), "web/more.yaml": docs(namespace("$NS"), claim("data", ""))}))
	k.check(head, "(preview)", forge.Success)
	if edited := k.comment(number, "+        image: shop:3"); edited.ID != comment.ID {
		t.Error("the comment was not edited in place")
	}
	e.is(preview, container+".image", "shop:3")
	e.stillIs(preview, uid)
	e.absent("ConfigMap/$NS-pr-1/new")

	merge := repo.Merge(number)
	k.comment(number, "Merged as "+merge[:12]+", and deployed", "+        image: shop:3")
	e.is("Deployment.apps/shop", container+".image", "shop:3")
	e.is("Deployment.apps/shop", container+".env[0].value", "none none")
	k.check(merge, "", forge.Success)
	if statuses := k.checks(merge); len(statuses) != 2 || !strings.HasPrefix(statuses["/"+e.id], "success") {
		t.Errorf("the merge has the statuses %q, want one of its App and one for the whole", statuses)
	}
	e.vanishes("Namespace/$NS-pr-1")

	team.PushBranch(repo.Work, repo.Name, "second", e.expandAll(files{"web/more.yaml": docs(namespace("$NS"), claim("data", ""), configMap("old", "again"))}))
	number = team.OpenPull(repo.Name, "second", "main")
	k.comment(number, "✅ `$NS`")
	e.stop(daemon)
	repo.Close(number)
	e.exist("PersistentVolumeClaim/$NS-pr-2/data")
	e.daemon()
	e.vanishes("Namespace/$NS-pr-2")
	k.comment(number, "is closed")
	e.eventually("the preview's record is gone", func() bool { return !strings.Contains(e.ok("list"), "previews") })
}

func TestP1P3OnlyAChangeIsPostedAndOnlyAClosingRemovesAPreview(t *testing.T) {
	e := setUp(t)
	h := e.hub(files{"trimtab.yaml": previewed(""), "web/a.yaml": configMap("a", "one")}, "previews: {label: preview}")
	daemon := e.daemon()
	h.open(forgetest.Team, files{"README": "no App"})
	_, unaffected := h.open(forgetest.Team, files{"README": "nor this"})
	number, head := h.open(forgetest.Team, files{"web/a.yaml": configMap("a", "two")})
	h.check(unaffected, "(diff)", forge.Success, "no App is affected")
	h.comment(number, "has the label `preview`", "+  k: two")
	e.absent("Namespace/$NS-pr-3")
	h.api.Label(forgetest.Team, number, "preview")
	h.check(head, "(preview)", forge.Success)
	h.check(h.Git("rev-parse", "main"), "", forge.Success)
	uid, front := e.uid("Namespace/$NS-pr-3"), h.api.Front()

	writes := front.Writes()
	for i := range 50 {
		e.check(e.store.Refresh(t.Context(), "src"))
		if i == 25 {
			daemon.Kill()
			daemon = e.daemon()
		}
		seen := h.Polls.Load()
		e.eventually("the source is polled", func() bool { return h.Polls.Load() > seen })
	}
	e.idle()
	if front.Writes() != writes || len(h.api.Comments(1)) > 0 {
		t.Errorf("%d writes to the forge with nothing changed, and %d comments where no App is affected", front.Writes()-writes, len(h.api.Comments(1)))
	}

	// The preview's pull request is on the second page.
	for i, fault := range []forgetest.Fault{forgetest.Unavailable().OnPage(2), forgetest.HTML(), forgetest.Reply(http.StatusOK, "[]"), forgetest.Reply(http.StatusNotFound, "{}"), forgetest.Unavailable()} {
		front.Inject(fault)
		h.polled()
		h.push(files{"web/b.yaml": configMap("b", fmt.Sprint(i))})
		e.becomes("ConfigMap/b", ".data.k", fmt.Sprint(i))
		e.stillIs("Namespace/$NS-pr-3", uid)
	}
	e.stop(daemon)
	e.daemon()
	h.polled()
	e.kubectl("", "delete", "configmap/a", "rolebinding/trimtab.confinement", "--namespace=$NS-pr-3")
	e.becomes("ConfigMap/$NS-pr-3/a", ".data.k", "two")

	// What the base has gained since is no deletion.
	front.Inject(nil)
	h.check(h.Git("rev-parse", "main"), "/"+e.id, forge.Success)
	h.amend(number, files{"web/a.yaml": configMap("a", "three")})
	testenv.Lacks(t, h.comment(number, "+  k: three").Body, "delete")

	h.push(files{"trimtab.yaml": strings.Replace(previewed(""), "enabled", "enabeld", 1)})
	e.reaches(e.id, "Failed", "enabeld")
	h.polled()
	e.is("Namespace/$NS-pr-3", ".metadata.deletionTimestamp", "")
	e.stillIs("Namespace/$NS-pr-3", uid)
	h.api.Close(number)
	e.vanishes("Namespace/$NS-pr-3")
}

func TestCommitStatusesTellTheCauseAndAMergeItsOutcome(t *testing.T) {
	e := setUp(t)
	h := e.hub(files{"trimtab.yaml": folders, "web/a.yaml": workload{name: "web"}.deployment(), "db/a.yaml": configMap("db", ""), "old/a.yaml": configMap("old", "")}, "")
	daemon := e.daemon()
	h.check(h.Git("rev-parse", "main"), "", forge.Success)

	slow := h.push(files{"web/a.yaml": workload{name: "web", image: "web:2", state: "pending"}.deployment()})
	h.check(slow, "/web", forge.Pending)
	removal := h.push(files{"old": remove})
	h.check(removal, "/old", forge.Success, "removed")
	e.stop(daemon)
	e.steer("app=web", "ready")
	e.daemon()
	h.check(slow, "/web", forge.Success)
	h.check(slow, "", forge.Success)
	if len(h.checks(slow)) != 2 || len(h.checks(removal)) != 2 {
		t.Errorf("Apps that were not touched have statuses: %q, %q", h.checks(slow), h.checks(removal))
	}

	number, head := h.open(forgetest.Team, files{"db/a.yaml": "# a comment\n" + configMap("db", "") + "data: [\n"})
	h.check(head, "(diff)", forge.Failure, "db/a.yaml:")
	_, unborn := h.open(forgetest.Team, files{"new/a.yaml": docs(namespace("$NS-new"), workload{name: "new, namespace: $NS-new", spec: "replicaz: 1"}.deployment())})
	h.check(unborn, "(diff)", forge.Failure, "new/a.yaml:6", "replicaz")
	head = h.amend(number, files{"db/a.yaml": docs(configMap("db", ""), workload{name: "db", spec: "replicas: -1"}.deployment())})
	h.check(head, "(diff)", forge.Failure, "db/a.yaml:6", "greater than or equal to 0")
	h.comment(number, "❌ `db` would fail", "spec.replicas")
	merge := h.merge(number)
	h.check(merge, "/db", forge.Failure, "db/a.yaml:6")
	h.check(merge, "", forge.Failure, "db: ")
	h.comment(number, "but not deployed", "❌ `db` has failed")
	h.check(h.push(files{"README": ""}), "", forge.Failure, "db, from an earlier commit")
	h.check(h.push(files{"trimtab.yaml": "kind: ["}), "", forge.Failure, "trimtab.yaml:1")
}

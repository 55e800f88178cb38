package forgetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// GiteaScopes are the fewest with which all of forge.Forge works on a user's
// repository, and those of Bot's token.
const GiteaScopes = "write:repository,write:issue,read:user"

// Gitea is a real Gitea with every Account, whose pages hold two items.
type Gitea struct {
	users map[Account]*gittest.Gitea
	token string
}

// StartGitea runs one until the test ends.
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	team := gittest.StartGitea(t, "[api]", "MAX_RESPONSE_ITEMS = 2")
	g := &Gitea{users: map[Account]*gittest.Gitea{Team: team, Reader: team.NewUser(string(Reader)), Bot: team.NewUser(string(Bot))}}
	g.token = g.users[Bot].NewToken(GiteaScopes)
	return g
}

// GiteaRepository is a private repository of Team's, which Bot administers.
type GiteaRepository struct {
	// Name is owner/name.
	Name string
	// Work has the work tree from which everybody pushes.
	Work *gittest.Repo

	t       testing.TB
	gitea   *Gitea
	front   *Front
	fork    string
	sources map[int64]source
}

var _ Repository = (*GiteaRepository)(nil)

// source is where a pull request comes from.
type source struct {
	by           Account
	repo, branch string
}

// NewRepository makes a repository for the test or subtest t.
func (g *Gitea) NewRepository(t testing.TB) *GiteaRepository {
	t.Helper()
	name := "src-" + strings.ToLower(rand.Text())
	team := g.users[Team].For(t)
	r := &GiteaRepository{Name: string(Team) + "/" + name, t: t, gitea: g, sources: map[int64]source{}}
	r.Work, _ = team.NewRepo(name)
	r.Work.Git("commit", "--allow-empty", "--message", "Start")
	r.Work.Git("push", "origin", "main", "main:release")
	team.Grant(r.Name, string(Reader), "read")
	team.Grant(r.Name, string(Bot), "admin")
	// Gitea learns of the first push from a queue, and until then has no routes for pull requests.
	testenv.Eventually(t, "Gitea knows that the repository has commits", func() bool {
		var repo struct{ Empty bool }
		team.API(http.MethodGet, "/repos/"+r.Name, nil, &repo)
		return !repo.Empty
	})

	target, err := url.Parse(team.URL)
	testenv.Check(t, err)
	r.front = startFront(t, &httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.SetURL(target) }, Transport: team.Transport()})
	return r
}

// For returns the same repository for use in a subtest.
func (r *GiteaRepository) For(t testing.TB) *GiteaRepository {
	sub := *r
	sub.t = t
	sub.Work = r.Work.For(t)
	return &sub
}

// As is the Gitea as one account sees it.
func (r *GiteaRepository) As(a Account) *gittest.Gitea { return r.gitea.users[a].For(r.t) }

// Options lead to the repository as Bot.
func (r *GiteaRepository) Options() forge.Options {
	return forge.Options{Type: "gitea", URL: r.front.URL, Repository: r.Name, Token: func(context.Context) (string, error) { return r.gitea.token, nil }}
}

// Front is a proxy before Gitea.
func (r *GiteaRepository) Front() *Front { return r.front }

// Open opens a pull request, from a fork if by is Reader.
func (r *GiteaRepository) Open(by Account, base string) (number int64, head string) {
	r.t.Helper()
	from := source{by, r.Name, fmt.Sprintf("change-%d", len(r.sources)+1)}
	if by == Reader {
		if r.fork == "" {
			r.fork = r.As(Reader).Fork(r.Name)
		}
		from.repo = r.fork
	}
	head = r.push(from)
	owner, _, _ := strings.Cut(from.repo, "/")
	number = r.As(by).OpenPull(r.Name, owner+":"+from.branch, base)
	r.sources[number] = from
	return number, head
}

func (r *GiteaRepository) push(to source) string {
	r.t.Helper()
	return r.As(to.by).PushBranch(r.Work, to.repo, to.branch, map[string]string{to.branch: rand.Text()})
}

// Push adds a commit to a pull request, and waits until Gitea has moved its reference there.
func (r *GiteaRepository) Push(number int64) (head string) {
	r.t.Helper()
	head = r.push(r.sources[number])
	testenv.Eventually(r.t, "the pull request has the new commit", func() bool {
		return r.Work.BareGit("rev-parse", fmt.Sprintf("refs/pull/%d/head", number)) == head
	})
	return head
}

// Merge merges a pull request with a merge commit.
func (r *GiteaRepository) Merge(number int64) (commit string) {
	return r.As(Team).MergePull(r.Name, number)
}

// Close closes a pull request without merging it.
func (r *GiteaRepository) Close(number int64) { r.As(Team).ClosePull(r.Name, number) }

// DeleteFork deletes the fork behind Reader's pull requests.
func (r *GiteaRepository) DeleteFork() {
	r.As(Reader).API(http.MethodDelete, "/repos/"+r.fork, nil, nil)
	r.fork = ""
}

// Label puts a label on a pull request. A user's repository has no role that
// may label and not push, so Reader may write for just that moment.
func (r *GiteaRepository) Label(by Account, number int64, label string) {
	if by == Reader {
		r.As(Team).Grant(r.Name, string(Reader), "write")
		defer r.As(Team).Grant(r.Name, string(Reader), "read")
	}
	r.As(by).Label(r.Name, number, label)
}

// Unlabel takes a label off, as Team.
func (r *GiteaRepository) Unlabel(number int64, label string) {
	r.As(Team).Unlabel(r.Name, number, label)
}

// Comment adds a comment to a pull request.
func (r *GiteaRepository) Comment(by Account, number int64, body string) (id int64) {
	return r.As(by).Comment(r.Name, number, body)
}

// DeleteComment deletes a comment.
func (r *GiteaRepository) DeleteComment(id int64) {
	r.As(Team).API(http.MethodDelete, fmt.Sprintf("/repos/%s/issues/comments/%d", r.Name, id), nil, nil)
}

// Comments lists a pull request's comments, oldest first.
func (r *GiteaRepository) Comments(number int64) (comments []Comment) {
	for _, c := range r.As(Team).Comments(r.Name, number) {
		comments = append(comments, Comment{ID: c.ID, By: Account(c.User.Login), Body: c.Body})
	}
	return comments
}

// Statuses lists every status that commit was given, oldest first.
func (r *GiteaRepository) Statuses(commit string) (statuses []forge.Status) {
	for _, s := range r.As(Team).Statuses(r.Name, commit) {
		statuses = append(statuses, forge.Status{Name: s.Name, Outcome: forge.Outcome(s.State), Description: s.Description, URL: s.URL})
	}
	return statuses
}

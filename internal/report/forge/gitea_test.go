package forge_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestRealGiteaConforms(t *testing.T) {
	repo := forgetest.StartGitea(t).NewRepository(t)
	fx := newFixture(repo)
	conform(t, fx, func(t *testing.T) forgetest.Repository { return repo.For(t) })

	t.Run("needs each of its scopes", func(t *testing.T) { needsEachScope(t, repo.For(t), fx) })
	t.Run("needs an administrator to tell who may push", func(t *testing.T) { needsAnAdministrator(t, repo.For(t), fx.release.number) })
	t.Run("sees a label behind a page of review comments", func(t *testing.T) { seesPastReviews(t, repo.For(t), fx.branch.number) })
	t.Run("takes an AGit pull request for a fork's", func(t *testing.T) { distrustsAGit(t, repo.For(t)) })
	t.Run("knows who may push through a team", func(t *testing.T) { looksIntoTeams(t, repo.For(t), fx.release.number) })
}

func needsEachScope(t *testing.T, repo *forgetest.GiteaRepository, fx fixture) {
	for scopes, refused := range map[string][]string{
		"read:repository,write:issue,read:user": {"SetStatus"},
		"write:repository,read:issue,read:user": {"a new comment", "an edit"},
		"write:repository,write:issue":          {"Comment"},
		forgetest.GiteaScopes:                   nil,
	} {
		f := connect(t, withToken(repo.Options(), repo.As(bot).NewToken(scopes)))
		for name, err := range tryAll(t.Context(), fx, f) {
			if got := err != nil && strings.Contains(err.Error(), "it needs write:repository"); got != slices.Contains(refused, name) {
				t.Errorf("%s with %s: %v", name, scopes, err)
			}
		}
	}
}

func needsAnAdministrator(t *testing.T, repo *forgetest.GiteaRepository, number int64) {
	repo.As(team).Grant(repo.Name, string(bot), "write")
	defer repo.As(team).Grant(repo.Name, string(bot), "admin")
	f := connect(t, repo.Options())
	repo.Label(team, number, "preview")
	testenv.Fails(t, call(f.Vouched(t.Context(), number, "preview")).err, "administrators")
	call(f.PutComment(t.Context(), number, forge.Comment{Body: "text"})).ok(t)
}

func seesPastReviews(t *testing.T, repo *forgetest.GiteaRepository, number int64) {
	repo.Label(team, number, "preview")
	f := connect(t, repo.Options())
	call(f.Vouched(t.Context(), number, "preview")).is(t, true)
	remark := map[string]any{"path": "change-1", "new_position": 1, "body": "A remark"}
	review := map[string]any{"event": "COMMENT", "body": "A review", "comments": []map[string]any{remark, remark, remark}}
	repo.As(reader).API(http.MethodPost, fmt.Sprintf("/repos/%s/pulls/%d/reviews", repo.Name, number), review, nil)
	repo.Unlabel(number, "preview")
	repo.Label(reader, number, "preview")
	call(f.Vouched(t.Context(), number, "preview")).is(t, false)
}

func distrustsAGit(t *testing.T, repo *forgetest.GiteaRepository) {
	// The topic is the name of a branch that the repository has.
	repo.Work.Git("push", repo.As(reader).Remote(repo.Name), "change-1:refs/for/release/main")
	f := connect(t, repo.Options())
	pulls := call(f.Open(t.Context(), "release")).ok(t)
	equal(t, len(pulls), 2)
	agit := pulls[len(pulls)-1]
	equal(t, agit.Fork, true)
	equal(t, agit.Head, repo.Work.Git("rev-parse", "change-1"))
	call(f.PullRequest(t.Context(), agit.Number)).is(t, agit)
}

// looksIntoTeams moves the repository to an organization, so nothing can follow it.
func looksIntoTeams(t *testing.T, repo *forgetest.GiteaRepository, number int64) {
	owner, o := repo.As(team), repo.Options()
	o.Repository = strings.Replace(repo.Name, "team/", "company/", 1)
	owner.API(http.MethodPost, "/orgs", map[string]any{"username": "company"}, nil)
	owner.API(http.MethodPost, "/repos/"+repo.Name+"/transfer", map[string]any{"new_owner": "company"}, nil)
	newTeam := func(name, code string) (join func(forgetest.Account)) {
		var made struct{ ID int64 }
		owner.API(http.MethodPost, "/orgs/company/teams", map[string]any{
			"name": name, "permission": "write", "includes_all_repositories": true,
			"units_map": map[string]string{"repo.code": code, "repo.pulls": "write", "repo.issues": "write"},
		}, &made)
		return func(a forgetest.Account) {
			owner.API(http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", made.ID, a), nil, nil)
		}
	}
	narrow := connect(t, o)
	wide := connect(t, withToken(o, repo.As(bot).NewToken(forgetest.GiteaScopes+",read:organization")))
	vouched := func(f forge.Forge) result[bool] { return call(f.Vouched(t.Context(), number, "review")) }

	newTeam("triage", "read")(reader)
	repo.As(reader).Label(o.Repository, number, "review")
	vouched(narrow).is(t, false)

	joinDevelopers := newTeam("developers", "write")
	testenv.Fails(t, vouched(wide).err, "put its account in each such team")
	joinDevelopers(bot)
	testenv.Fails(t, vouched(narrow).err, "read:organization")
	vouched(wide).is(t, false)
	joinDevelopers(team)
	joinDevelopers(reader)
	vouched(wide).is(t, true)
}

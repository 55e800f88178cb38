package forge_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/forge"
	"github.com/trimtab-dev/trimtab/internal/forge/forgetest"
	"github.com/trimtab-dev/trimtab/internal/testenv"
)

func TestRealGiteaConforms(t *testing.T) {
	repo := forgetest.StartGitea(t).NewRepository(t)
	fx := newFixture(repo)
	conform(t, fx, func(t *testing.T) forgetest.Repository { return repo.For(t) })

	t.Run("needs each of its scopes", func(t *testing.T) { needsEachScope(t, repo.For(t), fx) })
	t.Run("needs an administrator to tell who may push", func(t *testing.T) { needsAnAdministrator(t, repo.For(t), fx.release.number) })
	t.Run("sees a label behind a page of review comments", func(t *testing.T) { seesPastReviews(t, repo.For(t), fx.branch.number) })
	t.Run("takes an AGit pull request for a fork's", func(t *testing.T) { distrustsAGit(t, repo.For(t)) })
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
	remark := map[string]any{"path": "change-1", "new_position": 1, "body": "A remark"}
	review := map[string]any{"event": "COMMENT", "body": "A review", "comments": []map[string]any{remark, remark, remark}}
	repo.As(reader).API(http.MethodPost, fmt.Sprintf("/repos/%s/pulls/%d/reviews", repo.Name, number), review, nil)
	repo.Unlabel(number, "preview")
	repo.Label(reader, number, "preview")
	call(connect(t, repo.Options()).Vouched(t.Context(), number, "preview")).is(t, false)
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

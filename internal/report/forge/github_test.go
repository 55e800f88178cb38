package forge_test

import (
	"context"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAnIdlePollOfGitHubSpendsNoRateLimit(t *testing.T) {
	s := forgetest.StartGitHub(t)
	fx, f := newFixture(s), connect(t, s.Options())
	s.Label(team, fx.fork.number, "preview")
	s.Comment(bot, fx.fork.number, marker)
	poll := func() {
		equal(t, len(call(f.Open(t.Context(), "main")).ok(t)), 3)
		call(f.Vouched(t.Context(), fx.fork.number, "preview")).is(t, true)
		call(f.Comment(t.Context(), fx.fork.number, marker)).ok(t)
		call(f.Statuses(t.Context(), fx.fork.head)).ok(t)
	}
	poll()
	spent := s.Spent()
	poll()
	poll()
	equal(t, s.Spent(), spent)
	equal(t, s.Front().Writes(), 0)
}

func TestAListThatGrowsPastAnUnchangedPageIsSeenWhole(t *testing.T) {
	for _, s := range []*forgetest.Server{forgetest.StartGitHub(t), forgetest.StartGitLab(t)} {
		s.SetPageSize(100)
		f := connect(t, s.Options())
		for count := 1; count <= 101; count++ {
			s.Open(team, "main")
			if count >= 99 {
				equal(t, len(call(f.Open(t.Context(), "main")).ok(t)), count)
			}
		}
	}
}

func TestGitHubsTrialMergeIsNoMerge(t *testing.T) {
	s := forgetest.StartGitHub(t)
	f := connect(t, s.Options())
	const trial = "0000000000000000000000000000000000000001"
	number := s.OpenAt(team, "main", trial)
	s.Close(number)
	equal(t, call(f.PullRequest(t.Context(), number)).ok(t).Merge, "")
	call(f.Merged(t.Context(), trial)).isNotFound(t)
}

func TestAMergeInAForksParentIsNotTheForks(t *testing.T) {
	s := forgetest.StartGitHub(t)
	_, commit := s.Open(team, "main")
	parents := `[{"number":1,"state":"closed","merged_at":"2026-01-01T00:00:00Z","merge_commit_sha":"` + commit + `","base":{"ref":"main"}}]`
	s.Front().Inject(forgetest.Reply(http.StatusOK, parents).OnPath("/pulls"))
	call(connect(t, s.Options()).Merged(t.Context(), commit)).isNotFound(t)
}

func TestACommitThatGitHubLacksWasNotMerged(t *testing.T) {
	s := forgetest.StartGitHub(t)
	_, commit := s.Open(team, "main")
	s.Front().Inject(forgetest.Reply(http.StatusUnprocessableEntity, `{"message":"No commit found for SHA: `+commit+`"}`))
	call(connect(t, s.Options()).Merged(t.Context(), commit)).isNotFound(t)
}

func TestGitHubsThousandthStatusIsExplained(t *testing.T) {
	s := forgetest.StartGitHub(t)
	f, status := connect(t, s.Options()), forge.Status{Name: "trimtab/a", Outcome: forge.Success}
	_, commit := s.Open(team, "main")
	for range 1000 {
		testenv.Check(t, f.SetStatus(t.Context(), commit, status))
	}
	testenv.Fails(t, f.SetStatus(t.Context(), commit, status), "1000 statuses", "trimtab/a")
}

func TestAnEmojiDoesNotCostAStatusOnGitHub(t *testing.T) {
	s := forgetest.StartGitHub(t)
	_, commit := s.Open(team, "main")
	testenv.Check(t, connect(t, s.Options()).SetStatus(t.Context(), commit, forge.Status{Name: "a", Outcome: forge.Failure, Description: "é \U0001F525"}))
	equal(t, s.Statuses(commit)[0].Description, "é ?")
}

func TestGraphQLsRateLimitIsOneDespiteIts200(t *testing.T) {
	s := forgetest.StartGitHub(t)
	number, _ := s.Open(team, "main")
	s.Front().Inject(forgetest.Fault(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
		return forgetest.Reply(http.StatusOK, `{"errors":[{"type":"RATE_LIMITED"}]}`)(w, r)
	}).OnPath("/graphql"))
	testenv.Fails(t, call(connect(t, s.Options()).Comment(t.Context(), number, marker)).err, "rate limit")
}

func TestANewTokenMayBeAnotherAccounts(t *testing.T) {
	s := forgetest.StartGitHub(t)
	number, _ := s.Open(team, "main")
	s.Comment(bot, number, marker)
	o, token := s.Options(), forgetest.Token
	o.Token = func(context.Context) (string, error) { return token, nil }
	f := connect(t, o)
	call(f.Comment(t.Context(), number, marker)).ok(t)

	token = "another-token"
	s.Front().Inject(func(w http.ResponseWriter, r *http.Request) bool {
		r.Header.Set("Authorization", "Bearer "+forgetest.Token)
		return forgetest.Reply(http.StatusOK, `{"data":{"viewer":{"databaseId":99}}}`).OnPath("/graphql")(w, r)
	})
	call(f.Comment(t.Context(), number, marker)).isNotFound(t)
}

func TestALabelFromAnAccountWithoutARoleIsNotVouchedFor(t *testing.T) {
	for _, s := range []*forgetest.Server{forgetest.StartGitHub(t), forgetest.StartGitLab(t)} {
		number, _ := s.Open(reader, "main")
		s.Label(bot, number, "preview")
		call(connect(t, s.Options()).Vouched(t.Context(), number, "preview")).is(t, false)
	}
}

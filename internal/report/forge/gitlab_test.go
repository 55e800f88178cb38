package forge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestGitLabsMergeIsWhatEachMethodLeavesOnTheBranch(t *testing.T) {
	head, squash, merge := strings.Repeat("1", 40), strings.Repeat("2", 40), strings.Repeat("3", 40)
	s := forgetest.StartGitLab(t)
	for _, c := range []struct{ state, squash, merge, want string }{
		{"merged", "", merge, merge},
		{"merged", squash, merge, merge},
		{"merged", squash, "", squash},
		{"merged", "", "", head},
		{"locked", squash, "", ""},
	} {
		s.Front().Inject(forgetest.Reply(http.StatusOK, fmt.Sprintf(
			`{"iid":1,"target_branch":"main","state":%q,"sha":%q,"squash_commit_sha":%q,"merge_commit_sha":%q}`, c.state, head, c.squash, c.merge)))
		equal(t, call(connect(t, s.Options()).PullRequest(t.Context(), 1)).ok(t).Merge, c.want)
	}
}

func TestAMergeRequestWithoutAHeadDoesNotHideTheOthers(t *testing.T) {
	s := forgetest.StartGitLab(t)
	s.OpenAt(reader, "main", "")
	_, head := s.Open(team, "main")
	pulls := call(connect(t, s.Options()).Open(t.Context(), "main")).ok(t)
	equal(t, []string{pulls[0].Head, pulls[1].Head}, []string{"", head})
}

func TestAPendingStatusKeepsItsWordsOnGitLab(t *testing.T) {
	s := forgetest.StartGitLab(t)
	f, first := connect(t, s.Options()), forge.Status{Name: "a", Outcome: forge.Pending, Description: "Waiting"}
	_, commit := s.Open(team, "main")
	testenv.Check(t, f.SetStatus(t.Context(), commit, first))
	testenv.Check(t, f.SetStatus(t.Context(), commit, forge.Status{Name: "a", Outcome: forge.Pending, Description: "Syncing"}))
	equal(t, s.Statuses(commit), []forge.Status{first})
}

func TestALongLinkDoesNotCostAStatusOnGitLab(t *testing.T) {
	s := forgetest.StartGitLab(t)
	_, commit := s.Open(team, "main")
	link := "https://git.example/" + strings.Repeat("x", 255)
	testenv.Check(t, connect(t, s.Options()).SetStatus(t.Context(), commit, forge.Status{Name: "a", Outcome: forge.Success, URL: link}))
	equal(t, s.Statuses(commit), []forge.Status{{Name: "a", Outcome: forge.Success}})
}

func TestASystemNoteIsNobodysComment(t *testing.T) {
	s := forgetest.StartGitLab(t)
	s.Front().Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return forgetest.Reply(http.StatusOK, `{"id":7}`).OnPath("/user")(w, r) ||
			forgetest.Reply(http.StatusOK, `[{"id":1,"body":"added","author":{"id":7},"system":true},{"id":2,"body":"added","author":{"id":7}}]`)(w, r)
	})
	call(connect(t, s.Options()).Comment(t.Context(), 1, "added")).is(t, forge.Comment{ID: 2, Body: "added"})
}

func TestGitLabCarriesOutACommentsLineThatStartsWithASlash(t *testing.T) {
	s := forgetest.StartGitLab(t)
	f := connect(t, s.Options())
	number, _ := s.Open(team, "main")
	for _, c := range []struct {
		body string
		want forge.State
	}{{"Output:\n /close", forge.StateOpen}, {"Output:\n\r/close", forge.StateClosed}} {
		call(f.PutComment(t.Context(), number, forge.Comment{Body: c.body})).ok(t)
		equal(t, call(f.PullRequest(t.Context(), number)).ok(t).State, c.want)
	}
}

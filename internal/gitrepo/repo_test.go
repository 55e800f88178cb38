package gitrepo_test

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/access"
	"github.com/trimtab-dev/trimtab/internal/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/gittest"
	"github.com/trimtab-dev/trimtab/internal/testenv"
)

func open(t *testing.T, url string) *gitrepo.Repo {
	t.Helper()
	repo, err := gitrepo.Open(url, t.TempDir(), access.New(access.Credential{URL: url}, nil, nil))
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, repo.Close()) })
	return repo
}

func TestACommitIsFetchedAgainAfterAnotherRef(t *testing.T) {
	origin := gittest.New(t, "origin")
	first, second := origin.Push(map[string]string{"a": "1"}), origin.Push(map[string]string{"a": "2"})
	repo := open(t, origin.Serve().URL)
	for _, c := range []struct{ ref, want string }{{first, first}, {"main", second}, {first, first}} {
		tip, err := repo.Fetch(t.Context(), c.ref)
		testenv.Check(t, err)
		if tip.Commit.String() != c.want {
			t.Errorf("%s is at %s, want %s", c.ref, tip.Commit, c.want)
		}
	}
}

func TestAFolderThatIsNoRepositoryIsExplained(t *testing.T) {
	dir := t.TempDir()
	_, err := open(t, dir).Fetch(t.Context(), "main")
	testenv.Fails(t, err, dir, "give the top folder of a git repository")
}

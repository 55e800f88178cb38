package gitrepo_test

import (
	"fmt"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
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

// countFiles reads all that is under a tree.
func countFiles(t *testing.T, repo *gitrepo.Repo, tree plumbing.Hash) (n int) {
	t.Helper()
	entries, err := repo.Tree(tree)
	testenv.Check(t, err)
	for _, entry := range entries {
		if entry.Mode == filemode.Dir {
			n += countFiles(t, repo, entry.Hash)
			continue
		}
		_, err := repo.Blob(entry.Hash)
		testenv.Check(t, err)
		n++
	}
	return n
}

func TestTheNextCommitCostsOnlyWhatItChanged(t *testing.T) {
	const files = 400
	origin, content := gittest.New(t, "origin"), map[string]string{}
	for i := range files {
		content[fmt.Sprintf("%d/%d", i/20, i%20)] = fmt.Sprint("file ", i)
	}
	first := origin.Push(content)
	server := origin.Serve()
	repo := open(t, server.URL)
	fetch := func() (bytes int64) {
		before := server.Bytes.Load()
		tip, err := repo.Fetch(t.Context(), "main")
		testenv.Check(t, err)
		if n, want := countFiles(t, repo, tip.Tree), origin.BareGit("rev-parse", "main"); n != files || tip.Commit.String() != want {
			t.Fatalf("got %d files of %s, want %d of %s", n, tip.Commit, files, want)
		}
		return server.Bytes.Load() - before
	}
	commit := func(name string) {
		gittest.WriteFiles(t, origin.Work, map[string]string{name: "changed " + name})
		origin.Git("commit", "--all", "--message", name)
	}
	whole := fetch()
	for _, c := range []struct {
		what   string
		small  bool
		change func()
	}{
		{"a commit", true, func() { commit("1/1") }},
		{"the merge of an old branch", true, func() {
			origin.Git("switch", "--create", "old", first)
			commit("2/1")
			commit("2/2")
			origin.Git("switch", "main")
			origin.Git("merge", "--no-edit", "old")
		}},
		{"three commits", false, func() { commit("3/1"); commit("3/2"); commit("3/3") }},
		{"an amended commit", false, func() { origin.Git("commit", "--amend", "--message", "Amended") }},
		{"a step back", false, func() { origin.Git("reset", "--hard", "HEAD~") }},
		{"a commit after that", true, func() { commit("4/1") }},
	} {
		c.change()
		origin.Git("push", "--force", "origin", "main")
		if bytes := fetch(); c.small && bytes > whole/4 {
			t.Errorf("%s took %d bytes, and the whole tree %d", c.what, bytes, whole)
		}
	}
}

func TestAFolderThatIsNoRepositoryIsExplained(t *testing.T) {
	dir := t.TempDir()
	_, err := open(t, dir).Fetch(t.Context(), "main")
	testenv.Fails(t, err, dir, "give the top folder of a git repository")
}

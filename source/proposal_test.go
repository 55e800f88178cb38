package source

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func propose(t *testing.T, base *Snapshot, ancestor string) *Proposal {
	t.Helper()
	p, err := base.Propose(t.Context(), "refs/pull/1/head", ancestor)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, p.Close()) })
	return p
}

func TestAProposalIsMergedAsGitMergesIt(t *testing.T) {
	repo := gittest.New(t, "src")
	const lines = "1\n2\n3\n4\n5\n"
	ancestor := repo.Push(files{"both": lines, "clash": lines, "ours": "0", "theirs": "0", "gone/a": "0", "emptied/a": "0", "emptied/b": "0"})
	repo.Push(files{"both": "1\n2\n3\n4\nfive\n", "clash": "uno\n", "theirs": "1", "gone": gittest.Remove, "new/b": "1", "emptied/a": gittest.Remove})
	repo.Git("push", "origin", "HEAD:refs/pull/1/head")
	repo.Git("reset", "--hard", ancestor)
	repo.BareGit("update-ref", "refs/heads/main", ancestor)
	repo.Push(files{"both": "one\n2\n3\n4\n5\n", "clash": "eins\n", "ours": "1", "new/a": "1", "emptied/b": gittest.Remove})

	p := propose(t, take(t, open(t, repo.Serve().URL, Options{})), ancestor)
	for name, want := range (files{"both": "one\n2\n3\n4\nfive\n", "clash": "uno\n", "ours": "1", "theirs": "1", "new/a": "1", "new/b": "1"}) {
		wantFile(t, p.Merged, name, want)
	}
	wantFile(t, p.Head, "ours", "0")
	if entries, _ := p.Merged.ReadDir("."); len(entries) != 5 || !slices.Equal(p.Conflicts, []string{"clash"}) {
		t.Errorf("the merge has %v, with the conflicts %q", entries, p.Conflicts)
	}
}

func TestAProposalHasCredentialsOnlyForWhatTheSourceUses(t *testing.T) {
	mux := http.NewServeMux()
	repos := map[string]*gittest.Repo{}
	for _, name := range []string{"src", "base", "private"} {
		repos[name] = gittest.New(t, name)
		repos[name].Push(files{"a": name})
		mux.Handle("/"+name+".git/", repos[name].Handler())
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != "a-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer server.Close()
	tokenFile := filepath.Join(t.TempDir(), "token")
	testenv.Check(t, os.WriteFile(tokenFile, []byte("a-token"), 0o600))
	src := repos["src"]
	src.Git("update-index", "--add", "--cacheinfo", "160000,"+repos["private"].Git("rev-parse", "HEAD")+",module")
	gittest.WriteFiles(t, src.Work, files{".gitmodules": "[submodule \"module\"]\n\tpath = module\n\turl = ../private.git\n"})
	src.Git("add", ".gitmodules")
	src.Git("commit", "--message", "Add a submodule")
	src.Git("push", "origin", "HEAD:refs/pull/1/head")

	opened := open(t, server.URL+"/src.git", Options{Auth: Auth{TokenFile: tokenFile}})
	base := take(t, opened)
	_, err := opened.Remotes().Repository(t.Context(), server.URL+"/base.git", "")
	testenv.Check(t, err)
	p := propose(t, base, base.Revision())
	other, err := p.Remotes.Repository(t.Context(), server.URL+"/base.git", "main")
	testenv.Check(t, err)
	wantFile(t, other, "a", "base")

	_, err = p.Remotes.Repository(t.Context(), server.URL+"/private.git", "")
	testenv.Fails(t, err, "authentication required")
	_, err = p.Remotes.File(t.Context(), server.URL+"/private.git/HEAD")
	testenv.Fails(t, err, "401")
	_, err = p.Head.ReadFile("module/a")
	testenv.Fails(t, err, "authentication required")
	_, err = p.Remotes.Repository(t.Context(), "ssh://git@127.0.0.1/private.git", "")
	testenv.Fails(t, err, "gets no credentials")
}

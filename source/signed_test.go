package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/gittest"
	"github.com/trimtab-dev/trimtab/internal/testenv"
)

func TestOnlyACommitSignedByAListedKeyIsRead(t *testing.T) {
	for name, signer := range map[string]func(*gittest.Repo) string{"SSH": (*gittest.Repo).SignWithSSH, "OpenPGP": (*gittest.Repo).SignWithOpenPGP} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t, "signed")
			repo.Push(files{"a": "unsigned"})
			keyFile := filepath.Join(t.TempDir(), "keys")
			list := func(keys string) { testenv.Check(t, os.WriteFile(keyFile, []byte(keys), 0o600)) }
			s := open(t, repo.Serve().URL, Options{KeyFiles: []string{keyFile}})
			refused := func(why string) {
				t.Helper()
				_, err := s.Snapshot(t.Context())
				testenv.Fails(t, err, why)
			}
			list("# no key")
			refused("holds neither")
			first := signer(repo)
			list(first)
			refused("is refused: it is not signed")
			repo.Push(files{"a": "signed"})
			wantFile(t, take(t, s), "a", "signed")

			forged := filepath.Join(t.TempDir(), "commit")
			testenv.Check(t, os.WriteFile(forged, []byte(strings.Replace(repo.Git("cat-file", "commit", "HEAD"), repo.Git("rev-parse", "HEAD^{tree}"), repo.Git("rev-parse", "HEAD~^{tree}"), 1)+"\n"), 0o600))
			repo.Git("push", "--force", "origin", repo.Git("hash-object", "-w", "-t", "commit", forged)+":main")
			refused("is refused")

			second := signer(repo)
			repo.Git("push", "--force", "origin", "HEAD:main")
			repo.Push(files{"a": "other key"})
			refused("unknown")
			list(strings.ReplaceAll(first+second, "\n", "\r\n"))
			wantFile(t, take(t, s), "a", "other key")
		})
	}
}

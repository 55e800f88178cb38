package source

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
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

func TestASignersOptionsCountAsInGit(t *testing.T) {
	repo := gittest.New(t, "signed")
	line := repo.SignWithSSH()
	repo.Push(files{"a": "signed"})
	url := repo.Serve().URL
	for options, allowed := range map[string]bool{
		`namespaces="file,g*"`:                     true,
		`namespaces="file"`:                        false,
		`namespaces="*,!git"`:                      false,
		`cert-authority`:                           false,
		`valid-after="20010101"`:                   true,
		`valid-after="29990101Z"`:                  false,
		`valid-before="29990101120000"`:            true,
		`namespaces="git",Valid-Before="20010101"`: false,
		`valid-before="the end of the year"`:       false,
	} {
		keyFile := filepath.Join(t.TempDir(), "allowed_signers")
		testenv.Check(t, os.WriteFile(keyFile, []byte(strings.Replace(line, `namespaces="git"`, options, 1)), 0o600))
		byGit := exec.CommandContext(t.Context(), "git", "-C", repo.Work, "-c", "gpg.ssh.allowedSignersFile="+keyFile, "verify-commit", "HEAD").Run()
		_, err := open(t, url, Options{KeyFiles: []string{keyFile}}).Snapshot(t.Context())
		if (byGit == nil) != allowed || (err == nil) != allowed {
			t.Errorf("with %s, git says %v and trimtab %v; want allowed to be %t", options, byGit, err, allowed)
		}
	}
}

package gittest

import (
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// SignWithSSH has git sign from now on with a new key, and returns the public one.
func (r *Repo) SignWithSSH() string {
	private, public := newKey(r.t)
	file := filepath.Join(r.t.TempDir(), "key")
	testenv.Check(r.t, os.WriteFile(file, []byte(private), 0o600))
	r.signWith("ssh", "user.signingKey", file)
	return `test@example.com namespaces="git" ` + string(ssh.MarshalAuthorizedKey(public))
}

// SignWithOpenPGP is SignWithSSH with gpg.
func (r *Repo) SignWithOpenPGP() string {
	gpg, err := exec.LookPath("gpg")
	testenv.Need(r.t, "gpg", err)
	// The path of the agent's socket must be short.
	home, err := os.MkdirTemp("", "gpg")
	testenv.Check(r.t, err)
	r.t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "all").Run()
		_ = os.RemoveAll(home)
	})
	wrapper := filepath.Join(home, "gpg")
	WriteFiles(r.t, home, map[string]string{"gpg": "#!/bin/sh\nexec " + gpg + " --homedir " + home + ` "$@"`})
	testenv.Check(r.t, os.Chmod(wrapper, 0o700))
	testenv.Check(r.t, exec.Command(gpg, "--homedir", home, "--batch", "--passphrase=", "--quick-generate-key", "test <test@example.com>", "ed25519").Run())
	public, err := exec.Command(gpg, "--homedir", home, "--armor", "--export").Output()
	testenv.Check(r.t, err)
	r.signWith("openpgp", "gpg.program", wrapper)
	return string(public)
}

func (r *Repo) signWith(format, setting, value string) {
	r.Git("config", "commit.gpgSign", "true")
	r.Git("config", "gpg.format", format)
	r.Git("config", setting, value)
}

package rendertest

import (
	"os/exec"
	"testing"

	"filippo.io/age"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Key is a new age key.
type Key struct {
	t testing.TB
	*age.X25519Identity
}

// NewKey makes one.
func NewKey(t testing.TB) Key {
	identity, err := age.GenerateX25519Identity()
	testenv.Check(t, err)
	return Key{t, identity}
}

// Encrypt returns a file as sops encrypts it, in the format that its name implies.
func (k Key) Encrypt(name, content string, flags ...string) string {
	k.t.Helper()
	dir := k.t.TempDir()
	gittest.WriteFiles(k.t, dir, map[string]string{name: content})
	return string(Run(k.t, dir, "sops", append(append([]string{"encrypt", "--age", k.Recipient().String()}, flags...), name)...))
}

// Decrypt returns a file in dir as sops decrypts it, in one of sops's formats.
func (k Key) Decrypt(dir, name, format string) string {
	k.t.Helper()
	cmd := exec.Command(testenv.Tool(k.t, "sops"), "decrypt", "--output-type", format, name)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + k.t.TempDir(), "SOPS_DISABLE_VERSION_CHECK=1", "SOPS_AGE_KEY=" + k.String()}
	plain, err := cmd.Output()
	testenv.Check(k.t, err)
	return string(plain)
}

package rendertest

import (
	"testing"

	"filippo.io/age"

	"github.com/trimtab-dev/trimtab/internal/gittest"
	"github.com/trimtab-dev/trimtab/internal/testenv"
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

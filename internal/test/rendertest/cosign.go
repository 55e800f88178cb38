package rendertest

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Signer signs with the real cosign, which is told to use no transparency log and no other service.
type Signer struct {
	// PublicKey is PEM text, and PublicKeyFile holds it.
	PublicKey, PublicKeyFile string

	t   testing.TB
	dir string
}

// NewSigner has cosign import a key or, if that is nil, generate one.
func NewSigner(t testing.TB, key crypto.PrivateKey) *Signer {
	t.Helper()
	dir := t.TempDir()
	if key == nil {
		Run(t, dir, "cosign", "generate-key-pair")
	} else {
		encoded, err := x509.MarshalPKCS8PrivateKey(key)
		testenv.Check(t, err)
		gittest.WriteFiles(t, dir, map[string]string{"key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))})
		Run(t, dir, "cosign", "import-key-pair", "--key=key.pem", "--output-key-prefix=cosign")
	}
	file := filepath.Join(dir, "cosign.pub")
	public, err := os.ReadFile(file)
	testenv.Check(t, err)
	return &Signer{PublicKey: string(public), PublicKeyFile: file, t: t, dir: dir}
}

// SigTag is the flag for the older form of signature, in place of a bundle.
const SigTag = "--new-bundle-format=false"

// Sign signs a manifest in the repository at an oci:// URL.
func (s *Signer) Sign(url, digest string, flags ...string) {
	s.t.Helper()
	s.run("sign", url, digest, flags)
}

// Attest attaches a signed statement about a manifest, which is not a signature of it.
func (s *Signer) Attest(url, digest string) {
	s.t.Helper()
	gittest.WriteFiles(s.t, s.dir, map[string]string{"predicate.json": `{"scan": "failed"}`})
	s.run("attest", url, digest, []string{"--predicate=predicate.json", "--type=https://example.com/scan/v1"})
}

func (s *Signer) run(verb, url, digest string, flags []string) {
	s.t.Helper()
	args := []string{verb, "--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false", strings.TrimPrefix(url, "oci://") + "@" + digest}
	Run(s.t, s.dir, "cosign", append(args, flags...)...)
}

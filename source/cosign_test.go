package source

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	memory "github.com/google/go-containerregistry/pkg/registry"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// signatureForms give cosign's flags, and the end of the tag under which a signature then lies.
var signatureForms = map[string]struct {
	flags  []string
	suffix string
}{"bundle": {}, "sig tag": {[]string{rendertest.SigTag}, ".sig"}}

func wantUntrusted(t *testing.T, err error, why string) {
	t.Helper()
	testenv.Fails(t, err, why)
	if !errors.Is(err, ErrUntrusted) {
		t.Errorf("%v is not ErrUntrusted", err)
	}
}

func TestOnlyAnArtifactSignedByAListedKeyIsRead(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	signer, stranger := rendertest.NewSigner(t, nil), rendertest.NewSigner(t, nil)
	for name, form := range signatureForms {
		t.Run(name, func(t *testing.T) {
			repository := "app" + form.suffix
			url, keyFile := registry.URL(repository), t.TempDir()+"/keys"
			list := func(keys string) { testenv.Check(t, os.WriteFile(keyFile, []byte(keys), 0o600)) }
			s := open(t, url, Options{KeyFiles: []string{keyFile}})
			refused := func(why string) {
				t.Helper()
				_, err := s.Snapshot(t.Context())
				wantUntrusted(t, err, why)
			}
			list(signer.PublicKey)
			good := registry.Push(repository, "latest", files{"a": "good"})
			refused("it is not signed")
			stranger.Sign(url, good, form.flags...)
			refused("none of the keys has signed it")
			signer.Sign(url, good, form.flags...)
			wantFile(t, take(t, s), "a", "good")

			bad := registry.Push(repository, "latest", files{"a": "pushed again"})
			refused(bad + " is refused: it is not signed")
			tagOf := func(digest string) string { return strings.Replace(digest, ":", "-", 1) + form.suffix }
			registry.Tag(repository, tagOf(good), tagOf(bad))
			refused("its signature is that of another artifact")

			registry.Tag(repository, good, "latest")
			wantFile(t, take(t, s), "a", "good")
			list(rendertest.NewSigner(t, nil).PublicKey)
			refused("none of the keys has signed it")
			list("\ufeff" + strings.ReplaceAll(rendertest.NewSigner(t, nil).PublicKey+stranger.PublicKey, "\n", "\r\n"))
			wantFile(t, take(t, s), "a", "good")
		})
	}
}

func TestEveryTypeOfKeySignsInBothForms(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	_, edwards, _ := ed25519.GenerateKey(nil)
	p384, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	for repository, key := range map[string]crypto.PrivateKey{"ed25519": edwards, "p384": p384, "rsa": rsaKey} {
		signer, url := rendertest.NewSigner(t, key), registry.URL(repository)
		for name, form := range signatureForms {
			signer.Sign(url, registry.Push(repository, "latest", files{"a": name}), form.flags...)
			wantFile(t, take(t, open(t, url, Options{KeyFiles: []string{signer.PublicKeyFile}})), "a", name)
		}
	}
}

func TestAReferrerIsFoundAndAnAttestationIsNoSignature(t *testing.T) {
	withAPI := memory.New(memory.WithReferrersSupport(true), memory.Logger(log.New(io.Discard, "", 0)))
	var away atomic.Bool
	signer := rendertest.NewSigner(t, nil)
	registry := rendertest.ServeRegistry(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if away.Load() && strings.Contains(r.URL.Path, "/referrers/") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		withAPI.ServeHTTP(w, r)
	}))
	for _, registry := range []*rendertest.Registry{registry, rendertest.StartRegistry(t)} {
		url, digest := registry.URL("app"), registry.Push("app", "latest", files{"a": "1"})
		s := open(t, url, Options{KeyFiles: []string{signer.PublicKeyFile}})
		signer.Attest(url, digest)
		_, err := s.Snapshot(t.Context())
		wantUntrusted(t, err, "an attestation by one of the keys, but no signature")
		signer.Sign(url, digest)
		wantFile(t, take(t, s), "a", "1")
	}
	away.Store(true)
	_, err := open(t, registry.URL("app"), Options{KeyFiles: []string{signer.PublicKeyFile}}).Snapshot(t.Context())
	testenv.Fails(t, err, "502")
	if errors.Is(err, ErrUntrusted) {
		t.Error("an outage passes for a missing signature")
	}
}

func TestAFileThatHoldsNoPublicKeyIsAnErrorAndIsNotQuoted(t *testing.T) {
	signer := rendertest.NewSigner(t, nil)
	private := strings.TrimSuffix(signer.PublicKeyFile, "pub") + "key"
	url := rendertest.StartRegistry(t).URL("app")
	_, err := open(t, url, Options{KeyFiles: []string{private}}).Snapshot(t.Context())
	testenv.Fails(t, err, private, "give the .pub file")
	testenv.Lacks(t, err.Error(), "BEGIN")
	remotes := open(t, url, Options{}).Remotes()
	_, err = remotes.Signed(t.Context(), url, "", []string{signer.PublicKey, "ssh-ed25519 AAAA"})
	testenv.Fails(t, err, "public key 2: it holds no public key")
	_, err = remotes.Signed(t.Context(), url, "", nil)
	testenv.Fails(t, err, "there is no public key")
}

func TestSignedFollowsAChartAndRefusesAnUnsignedVersion(t *testing.T) {
	registry, signer := rendertest.ServeCharts(t, true), rendertest.NewSigner(t, nil)
	url, keys := registry.URL+"/app", []string{signer.PublicKey}
	registry.Publish("app", "1.0.0+b1", nil)
	_, first := manifestOf(t, registry, "1.0.0_b1")
	signer.Sign(url, first)
	_, err := open(t, t.TempDir(), Options{}).Remotes().Signed(t.Context(), url, "^1", keys)
	testenv.Fails(t, err, "may not reach")

	remotes := open(t, t.TempDir(), Options{Interval: 20 * time.Millisecond, AllowedHosts: loopback}).Remotes()
	var changes atomic.Int32
	defer remotes.Follow(func() { changes.Add(1) }).Stop()
	is := func(ref, want string) {
		t.Helper()
		if got, err := remotes.Signed(t.Context(), url, ref, keys); got != want || err != nil {
			t.Errorf("%s is %s, %v; want %s", ref, got, err, want)
		}
	}
	for _, ref := range []string{"^1", "1.0.0+b1", first} {
		is(ref, first)
	}
	_, err = remotes.Chart(t.Context(), registry.URL, "app", first)
	testenv.Check(t, err)
	_, err = remotes.Signed(t.Context(), url, first, []string{rendertest.NewSigner(t, nil).PublicKey})
	wantUntrusted(t, err, "none of the keys")

	registry.Publish("app", "1.1.0", nil)
	testenv.Eventually(t, "the refusal is announced", func() bool { return changes.Load() == 1 })
	_, err = remotes.Signed(t.Context(), url, "^1", keys)
	wantUntrusted(t, err, "it is not signed")
	_, second := manifestOf(t, registry, "1.1.0")
	signer.Sign(url, second, rendertest.SigTag)
	testenv.Eventually(t, "the signature is announced", func() bool { return changes.Load() == 2 })
	is("^1", second)
}

func TestASignatureOutlastsARestartAndIsKeptFromAPullRequest(t *testing.T) {
	registry, signer, src := rendertest.StartRegistry(t), rendertest.NewSigner(t, nil), gittest.New(t, "src")
	url, digest := registry.URL("app"), registry.Push("app", "1.0.0", files{"a": "1"})
	signer.Sign(url, digest)
	registry.Password.Store(new("a-token"))
	src.Push(files{"a": "1"})
	src.Git("push", "origin", "HEAD:refs/pull/1/head")
	location, options := src.Serve().URL, Options{PinnedDir: t.TempDir(), Credentials: []Credential{withToken(t, url, "a-token")}}
	signed := func(remotes *Remotes) error {
		got, err := remotes.Signed(t.Context(), url, "1.0.0", []string{signer.PublicKey})
		if err == nil && got != digest {
			t.Errorf("the digest is %s", got)
		}
		return err
	}
	s := open(t, location, options)
	base := take(t, s)
	proposed := propose(t, base, base.Revision()).Remotes
	testenv.Fails(t, signed(proposed), "credential not found")
	testenv.Check(t, signed(s.Remotes()))
	testenv.Check(t, signed(proposed))

	registry.Down.Store(true)
	testenv.Check(t, signed(open(t, location, options).Remotes()))
}

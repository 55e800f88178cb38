package source

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAnArtifactIsReadAtATagADigestOrARange(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	digests := map[string]string{}
	for _, tag := range []string{"latest", "v1.9.0", "1.10.0_b7", "1.11.0-rc.1", "2.0.0", "2.x", "my_tag"} {
		digests[tag] = registry.Push("app", tag, files{"v": tag, "deep/er/a": "1"})
	}
	url, old := registry.URL("app"), digests["v1.9.0"]
	for _, c := range []struct{ suffix, ref, want string }{
		{"", "", "latest"}, {"/", "v1.9.0", "v1.9.0"}, {"", "my_tag", "my_tag"}, {"", "1.10.0+b7", "1.10.0_b7"},
		{"", old, "v1.9.0"}, {"", "^1.2", "1.10.0_b7"}, {"", "*", "2.0.0"}, {"", "2.x", "2.x"},
		{":2.0.0", "", "2.0.0"}, {"@" + old, "", "v1.9.0"}, {":v1.9.0@" + old, "", "v1.9.0"},
	} {
		s := open(t, url+c.suffix, Options{Ref: c.ref})
		snapshot := take(t, s)
		wantFile(t, snapshot, "v", c.want)
		if snapshot.Revision() != digests[c.want] || s.Location() != url || !snapshot.Settled() {
			t.Errorf("%q at %q is %s of %s", c.suffix, c.ref, snapshot.Revision(), s.Location())
		}
	}
	testenv.Check(t, fstest.TestFS(take(t, open(t, url, Options{})), "v", "deep/er/a"))

	for ref, want := range (files{
		"gone": `"gone": no such tag or digest; push it`, "^3": "no tag in that range",
		"sha256:" + strings.Repeat("0", 64): "no such tag or digest", "2.0.0@" + old: "the tag 2.0.0 names",
	}) {
		_, err := open(t, url, Options{Ref: ref}).Snapshot(t.Context())
		testenv.Fails(t, err, url, want)
	}
}

func TestABadReferenceIsRefusedWithoutItsPassword(t *testing.T) {
	for _, c := range []struct{ url, ref, want string }{
		{"oci://u:hunter2@host:5000", "", "oci://HOST/REPOSITORY"},
		{"oci://u:hunter2@host/App", "", "lower case"},
		{"oci://u:hun/ter2@host/app", "", "oci://HOST/REPOSITORY"},
		{"oci://host/app?token=hunter2", "", "oci://HOST/REPOSITORY"},
		{"oci://host/app:1", "2", "remove one of them"},
		{"oci://host/app", "sha256:abc", "is not a digest"},
		{"oci://host/app", "refs/heads/main", "is not a tag, a digest or a range"},
	} {
		_, err := Open(c.url, Options{Ref: c.ref})
		testenv.Fails(t, err, c.want)
		testenv.Lacks(t, err.Error(), "ter2")
	}
}

func TestWatchFollowsAMovedTagAndAPollCostsOneRequest(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	registry.Push("app", "latest", files{"a": "1"})
	s := open(t, registry.URL("app"), Options{})
	first := take(t, s)
	before := registry.Requests.Load()
	if take(t, s) != first || registry.Requests.Load() != before+1 {
		t.Errorf("a poll took %d requests", registry.Requests.Load()-before)
	}
	w := watch(t, s)
	w.untilFile("a", "1")
	registry.Push("app", "latest", files{"a": "2"})
	s.Refresh()
	w.untilFile("a", "2")
	wantFile(t, first, "a", "1")

	sameFiles := registry.Push("app", "other", files{"a": "2"})
	registry.Tag("app", sameFiles, "latest")
	s.Refresh()
	w.until("the revision moves", func(s *Snapshot, _ error) bool { return s != nil && s.Revision() == sameFiles })
}

func TestWhatDoesNotMatchItsDigestIsNotRead(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	digest := registry.Push("app", "latest", files{"a": "1"})
	encoded, _ := registry.Manifest("app", digest)
	var manifest ocispec.Manifest
	testenv.Check(t, json.Unmarshal(encoded, &manifest))
	refused := func() {
		t.Helper()
		_, err := open(t, registry.URL("app"), Options{Ref: digest}).Snapshot(t.Context())
		testenv.Fails(t, err, "does not match its digest")
	}
	flip := func(layer []byte) []byte {
		layer[4] ^= 1 // gzip's time, which leaves the archive whole
		return layer
	}
	registry.Tamper(manifest.Layers[0].Digest.String(), flip)
	refused()
	registry.Tamper(manifest.Layers[0].Digest.String(), flip)
	take(t, open(t, registry.URL("app"), Options{}))
	registry.Tamper(digest, func(content []byte) []byte { return bytes.Replace(content, []byte(`"test"`), []byte(`"best"`), 1) })
	_, err := open(t, registry.URL("app"), Options{Ref: digest}).Snapshot(t.Context())
	testenv.Fails(t, err, "digest")
}

func TestAPrivateRegistryGetsTheSourcesCredential(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	registry.Push("app", "latest", files{"a": "1"})
	registry.Password.Store(new("hunter2"))
	url := registry.URL("app")
	_, err := open(t, url, Options{}).Snapshot(t.Context())
	testenv.Fails(t, err, "oci.auth")
	wantFile(t, take(t, open(t, url, Options{Auth: withToken(t, url, "hunter2").Auth})), "a", "1")
	s := open(t, strings.Replace(url, "://", "://me:hunter2@", 1), Options{})
	wantFile(t, take(t, s), "a", "1")
	testenv.Lacks(t, s.Location(), "hunter2")
}

func TestARemoteArtifactIsFollowedAndAPinnedOneOutlastsARestart(t *testing.T) {
	registry := rendertest.StartRegistry(t)
	url, digest := registry.URL("app"), registry.Push("app", "1.0.0", files{"a": "1"})
	_, err := open(t, t.TempDir(), Options{}).Remotes().Repository(t.Context(), url, "")
	testenv.Fails(t, err, "may not reach")

	dir, options := t.TempDir(), Options{Interval: 20 * time.Millisecond, AllowedHosts: loopback, PinnedDir: t.TempDir()}
	holds := func(remotes *Remotes, ref, want string) {
		t.Helper()
		snapshot, err := remotes.Repository(t.Context(), url, ref)
		testenv.Check(t, err)
		wantFile(t, snapshot, "a", want)
	}
	remotes := open(t, dir, options).Remotes()
	var changes atomic.Int32
	defer remotes.Follow(func() { changes.Add(1) }).Stop()
	for _, ref := range []string{"^1", "1.0.0", digest} {
		holds(remotes, ref, "1")
	}
	registry.Push("app", "1.1.0", files{"a": "2"})
	testenv.Eventually(t, "the change is announced", func() bool { return changes.Load() == 1 })
	holds(remotes, "^1", "2")

	registry.Down.Store(true)
	restarted := open(t, dir, options).Remotes()
	holds(restarted, "1.0.0", "1")
	holds(restarted, digest, "1")
	_, err = restarted.Repository(t.Context(), url, "^1")
	testenv.Fails(t, err, "503")
}

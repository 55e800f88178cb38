package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/fetch/outage"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// unpacked packs entries and reads them back. A file holds its name, unless it is
// given a size: it is then filled with zeros, or cut short if it is past every limit.
func unpacked(t *testing.T, entries ...tar.Header) (*Snapshot, error) {
	t.Helper()
	spool, err := newSpool(t.TempDir())
	testenv.Check(t, err)
	t.Cleanup(func() { _ = spool.Close() })
	zipped, _ := gzip.NewWriterLevel(spool, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for _, entry := range entries {
		content := make([]byte, entry.Size%limit.FetchBytes)
		if entry.Typeflag == 0 && entry.Size == 0 {
			content = []byte(entry.Name)
			entry.Size = int64(len(content))
		}
		testenv.Check(t, archive.WriteHeader(&entry))
		_, err := archive.Write(content)
		testenv.Check(t, err)
	}
	_ = archive.Close() // it objects to a file that was cut short
	testenv.Check(t, zipped.Close())
	size, err := spool.Seek(0, io.SeekCurrent)
	testenv.Check(t, err)
	root, err := unpack(spool, size)
	return &Snapshot{root: root}, err
}

func linkEntry(kind byte, name, target string) tar.Header {
	return tar.Header{Typeflag: kind, Name: name, Linkname: target}
}

func TestWhatAnArtifactHasButCannotBeReadIsNeverAbsent(t *testing.T) {
	deep := strings.Repeat("d/", limit.FolderDepth)
	s, err := unpacked(t,
		tar.Header{Name: "./dir/a"}, tar.Header{Name: "dir/", Typeflag: tar.TypeDir}, tar.Header{Name: "b"}, tar.Header{Name: "./b"},
		linkEntry(tar.TypeSymlink, "soft", "dir/a"), linkEntry(tar.TypeLink, "hard", "./dir/a"),
		linkEntry(tar.TypeSymlink, "up", "../outside"), linkEntry(tar.TypeSymlink, "root", "/outside"), linkEntry(tar.TypeLink, "stray", "../outside"),
		tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}, tar.Header{Name: "large", Size: limit.FileBytes + 1},
		tar.Header{Name: deep + "a"}, tar.Header{Name: deep + "d/a"}, tar.Header{Name: "last"},
	)
	testenv.Check(t, err)
	for name, want := range (files{"soft": "./dir/a", "hard": "./dir/a", "b": "./b", deep + "a": deep + "a", "last": "last"}) {
		wantFile(t, s, name, want)
	}
	for name, want := range (files{
		"up": "leads outside", "root": "leads outside", "stray": "not a file of the artifact",
		"pipe": "not a regular file", "large": "larger than the limit", deep + "d/a": "nest past the limit",
	}) {
		_, err := s.ReadFile(name)
		testenv.Fails(t, err, want)
		if errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s passes for absent", name)
		}
	}
}

func TestAnArchiveThatLeadsOutOrIsPastALimitIsRefusedWhole(t *testing.T) {
	for want, entries := range map[string][]tar.Header{
		`"a/../../b" leads outside`: {{Name: "a/../../b"}},
		`"/b" leads outside`:        {{Name: "/b"}},
		`"link" is in it both`:      {linkEntry(tar.TypeSymlink, "link", ".."), {Name: "link/a"}},
		`"dir" is in it both`:       {{Name: "dir/a"}, {Name: "dir"}},
		"longer than 4096 bytes":    {{Name: strings.Repeat("a", 5000)}},
		"unpacks to more than":      {{Name: "a", Size: 2 * limit.FetchBytes}},
		"not a whole tar+gzip":      {{Name: "a", Size: limit.FetchBytes}},
	} {
		_, err := unpacked(t, entries...)
		testenv.Fails(t, err, want)
		if outage.Is(err) {
			t.Errorf("%v passes for an outage", err)
		}
	}
}

func TestTheFoldersThatAnArchiveImpliesCountAsFiles(t *testing.T) {
	var entries []tar.Header
	for i := range limit.SourceFiles/50 + 1 {
		entries = append(entries, tar.Header{Name: strconv.Itoa(i) + strings.Repeat("/d", 49)})
	}
	_, err := unpacked(t, entries...)
	testenv.Fails(t, err, "past the limit of 500000 files")
}

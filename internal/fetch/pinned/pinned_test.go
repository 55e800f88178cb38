package pinned

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func put(s Store, key, content string) error {
	return s.Put(key, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

func get(s Store, key string) string {
	var content strings.Builder
	_ = s.Get(key, func(r io.Reader) error {
		_, err := io.Copy(&content, r)
		return err
	})
	return content.String()
}

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	s, content := Store{Dir: t.TempDir(), Bytes: 1000}, strings.Repeat("x", 200)
	remains := filepath.Join(s.Dir, partial+"1")
	testenv.Check(t, os.WriteFile(remains, nil, 0o600))
	testenv.Check(t, os.Chtimes(remains, time.Time{}, time.Unix(1, 0)))
	for i, key := range []string{"a", "b", "c", "d"} {
		testenv.Check(t, put(s, key, content))
		testenv.Check(t, os.Chtimes(s.file(key), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	s.Touch("a")
	testenv.Check(t, put(s, "e", content))
	for key, want := range map[string]string{"a": content, "b": "", "c": content, "d": content, "e": content} {
		if get(s, key) != want {
			t.Errorf("%s has %d bytes, want %d", key, len(get(s, key)), len(want))
		}
	}
	if entries, _ := os.ReadDir(s.Dir); len(entries) != 4 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAWriteThatFailsLeavesTheEarlierCopy(t *testing.T) {
	s := Store{Dir: t.TempDir(), Bytes: 1000}
	testenv.Check(t, put(s, "a", "earlier"))
	if err := put(s, "a", strings.Repeat("x", 251)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a copy past the bound gives %v", err)
	}
	if entries, _ := os.ReadDir(s.Dir); get(s, "a") != "earlier" || len(entries) != 1 {
		t.Errorf("the copy is %q, and the folder holds %v", get(s, "a"), entries)
	}
}

func TestACopyCountsOnlyUnderItsOwnNameAndScope(t *testing.T) {
	ours := Store{Dir: t.TempDir(), Scope: "ours", Bytes: 1000}
	theirs := Store{Dir: ours.Dir, Scope: "theirs", Bytes: 1000}
	testenv.Check(t, put(ours, "a", "private"))
	if get(theirs, "a") != "" {
		t.Error("another scope finds it")
	}
	testenv.Check(t, os.Rename(ours.file("a"), theirs.file("a")))
	if get(theirs, "a") != "" || theirs.Touch("a") {
		t.Error("a file under another name is read, or kept")
	}
}

package statedir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func lock(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Lock(t.Context(), path)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, d.Close()) })
	return d
}

func read(d *Dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(d.Path, name))
	return string(content)
}

func TestADeletedDirectoryComesBackLockedAndWithItsNewestToken(t *testing.T) {
	d := lock(t, filepath.Join(t.TempDir(), "state"))
	for _, token := range []string{"first", "rotated"} {
		testenv.Check(t, os.WriteFile(filepath.Join(d.Path, "trimtab.token"), []byte(token), 0o600))
		testenv.Check(t, d.Restore())
	}
	testenv.Check(t, os.RemoveAll(d.Path))
	testenv.Check(t, d.Restore())
	if read(d, idFile) != d.ID || read(d, "trimtab.token") != "rotated" {
		t.Errorf("the ID is %q, and the token %q", read(d, idFile), read(d, "trimtab.token"))
	}
	if taken, err := flock.New(filepath.Join(d.Path, lockFile)).TryLock(); taken || err != nil {
		t.Errorf("another daemon could take it: %t, %v", taken, err)
	}
}

func TestADaemonThatCameInBetweenKeepsTheDirectoryAndItsOwnID(t *testing.T) {
	first := lock(t, filepath.Join(t.TempDir(), "state"))
	testenv.Check(t, os.RemoveAll(first.Path))
	second := lock(t, first.Path)
	testenv.Fails(t, first.Restore(), "another daemon")
	if read(first, idFile) != second.ID || first.ID == second.ID {
		t.Error("the two share an ID")
	}
	testenv.Check(t, second.Close())
	testenv.Check(t, first.Restore())
	if read(first, idFile) != first.ID {
		t.Error("the first did not take it back")
	}
}

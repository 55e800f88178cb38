package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// watching holds the last thing that Watch reported.
type watching struct {
	t        *testing.T
	mu       sync.Mutex
	snapshot *Snapshot
	err      error
}

func watch(t *testing.T, s Source) *watching {
	w := &watching{t: t}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		s.Watch(ctx, func(snapshot *Snapshot, err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.snapshot, w.err = snapshot, err
		})
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return w
}

func (w *watching) until(what string, condition func(*Snapshot, error) bool) {
	w.t.Helper()
	testenv.Eventually(w.t, what, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return condition(w.snapshot, w.err)
	})
}

func (w *watching) untilFile(name, want string) (found *Snapshot) {
	w.t.Helper()
	w.until(name+" holds "+want, func(s *Snapshot, _ error) bool {
		found = s
		if s == nil {
			return false
		}
		content, _ := s.ReadFile(name)
		return string(content) == want
	})
	return found
}

func watchDirectory(t *testing.T, dir string, interval, quiet time.Duration) *watching {
	s := open(t, dir, Options{Interval: interval})
	s.(*directory).quiet = quiet
	return watch(t, s)
}

func TestEventsAloneFindSavesAndNewFolders(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, files{"a": "1"})
	w := watchDirectory(t, dir, time.Hour, time.Hour)
	w.untilFile("a", "1")
	for _, content := range []string{"1", "2"} {
		gittest.WriteFiles(t, dir, files{"new/deep/b": content})
		w.untilFile("new/deep/b", content)
	}
	testenv.Check(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, "moved")))
	w.untilFile("moved/deep/b", "2")
	gittest.WriteFiles(t, dir, files{"moved/deep/b": "3"})
	if w.untilFile("moved/deep/b", "3").Settled() {
		t.Error("the snapshot settled without a quiet spell")
	}
}

func TestThePollFindsWhatSendsNoEvent(t *testing.T) {
	// Swapping a link above the directory touches nothing that is watched.
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, files{"one/a": "1", "two/a": "2"})
	link := filepath.Join(dir, "current")
	testenv.Check(t, os.Symlink("one", link))
	w := watchDirectory(t, link, 20*time.Millisecond, time.Hour)
	w.untilFile("a", "1")
	testenv.Check(t, errors.Join(os.Symlink("two", link+".new"), os.Rename(link+".new", link)))
	w.untilFile("a", "2")
}

func TestAMissingDirectoryIsAnErrorUntilItReturns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "deploy")
	w := watchDirectory(t, dir, time.Hour, time.Millisecond)
	w.until("it is missed", func(_ *Snapshot, err error) bool { return err != nil })
	gittest.WriteFiles(t, dir, files{"a": "1"})
	w.untilFile("a", "1")
	w.until("it settles", func(s *Snapshot, _ error) bool { return s.Settled() })
}

func TestNothingSettlesWhileGitHoldsItsLock(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, files{"deploy/a": "1", ".git/index.lock": ""})
	s := open(t, filepath.Join(dir, "deploy"), Options{})
	if take(t, s).Settled() {
		t.Error("settled under the lock")
	}
	gittest.WriteFiles(t, dir, files{".git/index.lock": gittest.Remove})
	if !take(t, s).Settled() {
		t.Error("not settled after the lock went")
	}
}

func TestASnapshotNeverShowsLaterContent(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, files{"a": "1", "b": "1"})
	s := open(t, dir, Options{})
	before := take(t, s)
	gittest.WriteFiles(t, dir, files{"a": "2"})
	if _, err := before.ReadFile("a"); !errors.Is(err, ErrStale) {
		t.Errorf("error %v, want ErrStale", err)
	}
	after := take(t, s)
	for name, same := range map[string]bool{"a": false, "b": true, ".": true} {
		if got := before.Digest(name) == after.Digest(name); got != same {
			t.Errorf("digest of %s stayed the same: %v, want %v", name, got, same)
		}
	}
}

func TestADirectoryIsNotReadWhereSignaturesAreAskedFor(t *testing.T) {
	_, err := Open(t.TempDir(), Options{KeyFiles: []string{"signers"}})
	if err == nil || !strings.Contains(err.Error(), "no signatures to check") {
		t.Errorf("got %v, want a refusal", err)
	}
}

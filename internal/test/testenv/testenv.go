// Package testenv holds the conventions that every test package shares: how
// to wait, how to assert on text, and when a suite may be skipped.
package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/sandbox/tools"
)

// Need skips the test if err says that something cannot be had. In CI it fails
// the test instead.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("CI needs %s: %v", what, err)
	default:
		t.Skipf("skipped for want of %s: %v", what, err)
	}
}

// Runs says that a test runs another program, and so is left out with -short.
func Runs(t testing.TB, program string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("it runs %s", program)
	}
}

// Tool returns the path of an outside program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	Runs(t, name)
	path, err := tools.Pinned(t.Context(), name)
	Need(t, name, err)
	return path
}

// Corpus returns a path in the folder of third-party manifests.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("TRIMTAB_CORPUS")
	if dir == "" {
		Need(t, "the corpus of real manifests", errors.New("TRIMTAB_CORPUS is not set"))
	}
	return filepath.Join(dir, name)
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text holds every one of wanted.
func Contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// Lacks fails the test if text holds any of unwanted.
func Lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if strings.Contains(text, u) {
			t.Errorf("%q should not be in:\n%s", u, text)
		}
	}
}

// Fails ends the test if err is nil, and fails it unless err mentions every one of wanted.
func Fails(t testing.TB, err error, wanted ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that mentions %q", wanted)
	}
	Contains(t, err.Error(), wanted...)
}

// Eventually waits for a condition. The deadline only keeps a failing test
// from hanging: it is no claim about speed.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	if patience, err := time.ParseDuration(os.Getenv("TRIMTAB_TEST_PATIENCE")); err == nil {
		deadline = time.Now().Add(patience)
	}
	pauses := await.Backoff(10*time.Millisecond, 250*time.Millisecond)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pauses.Step())
	}
}

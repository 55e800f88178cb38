package realnode

import (
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestWhatIsMissingIsNamedWithItsPackage(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"runc", "busybox"} {
		testenv.Check(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"), 0o755))
	}
	var there []need
	for _, n := range needs {
		there = append(there, need{n.name, n.debianPackage, []string{folder}})
	}
	_, err := findPrograms(there)
	testenv.Fails(t, err, "needs containerd, containerd-shim-runc-v2, ctr, bridge, host-local, loopback, a statically linked busybox",
		"apt-get install containerd containernetworking-plugins busybox-static")
}

func TestAProgramThatOnlyItsOwnerMayRunIsRefused(t *testing.T) {
	program := filepath.Join(t.TempDir(), "kubelet")
	testenv.Check(t, os.WriteFile(program, nil, 0o700))
	testenv.Fails(t, checkModes(map[string]string{"kubelet": program}), "chmod o+rx "+program)
}

func TestTheNodesIDsAreTheFirstSubordinateRangeThatIsLargeEnough(t *testing.T) {
	file := filepath.Join(t.TempDir(), "subuid")
	testenv.Check(t, os.WriteFile(file, []byte("# comment\ndev:50000:10\ndev:100000:65536\n1001:200000:70000\nsmall:300000:1000"), 0o644))
	for account, want := range map[user.User]int{
		{Uid: "1000", Username: "dev"}: 100000,
		{Uid: "1001", Username: "ops"}: 200000,
		{Uid: "0", Username: "root"}:   rootsFirstID,
	} {
		if got, err := firstIDIn(file, account); got != want || err != nil {
			t.Errorf("%s gets %d, %v; want %d", account.Username, got, err, want)
		}
	}
	for _, file := range []string{file, file + ".absent"} {
		_, err := firstIDIn(file, user.User{Uid: "1002", Username: "small"})
		testenv.Fails(t, err, file, "usermod --add-subuids")
	}
}

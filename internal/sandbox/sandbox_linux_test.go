package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox/tools"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestASandboxListensOnLoopbackOnlyAndLeavesNoProcess(t *testing.T) {
	testenv.Runs(t, "kube-apiserver")
	_, err := tools.Find(t.Context(), "kube-apiserver")
	testenv.Need(t, "kube-apiserver", err)
	s, err := Start(t.Context(), Options{Dir: t.TempDir()})
	testenv.Check(t, err)
	closeOnce := sync.OnceFunc(s.Close)
	t.Cleanup(closeOnce)

	self := strconv.Itoa(os.Getpid())
	children := descendants(t, self)
	if len(children) < 2 {
		t.Fatalf("the child processes are %v; want the API server and the controllers", children)
	}
	var ports []int
	for _, address := range listeners(t, append([]string{self}, children...)) {
		ports = append(ports, address.Port)
		if !address.IP.IsLoopback() {
			t.Errorf("the sandbox listens on %s", address)
		}
	}
	for name, port := range map[string]int{"the API server": s.port, "etcd": s.etcd.Clients[0].Addr().(*net.TCPAddr).Port} {
		if !slices.Contains(ports, port) {
			t.Errorf("the port of %s, %d, is not among those found: %v", name, port, ports)
		}
	}

	closeOnce()
	// One that lost its parent is no descendant any more, so each is also looked up.
	for _, pid := range append(children, descendants(t, self)...) {
		if _, err := os.Stat("/proc/" + pid); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the process %s is left after Close", pid)
		}
	}
	if left := listeners(t, []string{self}); len(left) > 0 {
		t.Errorf("it still listens on %v after Close", left)
	}
}

func descendants(t *testing.T, parent string) (pids []string) {
	files, err := filepath.Glob("/proc/[0-9]*/status")
	testenv.Check(t, err)
	for _, file := range files {
		// A process may end while the list is read.
		if status, err := os.ReadFile(file); err == nil && strings.Contains(string(status), "\nPPid:\t"+parent+"\n") {
			pid := filepath.Base(filepath.Dir(file))
			pids = append(append(pids, pid), descendants(t, pid)...)
		}
	}
	return pids
}

// listeners returns where the processes accept TCP connections or UDP datagrams.
func listeners(t *testing.T, pids []string) (addresses []*net.TCPAddr) {
	open := map[string]bool{}
	for _, pid := range pids {
		descriptors, err := filepath.Glob("/proc/" + pid + "/fd/*")
		testenv.Check(t, err)
		for _, descriptor := range descriptors {
			if target, err := os.Readlink(descriptor); err == nil {
				open[target] = true
			}
		}
	}
	const listening, unconnected = "0A", "07"
	for table, state := range map[string]string{"tcp": listening, "tcp6": listening, "udp": unconnected, "udp6": unconnected} {
		content, err := os.ReadFile("/proc/net/" + table)
		if errors.Is(err, fs.ErrNotExist) {
			continue // IPv6 is off
		}
		testenv.Check(t, err)
		for line := range strings.Lines(string(content)) {
			if columns := strings.Fields(line); len(columns) > 9 && columns[3] == state && open[fmt.Sprintf("socket:[%s]", columns[9])] {
				addresses = append(addresses, parseAddress(t, columns[1]))
			}
		}
	}
	return addresses
}

// parseAddress reads the kernel's notation: hexadecimal words in the machine's byte order, and a port.
func parseAddress(t *testing.T, text string) *net.TCPAddr {
	host, portText, _ := strings.Cut(text, ":")
	ip, err := hex.DecodeString(host)
	testenv.Check(t, err)
	for word := range slices.Chunk(ip, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	port, err := strconv.ParseUint(portText, 16, 16)
	testenv.Check(t, err)
	return &net.TCPAddr{IP: ip, Port: int(port)}
}

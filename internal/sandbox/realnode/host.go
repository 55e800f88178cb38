package realnode

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/sandbox/tools"
)

const allowNamespaces = "a real node needs user namespaces: the sysctl user.max_user_namespaces must be above 0, " +
	"and, where they exist, kernel.unprivileged_userns_clone must be 1 and kernel.apparmor_restrict_unprivileged_userns 0"

// need is a program that comes from the system's packages.
type need struct {
	name, debianPackage string
	// folders are searched in place of PATH.
	folders []string
}

var pluginFolders = []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"}

var needs = []need{
	{"containerd", "containerd", nil},
	{"containerd-shim-runc-v2", "containerd", nil},
	{"ctr", "containerd", nil},
	{"runc", "runc", nil},
	{"bridge", "containernetworking-plugins", pluginFolders},
	{"host-local", "containernetworking-plugins", pluginFolders},
	{"loopback", "containernetworking-plugins", pluginFolders},
	{"busybox", "busybox-static", nil},
}

// host is what the machine has for a node.
type host struct {
	// programs are paths by name.
	programs map[string]string
	ids      idMap
}

// Check says what the machine lacks for a node, and how to get it.
func Check(ctx context.Context) error {
	_, err := inspect(ctx)
	return err
}

func inspect(ctx context.Context) (h host, err error) {
	if runtime.GOOS != "linux" {
		return h, fmt.Errorf("a real node needs Linux, and this is %s; run it in a virtual machine, or use the simulated node", runtime.GOOS)
	}
	var programsErr, idsErr error
	h.programs, programsErr = findPrograms(needs)
	h.ids, idsErr = findIDs()
	if err := errors.Join(programsErr, idsErr, tryNamespaces()); err != nil {
		return h, err
	}
	h.programs["kubelet"], err = tools.Find(ctx, "kubelet")
	if err != nil {
		return h, err
	}
	return h, checkModes(h.programs)
}

// tryNamespaces starts a first process with nothing to do.
func tryNamespaces() error {
	cmd := &exec.Cmd{Path: self, Args: []string{firstProcess}, Env: []string{}, SysProcAttr: namespaces()}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("making namespaces: %s; %s", strings.TrimSpace(fmt.Sprintf("%v %s", err, out)), allowNamespaces)
	}
	return nil
}

func findPrograms(needs []need) (map[string]string, error) {
	found := map[string]string{}
	var names, packages []string
	for _, n := range needs {
		path := n.find()
		switch {
		case path == "":
			names = append(names, n.name)
		case n.name == "busybox" && !isStatic(path):
			names = append(names, "a statically linked busybox")
		default:
			found[n.name] = path
			continue
		}
		packages = append(packages, n.debianPackage)
	}
	if len(names) > 0 {
		return nil, fmt.Errorf("a real node needs %s; on Debian and Ubuntu, run: apt-get install %s",
			strings.Join(names, ", "), strings.Join(slices.Compact(packages), " "))
	}
	return found, nil
}

// find returns "" for a program that is not there. An ordinary user's PATH may lack the folders of sbin.
func (n need) find() string {
	folders := n.folders
	if folders == nil {
		folders = append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/sbin", "/usr/sbin")
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, n.name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

func isStatic(path string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	return !slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// checkModes refuses a program that only its owner may run.
func checkModes(programs map[string]string) error {
	own, err := os.Executable()
	if err != nil {
		return err
	}
	for _, path := range append(slices.Sorted(maps.Values(programs)), own) {
		if info, err := os.Stat(path); err == nil && info.Mode()&0o005 != 0o005 {
			return fmt.Errorf("a real node has ids of its own, which may not run %[1]s; run: chmod o+rx %[1]s", path)
		}
	}
	return nil
}

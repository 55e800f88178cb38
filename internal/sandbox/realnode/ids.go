package realnode

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

const (
	// idCount is how many users and groups the node has.
	idCount = 65536
	// rootsFirstID is for a root that has no subordinate ids. It lies above
	// the ranges that useradd and systemd hand out.
	rootsFirstID = 0x70000000
)

// idMap has the machine's ids for the node's user and group 0. The caller's own are
// left out, so that the node can touch neither the caller's files nor root's settings.
type idMap struct {
	firstUser, firstGroup int
}

func findIDs() (idMap, error) {
	account := user.User{Uid: strconv.Itoa(os.Getuid())}
	if known, err := user.LookupId(account.Uid); err == nil {
		account = *known
	}
	firstUser, err := firstIDIn("/etc/subuid", account)
	if err != nil {
		return idMap{}, err
	}
	firstGroup, err := firstIDIn("/etc/subgid", account)
	if err != nil {
		return idMap{}, err
	}
	for _, program := range []string{"newuidmap", "newgidmap"} {
		if _, err := exec.LookPath(program); err != nil && os.Getuid() != 0 {
			return idMap{}, fmt.Errorf("a real node needs %s; on Debian and Ubuntu, run: apt-get install uidmap", program)
		}
	}
	return idMap{firstUser, firstGroup}, nil
}

// firstIDIn returns the start of an account's first range of subordinate ids that is large enough.
func firstIDIn(file string, account user.User) (int, error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for line := range strings.Lines(string(content)) {
		owner, ids, _ := strings.Cut(line, ":")
		var first, count int
		_, err := fmt.Sscanf(ids, "%d:%d", &first, &count)
		if err == nil && (owner == account.Username || owner == account.Uid) && first > 0 && count >= idCount {
			return first, nil
		}
	}
	if account.Uid == "0" {
		return rootsFirstID, nil
	}
	return 0, fmt.Errorf("a real node needs %d subordinate ids, and %s has no such range for you; as root, with a range that is free, run: "+
		"usermod --add-subuids 100000-165535 --add-subgids 100000-165535 %s", idCount, file, cmp.Or(account.Username, "USER"))
}

// apply gives a new user namespace its ids.
func (m idMap) apply(pid int) error {
	if err := mapIDs(pid, "uid", m.firstUser); err != nil {
		return fmt.Errorf("giving the node the users from %d on, which /etc/subuid can change: %w", m.firstUser, err)
	}
	if err := mapIDs(pid, "gid", m.firstGroup); err != nil {
		return fmt.Errorf("giving the node the groups from %d on, which /etc/subgid can change: %w", m.firstGroup, err)
	}
	return nil
}

func mapIDs(pid int, kind string, first int) error {
	mapping := fmt.Sprintf("0 %d %d", first, idCount)
	if os.Getuid() == 0 {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s_map", pid, kind), []byte(mapping), 0)
	}
	return run(exec.Command("new"+kind+"map", append([]string{strconv.Itoa(pid)}, strings.Fields(mapping)...)...))
}

// run puts what a program has printed into its error.
func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}

package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
)

const auditLog = "audit.log"

// Logging on receipt puts a request in the file before its effect can be seen.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- {level: None, users: [` + adminUser + `, "system:apiserver"]}
- {level: Metadata}
`

// Request is one request as the API server's audit log has it.
type Request struct {
	Verb   string `json:"verb"`
	URI    string `json:"requestURI"`
	Object struct {
		Resource  string `json:"resource"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"objectRef"`
	User struct {
		Name string `json:"username"`
	} `json:"user"`
}

// Writes reports whether the request could have changed anything.
func (r Request) Writes() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && !strings.Contains(r.URI, "dryRun=")
}

func (r Request) String() string { return r.Verb + " " + r.URI }

// Requests returns every request that user has made, oldest first. It needs
// Options.Audit.
func (s *Sandbox) Requests(user string) ([]Request, error) {
	return s.audit.requestsOf(user, s.path(auditLog))
}

// audit has as much of the log as has been read. The log grows to many megabytes, and is asked for often.
type audit struct {
	mu     sync.Mutex
	read   int64
	byUser map[string]*userLog
}

// userLog has the requests of one user, of which the later ones are decoded only if they are asked for.
type userLog struct {
	requests []Request
	lines    [][]byte
}

func (a *audit) requestsOf(user, path string) ([]Request, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.catchUp(path); err != nil {
		return nil, err
	}
	log := a.logOf(user)
	for ; len(log.lines) > 0; log.lines = log.lines[1:] {
		var r Request
		if err := json.Unmarshal(log.lines[0], &r); err != nil {
			return nil, err
		}
		log.requests = append(log.requests, r)
	}
	return slices.Clone(log.requests), nil
}

func (a *audit) catchUp(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	added, err := io.ReadAll(io.NewSectionReader(file, a.read, math.MaxInt64-a.read))
	for line := range bytes.Lines(added) {
		// The last line may be half written.
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		a.read += int64(len(line))
		_, rest, _ := bytes.Cut(line, []byte(`"user":{"username":"`))
		user, _, _ := bytes.Cut(rest, []byte(`"`))
		log := a.logOf(string(user))
		log.lines = append(log.lines, line)
	}
	return err
}

func (a *audit) logOf(user string) *userLog {
	if a.byUser == nil {
		a.byUser = map[string]*userLog{}
	}
	if a.byUser[user] == nil {
		a.byUser[user] = &userLog{}
	}
	return a.byUser[user]
}

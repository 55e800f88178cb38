package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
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
	log, err := os.ReadFile(s.path(auditLog))
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		// The last line may be half written.
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(user)) {
			continue
		}
		var r Request
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, err
		}
		if r.User.Name == user {
			requests = append(requests, r)
		}
	}
	return requests, nil
}

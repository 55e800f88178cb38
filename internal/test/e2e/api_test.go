package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/internal/web/api"
)

// caller calls the API, and holds each reply to the OpenAPI document.
type caller struct {
	*env
	url, token string
	// called holds the paths that have had a success.
	called map[string]bool
}

var poolPath, appPath = regexp.MustCompile(`/pools/[^/]+/`), regexp.MustCompile(`/apps/[^/]+/[^/]+`)

func (c caller) call(status int, path, body string) string {
	c.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, c.url+c.expand(path), strings.NewReader(c.expand(body)))
	c.check(err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	c.check(err)
	if response.StatusCode != status {
		c.Fatalf("%s %s: %s, want %d: %s", method, path, response.Status, status, reply)
	}
	path = appPath.ReplaceAllString(poolPath.ReplaceAllString(request.URL.Path, "/pools/{pool}/"), "/apps/{source}/{app}")
	c.conforms(path, strings.ToLower(method), status, reply)
	c.called[path] = c.called[path] || status == http.StatusOK
	return string(reply)
}

// document is what the tests read of the OpenAPI document.
type document struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct {
				Schema struct {
					Ref string `json:"$ref"`
				}
			}
		}
	}
}

func (c caller) document() (d document) {
	c.check(json.Unmarshal([]byte(api.OpenAPI), &d))
	return d
}

func (c caller) conforms(path, method string, status int, reply []byte) {
	c.Helper()
	responses := c.document().Paths[path][method].Responses
	ref := cmp.Or(responses[fmt.Sprint(status)].Content["application/json"].Schema.Ref, responses["default"].Content["application/json"].Schema.Ref)
	whole, err := jsonschema.UnmarshalJSON(strings.NewReader(api.OpenAPI))
	c.check(err)
	compiler := jsonschema.NewCompiler()
	c.check(compiler.AddResource("openapi.json", whole))
	schema, err := compiler.Compile("openapi.json" + cmp.Or(ref, "#/undocumented"))
	c.check(err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(reply))
	c.check(err)
	c.check(schema.Validate(value))
}

// events returns what gathers the stream until the test ends.
func (c caller) events() *process {
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, c.url+"/v1/events", nil)
	c.check(err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	gathered := &process{}
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			_, _ = io.Copy(gathered, response.Body)
		}
	}()
	c.logs(gathered, "event: app\ndata: {\"name\":\"db\"")
	c.called["/v1/events"] = true
	return gathered
}

func (c caller) steersAnApp(events *process) {
	const db = "/v1/apps/src/db"
	c.call(http.StatusNotFound, "/v1/apps/src/typo", "")
	c.contains(c.call(http.StatusConflict, db+"/rollback", "{}"), "no earlier healthy revision")
	c.call(http.StatusOK, db+"/suspend", `{"reason": "a look"}`)
	c.logs(events, "suspended by the API: a look")
	c.contains(c.call(http.StatusConflict, db+"/sync", "{}"), "resume it first")
	c.call(http.StatusOK, db+"/resume", "{}")
	c.call(http.StatusOK, db+"/sync", "{}")

	c.write(files{"db/a.yaml": docs(configMap("a", "two"), stay)})
	c.logs(events, `"held":[{"kind":"PersistentVolumeClaim"`)
	var status api.Status
	c.check(json.Unmarshal([]byte(c.call(http.StatusOK, db, "")), &status))
	c.call(http.StatusConflict, db+"/approve", `{"heldToken": "of other deletions"}`)
	c.exist("PersistentVolumeClaim/data")
	c.call(http.StatusOK, db+"/approve", `{"heldToken": "`+status.Apps[0].HeldToken+`"}`)
	c.vanishes("PersistentVolumeClaim/data")
	c.call(http.StatusOK, db+"/rollback", "{}")
	c.becomes("ConfigMap/a", ".data.k", "one")
}

func TestTheAPINeedsATokenAndAnswersAsItsDocumentSays(t *testing.T) {
	e := setUp(t)
	content := workspaces("minIdle: 1, max: 1", workspace("web:1"))
	content["trimtab.yaml"], content["db/a.yaml"] = docs(content["trimtab.yaml"], app("db", "")), docs(configMap("a", "one"), stay, claim("data", ""))
	e.write(content)
	e.place(files{"read": "the-read-token"})
	const server = "server: {address: '127.0.0.1:0', readTokenFile: read}\nstateDir: ../state"
	e.configure(directory(""), server)
	daemon := e.daemon()
	nobody := caller{e, e.address(daemon, "server"), "", map[string]bool{}}
	token, err := os.ReadFile(filepath.Join(e.home, "state", "trimtab.token"))
	e.check(err)
	reader, writer, guesser := nobody, nobody, nobody
	reader.token, writer.token, guesser.token = "the-read-token", strings.TrimSpace(string(token)), "a-guess"
	e.pooled("1 ready")
	e.reaches("db", "Synced", "Healthy")
	for path, methods := range nobody.document().Paths {
		path, body, reads := strings.NewReplacer("{pool}", "workspace", "{source}/{app}", "src/db").Replace(path), "", http.StatusOK
		if _, writes := methods["post"]; writes {
			body, reads = "{}", http.StatusForbidden
		}
		nobody.call(http.StatusUnauthorized, path, body)
		guesser.call(http.StatusUnauthorized, path, body)
		if path != "/v1/events" {
			reader.call(reads, path, body)
		}
	}
	events := reader.events()
	writer.steersAnApp(events)

	const web = `{"name": "web", "image": "web:1", "port": 80, "wait": true, "ttl": "1h", "cluster": "default"}`
	e.contains(writer.call(http.StatusForbidden, "/v1/deploy", web), "adhoc.serviceAccount")
	e.kubectl("", "create", "rolebinding", "deployer", "--clusterrole=admin", "--serviceaccount=$NS:deployer")
	e.configure(directory(""), server, "adhoc: {serviceAccount: $NS/deployer}")
	e.logs(daemon, "reloaded the Configuration")
	e.contains(writer.call(http.StatusOK, "/v1/deploy", web), `"url":"http://web.$NS.svc:80"`, `"owner":"api"`, `"health":"Healthy"`)
	e.logs(events, "event: app\ndata: {\"name\":\"web\"") // only an App that it has told of is reported as removed
	outside, _ := json.Marshal(configMap("a, namespace: $NS-state", ""))
	e.contains(writer.call(http.StatusUnprocessableEntity, "/v1/deploy", `{"name": "out", "manifests": `+string(outside)+`}`), "deployer", `"register":{"outcome":"skipped"`)
	writer.call(http.StatusConflict, "/v1/deploy", `{"name": "web", "image": "web:2", "port": 80, "owner": "other"}`)
	e.contains(reader.call(http.StatusOK, "/v1/discover?owner=api&namespace=$NS", ""), `"services":[{"kind":"Service"`)
	e.contains(writer.call(http.StatusOK, "/v1/teardown", `{"prefix": "we", "dryRun": true}`), `"action":"pruned"`, `"gone":false`)
	e.exist("Deployment.apps/web")
	e.contains(writer.call(http.StatusOK, "/v1/teardown", `{"prefix": "we"}`), `"gone":true`)
	e.absent("Deployment.apps/web")
	e.logs(events, "event: removed\ndata: {\"name\":\"web\"")
	e.contains(writer.call(http.StatusOK, "/v1/teardown", `{"names": ["web"]}`), `"apps":[]`)
	e.contains(writer.call(http.StatusConflict, "/v1/teardown", `{"prefix": "workspace"}`), "lower its minIdle")
	e.contains(writer.call(http.StatusBadRequest, "/v1/teardown", `{"prefix": "workspace", "owner": ""}`), "an empty filter")

	e.contains(writer.call(http.StatusOK, "/v1/pools/workspace/claim", `{"user": "one"}`), `"url":"http://web.workspace-`)
	e.contains(writer.call(http.StatusConflict, "/v1/pools/workspace/claim", `{"user": "two"}`), "is full")
	writer.call(http.StatusNotFound, "/v1/pools/typo/claim", `{"user": "two"}`)
	e.contains(reader.call(http.StatusOK, "/v1/pools", ""), `"state":"claimed","user":"one"`)
	writer.call(http.StatusOK, "/v1/pools/workspace/release", `{"user": "one"}`)
	for path := range nobody.document().Paths {
		if !nobody.called[path] {
			t.Errorf("%s is documented, but was not seen to work", path)
		}
	}
	testenv.Lacks(t, daemon.log(), reader.token, writer.token)
}

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
)

// mirroredChart is one that stands in for a public chart.
type mirroredChart struct{ name, version, template string }

// mirrorCharts serves charts both as a repository and as a registry, under any path, and
// returns the server's host. For dozens of charts, it is much quicker than helm would be.
func (e *env) mirrorCharts(charts []mirroredChart) string {
	e.Helper()
	answers, index, tags := map[string][]byte{}, map[string][]any{}, map[string][]string{}
	blob := func(chart, mediaType string, content []byte) map[string]any {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		answers[chart+"/blobs/"+digest] = content
		return map[string]any{"mediaType": mediaType, "digest": digest, "size": len(content)}
	}
	for _, c := range charts {
		file, archive := c.name+"-"+c.version+".tgz", e.packChart(c)
		answers[file] = archive
		about := map[string]any{"apiVersion": "v2", "name": c.name, "version": c.version, "urls": []string{file}}
		index[c.name] = append(index[c.name], about)
		tags[c.name] = append(tags[c.name], c.version)
		manifest := e.inJSON(map[string]any{
			"schemaVersion": 2, "mediaType": ociManifest, "config": blob(c.name, "application/vnd.cncf.helm.config.v1+json", e.inJSON(about)),
			"layers": []any{blob(c.name, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)},
		})
		answers[c.name+"/manifests/"+c.version] = manifest
		answers[fmt.Sprintf("%s/manifests/sha256:%x", c.name, sha256.Sum256(manifest))] = manifest
		answers[c.name+"/tags/list"] = e.inJSON(map[string]any{"tags": tags[c.name]})
	}
	answers["index.yaml"] = e.inJSON(map[string]any{"apiVersion": "v1", "entries": index})
	server := httptest.NewServer(answerByEnding(answers))
	e.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

const ociManifest = "application/vnd.oci.image.manifest.v1+json"

// answerByEnding goes by the last step of a path, and in a registry by the last three.
func answerByEnding(answers map[string][]byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key := path.Base(r.URL.Path)
		if steps := strings.Split(r.URL.Path, "/"); steps[1] == "v2" {
			key = path.Join(steps[max(0, len(steps)-3):]...)
		}
		content, found := answers[key]
		if !found && key != "v2" {
			http.NotFound(w, r)
			return
		}
		if strings.Contains(key, "/manifests/") {
			w.Header().Set("Content-Type", ociManifest)
			w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content)
	}
}

func (e *env) inJSON(value any) []byte {
	e.Helper()
	content, err := json.Marshal(value)
	e.check(err)
	return content
}

func (e *env) packChart(c mirroredChart) []byte {
	e.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, content := range rendertest.Chart(c.name, "version: "+c.version, files{"templates/all.yaml": c.template}) {
		e.check(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		e.check(err)
	}
	e.check(archive.Close())
	e.check(zipped.Close())
	return packed.Bytes()
}

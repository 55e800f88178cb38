package kustomize

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// workerName, as a process's only argument zero, makes it a worker.
const workerName = "trimtab-render-worker"

// Taking over in init lets any program that renders be its own worker.
func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		work()
		os.Exit(0)
	}
}

func work() {
	http.DefaultTransport = refusal{}
	debug.SetGCPercent(200)
	parent := &parentFiles{in: gob.NewDecoder(os.Stdin), out: gob.NewEncoder(os.Stdout)}
	os.Stdout = os.Stderr
	for {
		var j job
		if parent.in.Decode(&j) != nil {
			return
		}
		stop := guardMemory(j.Memory)
		result := message{Done: true}
		var err error
		if result.Objects, err = build(parent, j.Dir); err != nil {
			result.Err = err.Error()
		}
		stop()
		if parent.out.Encode(result) != nil {
			return
		}
	}
}

func build(files filesys.FileSystem, dir string) ([][]byte, error) {
	// A kustomization's own schema is global, and would leak into the next build.
	defer func(version string) {
		if openapi.GetSchemaVersion() != version {
			openapi.ResetOpenAPI()
		}
	}(openapi.GetSchemaVersion())

	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, path.Join(mountPoint, dir))
	if err != nil {
		return nil, err
	}
	var objects [][]byte
	for _, resource := range resources.Resources() {
		object, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// guardMemory ends the process if it grows past limit before stop is called.
func guardMemory(limit int64) (stop func()) {
	debug.SetMemoryLimit(limit / 4 * 3) // collect garbage before giving up
	done := make(chan struct{})
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
			if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
				os.Exit(exitMemory)
			}
		}
	}()
	return func() { close(done) }
}

type refusal struct{}

func (refusal) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("remote files are not fetched; copy it into the source")
}

// parentFiles is the file system of a build. A build with no plug-ins and no
// remote bases calls only these methods; any other ends the worker.
type parentFiles struct {
	filesys.FileSystem
	in  *gob.Decoder
	out *gob.Encoder
}

func (p *parentFiles) ask(name string, question message) (answer, error) {
	var a answer
	if p.out.Encode(question) != nil || p.in.Decode(&a) != nil {
		os.Exit(1)
	}
	if a.Missing {
		return a, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return a, nil
}

func relative(name string) string {
	name, err := filepath.Rel(mountPoint, name)
	if err != nil {
		return "../"
	}
	return name
}

func (p *parentFiles) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	a, err := p.ask(name, message{Resolve: relative(name)})
	resolved := path.Join(mountPoint, a.Resolved)
	if err != nil || a.IsDir {
		return filesys.ConfirmedDir(resolved), "", err
	}
	return filesys.ConfirmedDir(path.Dir(resolved)), path.Base(resolved), nil
}

func (p *parentFiles) ReadFile(name string) ([]byte, error) {
	a, err := p.ask(name, message{Read: relative(name)})
	return a.Content, err
}

func (p *parentFiles) RemoveAll(string) error { return nil }

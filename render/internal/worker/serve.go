package worker

import (
	"encoding/gob"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// programName, as a process's only argument, makes it a worker.
	programName = "trimtab-render-worker"
	// exitMemory is a worker's exit code once it is past its memory limit.
	exitMemory = 86
)

// Serve returns at once unless this process is a worker, and then never.
// Calling it from init lets any program that renders be its own worker.
func Serve() {
	if len(os.Args) != 1 || os.Args[0] != programName {
		return
	}
	http.DefaultTransport = refusal{}
	debug.SetGCPercent(200)
	parent := &pipe{gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)}
	os.Stdout = os.Stderr
	for {
		var j job
		if parent.in.Decode(&j) != nil {
			os.Exit(0)
		}
		stop := guardMemory(j.Memory)
		end := tasks[j.Task](parent)
		stop()
		if end() != nil {
			os.Exit(1)
		}
	}
}

func (parent *pipe) ask(verb string, args ...string) (a Answer) {
	if parent.out.Encode(message{Question: Question{verb, args}}) != nil || parent.in.Decode(&a) != nil {
		os.Exit(1)
	}
	return a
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
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
				os.Exit(exitMemory)
			}
		}
	}()
	return func() { close(done) }
}

type refusal struct{}

func (refusal) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("only a kustomization itself may name a remote file; copy it into the source")
}

package statusbranch

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trimtab-dev/trimtab/internal/statedir"
	"github.com/trimtab-dev/trimtab/inventory"
)

// traceFolder has a file for each trace of one source in one cluster.
type traceFolder string

func (f traceFolder) fileOf(app string) string { return filepath.Join(string(f), app+".json") }

func (f traceFolder) files() (files []string) {
	entries, _ := os.ReadDir(string(f)) // there may be none yet
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(string(f), entry.Name()))
		}
	}
	return files
}

func (f traceFolder) read() (traces []inventory.Trace) {
	for _, file := range f.files() {
		var trace inventory.Trace
		if content, err := os.ReadFile(file); err == nil && json.Unmarshal(content, &trace) == nil {
			traces = append(traces, trace)
		}
	}
	return traces
}

// keep writes an App's file, or removes it if the trace has no milestone.
func (f traceFolder) keep(trace inventory.Trace) error {
	if trace.Milestone == "" {
		if err := os.Remove(f.fileOf(trace.App)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, _ := json.Marshal(trace) // it is only strings
	return statedir.Replace(f.fileOf(trace.App), content)
}

func (f traceFolder) keepOnly(traces []inventory.Trace) (err error) {
	kept := map[string]bool{}
	for _, trace := range traces {
		kept[f.fileOf(trace.App)] = true
		err = errors.Join(err, f.keep(trace))
	}
	for _, file := range f.files() {
		if !kept[file] {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}

// wholeMark is there once the folder has had the trace of every record.
func (f traceFolder) wholeMark() string { return filepath.Join(string(f), "whole") }

func (f traceFolder) markWhole() error { return statedir.Replace(f.wholeMark(), nil) }

func (f traceFolder) isWhole() bool {
	_, err := os.Stat(f.wholeMark())
	return err == nil
}

// Package appset expands Argo CD's ApplicationSets into Applications, in workers.
package appset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// maxApplications also bounds the parameter sets of any one generator.
const maxApplications = 10_000

// Cluster is what a clusters generator knows of a cluster.
type Cluster struct {
	Name, Server        string
	Labels, Annotations map[string]string
}

// Entry is a file or a folder in a folder.
type Entry struct {
	Name  string
	IsDir bool
}

// Repositories reads the repositories that git generators name. Any error but
// that of an absent folder ends the expansion, whose error wraps it.
type Repositories interface {
	// List returns the entries of one folder ("." is the root), with links
	// followed. An absent folder, or a file in its place, gives fs.ErrNotExist.
	List(url, revision, dir string) ([]Entry, error)
	Read(url, revision, name string) ([]byte, error)
}

type input struct {
	Set      []byte
	Clusters []Cluster
}

var task = worker.Define("applicationset", expand)

// Expand returns the Applications of an ApplicationSet, all as JSON, in Argo
// CD's order. Where that is left to chance, they follow the order of clusters,
// and of a merge's first generator.
func Expand(ctx context.Context, pool *worker.Pool, set []byte, clusters []Cluster, repositories Repositories) ([][]byte, error) {
	return task.Run(ctx, pool, input{set, clusters}, func(q worker.Question) (worker.Answer, error) {
		at, url, revision, name := q.Args[0], q.Args[1], q.Args[2], q.Args[3]
		answer, err := consult(repositories, q.Verb, url, revision, name)
		if err != nil {
			return answer, fmt.Errorf("%s: cannot %s %s: %w", at, q.Verb, name, err)
		}
		return answer, nil
	})
}

func consult(repositories Repositories, verb, url, revision, name string) (worker.Answer, error) {
	if verb == "read" {
		content, err := repositories.Read(url, revision, name)
		return worker.Answer{Content: content}, err
	}
	entries, err := repositories.List(url, revision, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return worker.Answer{}, err
	}
	content, err := json.Marshal(entries)
	return worker.Answer{Content: content}, err
}

// draft is an Application before its template is filled.
type draft struct {
	template   template
	parameters parameters
}

func expand(in input, ask worker.Ask) ([][]byte, error) {
	set, err := decode(in.Set)
	if err != nil {
		return nil, err
	}
	e := &expansion{
		syntax:   newSyntax(set.Spec.GoTemplate, set.Spec.GoTemplateOptions),
		clusters: in.Clusters, ask: ask, answers: map[question][]byte{},
	}
	drafts, err := e.drafts(set.Spec)
	if err != nil {
		return nil, err
	}
	var applications [][]byte
	names := map[string]bool{}
	for _, d := range drafts {
		app, err := newApplication(set, d, e.syntax)
		if err != nil {
			return nil, err
		}
		if names[app.Metadata.Name] {
			return nil, fmt.Errorf("two Applications have the name %q; put a parameter that tells them apart into spec.template.metadata.name", app.Metadata.Name)
		}
		names[app.Metadata.Name] = true
		encoded, err := json.Marshal(app)
		if err != nil {
			return nil, err
		}
		applications = append(applications, encoded)
	}
	return applications, nil
}

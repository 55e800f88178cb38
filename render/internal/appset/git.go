package appset

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/yaml"
)

// question is one about a repository.
type question struct{ verb, url, revision, name string }

// repository is a git generator's view of its revision. If the parent cannot
// answer, it ends the worker.
type repository struct {
	expansion         *expansion
	at, url, revision string
}

func (r repository) ask(verb, name string) []byte {
	q := question{verb, r.url, r.revision, name}
	answer, known := r.expansion.answers[q]
	if !known {
		answer = r.expansion.ask(verb, r.at, r.url, r.revision, name).Content
		r.expansion.answers[q] = answer
	}
	return answer
}

// list gives no entries for an absent folder.
func (r repository) list(dir string) ([]Entry, error) {
	var entries []Entry
	err := json.Unmarshal(r.ask("list", dir), &entries)
	return entries, err
}

func (g *gitGenerator) generate(e *expansion, at string, out emit) error {
	repo := repository{e, at, g.RepoURL, g.Revision}
	withValues := func(set parameters) error {
		set, err := e.syntax.withValues(at, set, g.Values)
		if err != nil {
			return err
		}
		return out(set)
	}
	if len(g.Directories) == 0 {
		return g.fromFiles(repo, e.syntax, withValues)
	}
	dirs, err := findDirectories(repo, g.Directories)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := withValues(g.pathParameters(e.syntax, dir, "")); err != nil {
			return err
		}
	}
	return nil
}

func (g *gitGenerator) fromFiles(repo repository, s *syntax, out emit) error {
	names, err := findFiles(repo, g.Files)
	if err != nil {
		return err
	}
	for _, name := range names {
		sets, err := parseFile(repo.ask("read", name))
		if err != nil {
			return fmt.Errorf("%s.files: %s must hold a map or a list of maps, in YAML or JSON; correct it or exclude it: %w", repo.at, name, err)
		}
		for _, set := range sets {
			if !s.isGo {
				set = flatten(set)
			}
			if err := out(union(set, g.pathParameters(s, path.Dir(name), path.Base(name)))); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseFile takes an empty file for one set without parameters.
func parseFile(content []byte) ([]parameters, error) {
	var set parameters
	if yaml.Unmarshal(content, &set) == nil {
		return []parameters{set}, nil
	}
	var sets []parameters
	err := yaml.Unmarshal(content, &sets)
	return sets, err
}

// pathParameters describes a folder, and the file in it unless that is "".
func (g *gitGenerator) pathParameters(s *syntax, dir, file string) parameters {
	fields := parameters{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		fields["filename"] = file
		fields["filenameNormalized"] = normalize(file)
	}
	segments := strings.Split(dir, "/")
	if s.isGo {
		fields["path"] = dir
		fields["segments"] = segments
		if g.PathParamPrefix == "" {
			return parameters{"path": fields}
		}
		return parameters{g.PathParamPrefix: parameters{"path": fields}}
	}
	name := "path"
	if g.PathParamPrefix != "" {
		name = g.PathParamPrefix + ".path"
	}
	set := flatten(parameters{name: fields})
	set[name] = dir
	for i, segment := range segments {
		set[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return set
}

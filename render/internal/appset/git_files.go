package appset

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxDepth ends a search that follows a link to a folder above it.
const maxDepth = 32

// findFiles returns, sorted, the files that a rule includes and none excludes.
func findFiles(repo repository, rules []pathRule) ([]string, error) {
	var names []string
	var excluded []pathspec
	for i, rule := range rules {
		pattern, err := parsePathspec(rule.Path)
		if err != nil {
			return nil, fmt.Errorf("%s.files[%d].path: %q %w", repo.at, i, rule.Path, err)
		}
		if rule.Exclude {
			excluded = append(excluded, pattern)
			continue
		}
		found, err := pattern.search(repo, path.Dir(pattern.prefix))
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(excluded, func(pattern pathspec) bool { return pattern.files.MatchString(name) })
	})
	slices.Sort(names)
	return slices.Compact(names), nil
}

// pathspec is a pattern of git ls-files, which Argo CD uses by default. Its
// wildcards also match "/", and the name of a folder matches every file under it.
type pathspec struct {
	// prefix is what stands before the first wildcard.
	prefix string
	// folders matches, with a final "/", those that may hold one of files.
	folders, files *regexp.Regexp
}

// token is one element of a pattern: an escape, a class or a character.
var token = regexp.MustCompile(`(?s)\\.|\[[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]])*\]|.`)

func parsePathspec(text string) (pathspec, error) {
	clean := path.Clean(text)
	switch {
	case strings.HasPrefix(text, ":"):
		return pathspec{}, errors.New("uses git's pathspec magic, which is not supported; write a plain pattern, and use exclude")
	case path.IsAbs(clean) || strings.HasPrefix(clean+"/", "../"):
		return pathspec{}, errors.New("leads outside the repository; make it relative to the root")
	case clean == ".":
		clean = "*"
	case strings.HasSuffix(text, "/"):
		clean += "/"
	}
	under := regexp.QuoteMeta(strings.TrimSuffix(clean, "/") + "/")
	prefix, folders := clean, under
	if i := strings.IndexAny(clean, wildcards); i >= 0 {
		prefix = clean[:i]
		folders = regexp.QuoteMeta(prefix)
	}
	files, err := regexp.Compile(`(?s)^(?:` + under + `.*|` + regexp.QuoteMeta(clean) + `|` + globExpression(clean) + `)$`)
	if err != nil {
		return pathspec{}, errors.New("is not a valid pattern; correct what stands in its [ ]")
	}
	return pathspec{prefix, regexp.MustCompile("^" + folders), files}, nil
}

func globExpression(glob string) string {
	return token.ReplaceAllStringFunc(glob, func(element string) string {
		switch {
		case element == "*":
			return ".*"
		case element == "?":
			return "."
		case strings.HasPrefix(element, "[!"):
			return "[^" + element[2:]
		case element[0] == '[':
			return element
		}
		return regexp.QuoteMeta(strings.TrimPrefix(element, `\`))
	})
}

func (p pathspec) search(repo repository, dir string) ([]string, error) {
	if strings.Count(dir, "/") >= maxDepth {
		return nil, fmt.Errorf("%s.files: %s is more than %d folders deep; remove the link that leads in a circle, or narrow the pattern", repo.at, dir, maxDepth)
	}
	entries, err := repo.list(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		switch {
		case entry.Name == ".git":
		case !entry.IsDir && p.files.MatchString(name):
			names = append(names, name)
		case entry.IsDir && p.folders.MatchString(name+"/"):
			found, err := p.search(repo, name)
			if err != nil {
				return nil, err
			}
			names = append(names, found...)
		}
	}
	return names, nil
}

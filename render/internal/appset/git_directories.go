package appset

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// wildcards are the characters that make a pattern more than a name.
const wildcards = `*?[\`

// findDirectories returns, in the order of a walk, the folders that a rule
// includes and none excludes.
func findDirectories(repo repository, rules []pathRule) ([]string, error) {
	var dirs []string
	for i, rule := range rules {
		if _, err := path.Match(rule.Path, ""); err != nil {
			return nil, fmt.Errorf("%s.directories[%d].path: %q is not a valid pattern; close its [ ], or escape it with \\", repo.at, i, rule.Path)
		}
		if rule.Exclude {
			continue
		}
		found, err := matchDirectories(repo, strings.Split(rule.Path, "/"))
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, found...)
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return slices.ContainsFunc(rules, func(rule pathRule) bool { return rule.Exclude && matches(rule.Path, dir) })
	})
	slices.SortFunc(dirs, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	return slices.Compact(dirs), nil
}

// matchDirectories starts at the deepest folder that the pattern names
// outright. Like Argo CD, it never finds a hidden folder or what is in one.
func matchDirectories(repo repository, segments []string) ([]string, error) {
	if slices.ContainsFunc(segments, func(segment string) bool { return segment == "" || segment[0] == '.' }) {
		return nil, nil
	}
	start := "."
	for len(segments) > 1 && !strings.ContainsAny(segments[0], wildcards) {
		start = path.Join(start, segments[0])
		segments = segments[1:]
	}
	dirs := []string{start}
	for _, segment := range segments {
		var next []string
		for _, dir := range dirs {
			entries, err := repo.list(dir)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if entry.IsDir && !strings.HasPrefix(entry.Name, ".") && matches(segment, entry.Name) {
					next = append(next, path.Join(dir, entry.Name))
				}
			}
		}
		dirs = next
	}
	return dirs, nil
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // findDirectories has checked the pattern
	return matched
}

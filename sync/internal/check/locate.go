package check

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// Locator finds the line of the source that a field of a rendered object comes from.
type Locator struct {
	Files fs.FS
	// Renderer knows which of them each App's render has read.
	Renderer *render.Renderer
}

var fileAndLine = regexp.MustCompile(`^(.+?)(?::(\d+))?( \(through .*\))?$`)

// locate returns the object's position if it finds none better.
func (l Locator) locate(t *desired.Target, o render.Object, path []string) string {
	parts := fileAndLine.FindStringSubmatch(o.Position)
	if parts == nil || len(path) == 0 {
		return o.Position
	}
	file, through := parts[1], parts[3]
	key := keyPattern(path)
	lines := l.lines(file)
	position := o.Position
	if start, err := strconv.Atoi(parts[2]); err == nil && lines != nil {
		line := manifest.LineOf([]byte(strings.Join(lines, "\n")), start, path)
		position = fmt.Sprintf("%s:%d%s", file, line, through)
		if through == "" || line <= len(lines) && key.MatchString(lines[line-1]) {
			return position
		}
	} else if found := l.only(key, file); found != "" {
		return found
	}
	// A patch or a values file has put it there.
	asked, _ := l.Renderer.Asked(t.App.Name, t.Output)
	if found := l.only(key, asked.Read...); found != "" {
		return found + " (into " + o.Position + ")"
	}
	return position
}

// keyPattern matches a line that has the last key of a path.
func keyPattern(path []string) *regexp.Regexp {
	last := path[0]
	for _, step := range path {
		if _, err := strconv.Atoi(step); err != nil {
			last = step
		}
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(last, ""))
	return regexp.MustCompile(`(^|[\s{,"'])` + quoted + `["']?\s*:|/` + quoted + `["']?\s*(,|$)`)
}

func (l Locator) lines(file string) []string {
	content, err := fs.ReadFile(l.Files, file)
	if err == nil {
		content, err = manifest.Text(file, content)
	}
	if err != nil {
		return nil // it is a folder, or in a remote
	}
	return strings.Split(string(content), "\n")
}

// only returns the one line of some files that matches, or "" if there are none or several.
func (l Locator) only(key *regexp.Regexp, files ...string) (position string) {
	for _, file := range files {
		for i, line := range l.lines(file) {
			switch {
			case !key.MatchString(line):
			case position != "":
				return ""
			default:
				position = fmt.Sprintf("%s:%d", file, i+1)
			}
		}
	}
	return position
}

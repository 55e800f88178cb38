package render

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

const ignoreFile = ".trimtabignore"

// leftOver matches dot-files and what editors and merge tools leave behind.
var leftOver = regexp.MustCompile(`^[.#]|^~\$|~$|\.(bak|orig|rej|tmp|sw[a-p])$|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.`)

// ignoreList holds the patterns of the .trimtabignore files that are in force.
type ignoreList []gitignore.Pattern

func (l ignoreList) matches(name string, isDir bool) bool {
	return leftOver.MatchString(path.Base(name)) || l.has(name, isDir)
}

// has goes by the patterns alone.
func (l ignoreList) has(name string, isDir bool) bool {
	return gitignore.NewMatcher(l).Match(strings.Split(name, "/"), isDir)
}

// with returns the list with the patterns of a text that is in dir.
func (l ignoreList) with(dir, text string) ignoreList {
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	l = slices.Clip(l)
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			l = append(l, gitignore.ParsePattern(line, domain))
		}
	}
	return l
}

// ignoredIn adds the patterns of dir's own file to a list.
func (r *reader) ignoredIn(dir string, list ignoreList) (ignoreList, error) {
	name := path.Join(dir, ignoreFile)
	content, err := r.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	if err == nil {
		content, err = manifest.Text(name, content)
	}
	return list.with(dir, string(content)), err
}

// ignoredAbove returns the patterns of the folders above dir.
func (r *reader) ignoredAbove(dir string) (ignoreList, error) {
	if m := r.mountOf(dir); dir == "." || m != nil && m.root == dir {
		return nil, nil
	}
	list, err := r.ignoredAbove(path.Dir(dir))
	if err != nil {
		return nil, err
	}
	return r.ignoredIn(path.Dir(dir), list)
}

package jsonnet

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// refused is the text of the parent's answer about a file that it cannot read.
const refused = "refused"

// importer finds imports among the parent's files.
type importer struct {
	ask  worker.Ask
	libs []string
	// files holds nil for a name that is absent. The VM needs the same Contents each time.
	files map[string]*jsonnet.Contents
}

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if path.IsAbs(name) {
		return jsonnet.Contents{}, "", fmt.Errorf("the import %q is an absolute path; make it relative to the file or to a library folder", name)
	}
	folders := slices.Clone(i.libs)
	if from != "" { // the code of a variable is in no folder
		folders = append(folders, path.Dir(from))
	}
	slices.Reverse(folders)
	for _, folder := range folders {
		candidate := path.Join(folder, name)
		contents, err := i.read(candidate)
		if err != nil {
			return jsonnet.Contents{}, "", err
		}
		if contents != nil {
			return *contents, candidate, nil
		}
	}
	return jsonnet.Contents{}, "", fmt.Errorf("the import %q is in none of the folders [%s]; add the file, or add its folder to libs",
		name, strings.Join(slices.Compact(folders), ", "))
}

// read returns nil if the file is absent.
func (i *importer) read(name string) (*jsonnet.Contents, error) {
	if contents, known := i.files[name]; known {
		return contents, nil
	}
	answer := i.ask("read", name)
	switch {
	case answer.Text == refused:
		return nil, fmt.Errorf("cannot read %s", name)
	case answer.Missing:
		i.files[name] = nil
	default:
		i.files[name] = new(jsonnet.MakeContentsRaw(answer.Content))
	}
	return i.files[name], nil
}

package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileBytes bounds one file.
const fileBytes = 4 << 20

// Files are the contents of a Configuration's files, by name. With none, it is all defaults.
type Files map[string]string

// Read reads a file, or the YAML and JSON files of a folder.
func Read(path string) (Files, error) {
	names := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			if isConfigurationFile(entry.Name()) {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
	}
	if names == nil {
		return nil, fmt.Errorf("the folder %s has no .yaml, .yml or .json file; put the Configuration in it, or name its file", path)
	}
	files := Files{}
	for _, name := range names {
		content, err := readFile(name)
		if err != nil {
			return nil, err
		}
		files[name] = string(content)
	}
	return files, nil
}

func isConfigurationFile(name string) bool {
	return !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path of --config", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, fileBytes+1))
	if len(content) > fileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB; split it into a folder of files", name, fileBytes>>20)
	}
	return content, err
}

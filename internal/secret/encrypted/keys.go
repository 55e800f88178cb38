package encrypted

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trimtab-dev/trimtab/internal/secret/secretfile"
)

// Keys returns the text of an age key file. With no name it gathers the keys
// from where the sops program looks for them.
func Keys(file string) (string, error) {
	if file != "" {
		return keysIn(file)
	}
	config, _ := os.UserConfigDir() // without one there is no such file
	named := os.Getenv("SOPS_AGE_KEY_FILE")
	keys, err := keysIn(cmp.Or(named, filepath.Join(config, "sops", "age", "keys.txt")))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return keys + "\n" + os.Getenv("SOPS_AGE_KEY"), err
}

func keysIn(file string) (string, error) {
	keys, err := secretfile.Read(file)
	if err != nil {
		return "", fmt.Errorf("the age key file: %w", err)
	}
	return keys, nil
}

// Package secretfile reads a file that holds one token, password or key.
package secretfile

import (
	"fmt"
	"os"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// Read returns a file's text without the white space around it. An empty file
// is an error, so that it is never taken for an empty password.
func Read(name string) (string, error) {
	content, err := os.ReadFile(name)
	if err == nil {
		content, err = manifest.Text(name, content)
	}
	text := strings.TrimSpace(string(content))
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty; put the token, password or key in it", name)
	}
	return text, err
}

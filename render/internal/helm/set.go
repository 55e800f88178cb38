package helm

import (
	"errors"
	"fmt"
	"regexp"

	"helm.sh/helm/v4/pkg/strvals"
)

var (
	// valuePath is keys between dots, each with any indexes. A backslash makes the next character part of a key.
	valuePath = regexp.MustCompile(`^([^\\.,=\[]|\\.)+(\[\d+\])*(\.([^\\.,=\[]|\\.)+(\[\d+\])*)*$`)
	listIndex = regexp.MustCompile(`^([^\\\[]|\\.)*\[`)
)

// IntoList reports whether a path of Set leads into a list.
func IntoList(path string) bool { return listIndex.MatchString(path) }

// Set puts a text into values at a path, as helm's --set-string does. The text is taken as it is.
func Set(values map[string]any, path, text string) error {
	if !valuePath.MatchString(path) {
		return errors.New(`it is no path such as auth.password or users[0].password; write \ before a . , = or [ that is part of a key`)
	}
	err := strvals.ParseIntoFile(path+"=text", values, func([]rune) (any, error) { return text, nil })
	if err != nil {
		return fmt.Errorf("it does not fit the App's other values: %w", err)
	}
	return nil
}

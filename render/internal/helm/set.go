package helm

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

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

// SetParsed is helm's --set, or for a text in quotes its --set-string, as Flux uses them. Its error may quote the text.
func SetParsed(values map[string]any, path, text string) error {
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return strvals.ParseIntoString(path+"="+strings.Trim(text, `"'`), values)
		}
	}
	return strvals.ParseInto(path+"="+text, values)
}

var bareComma = regexp.MustCompile(`\\?,`)

// SetParameter is helm's --set or --set-string as Argo CD uses them, for which only a text in braces is a list. Its error may quote the text.
func SetParameter(values map[string]any, path, text string, asText bool) error {
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		text = bareComma.ReplaceAllLiteralString(text, `\,`)
	}
	if asText {
		return strvals.ParseIntoString(path+"="+text, values)
	}
	return strvals.ParseInto(path+"="+text, values)
}

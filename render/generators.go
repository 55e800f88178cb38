package render

import (
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/internal/secret/standin"
)

// expansion is how variables go into a value of a secretGenerator.
type expansion int

const (
	// expandDefined leaves all else as it is, since a file or a password may have ${ in it.
	expandDefined expansion = iota + 1
	// expandAll is as in a manifest.
	expandAll
)

// noteGenerated tells substitution of a value that it will meet only in base64.
func (v *variables) noteGenerated(value string, how expansion) {
	if v == nil || !strings.Contains(value, vars.Mark) {
		return
	}
	v.generated[value] = max(v.generated[value], how)
	// kustomize takes the quotes off a literal.
	if last := len(value) - 1; value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
		v.generated[value[1:last]] = v.generated[value]
	}
}

// fillGenerated puts the variables into those values of a Secret that a secretGenerator has made.
func (v *variables) fillGenerated(secret map[string]any, lookup vars.Lookup) error {
	data, _ := secret["data"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		encoded, _ := data[key].(string)
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // applying it reports the error
		value := string(decoded)
		filled := value
		var err error
		switch v.generated[value] {
		case expandAll:
			filled, err = vars.Expand(value, lookup)
		case expandDefined:
			filled = expandDefinedIn(value, lookup)
		}
		undefined, isUndefined := errors.AsType[vars.UndefinedError](err)
		switch {
		case isUndefined && v.partial:
		case isUndefined && strings.Trim(value, `"'`) != vars.Mark+undefined.Name+"}":
			return &vars.FieldError{Path: []string{"data", key}, Err: errUndefinedWithin}
		case err != nil:
			return &vars.FieldError{Path: []string{"data", key}, Err: err}
		case filled != value:
			data[key] = base64.StdEncoding.EncodeToString([]byte(filled))
		}
		v.notes.usesEdition(1, data[key] != encoded)
	}
	return nil
}

var simpleReference = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(?::[=-][^{}]*)?\}`)

func expandDefinedIn(text string, lookup vars.Lookup) string {
	return simpleReference.ReplaceAllStringFunc(text, func(reference string) string {
		if _, err := lookup(simpleReference.FindStringSubmatch(reference)[1]); err != nil {
			return reference
		}
		expanded, err := vars.Expand(reference, lookup)
		if err != nil {
			return reference
		}
		return expanded
	})
}

// kustomizeSecrets follows the values of Secrets into one run of kustomize.
type kustomizeSecrets struct {
	variables *variables
	// hidden is true if those that the source has in clear must get stand-ins.
	hidden bool

	// quotable holds the values, since kustomize's errors quote whole documents,
	// and lines of env files.
	quotable redact.Values
	// strays is true if a secretGenerator has a line without a key.
	strays bool
}

// file notes a whole file of a secretGenerator, and returns it as kustomize is to read it.
func (s *kustomizeSecrets) file(content []byte, decrypted bool) []byte {
	if s.hidden && !decrypted {
		content = []byte(standin.Text(string(content)))
	}
	s.quotable.Add(string(content))
	s.variables.noteGenerated(string(content), expandDefined)
	return content
}

// assignments notes the values of lines of KEY=value, and returns the lines as
// kustomize is to read them.
func (s *kustomizeSecrets) assignments(lines []string, decrypted bool) []string {
	how := expandAll
	if decrypted {
		how = expandDefined
	}
	served := slices.Clone(lines)
	for i, line := range lines {
		at := strings.Index(line, "=") + 1
		// The later lines of a value become keys. The last one of base64 may end in padding.
		if at == 0 && !isBlank(line) || s.strays && strings.Trim(line[at:], "=") == "" {
			at = 0
			s.strays = true
		}
		value := line[at:]
		if s.hidden && !decrypted {
			value = standin.Text(value)
			served[i] = line[:at] + value
		}
		s.quotable.Add(value)
		s.variables.noteGenerated(value, how)
	}
	return served
}

// isBlank is true for a line of an env file that kustomize passes over.
func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// hideSecrets gives the Secrets among documents stand-ins, and reports whether there are any.
func hideSecrets(documents []manifest.Document) (found bool) {
	for _, document := range documents {
		if fields, _ := document.Value.(map[string]any); fields["kind"] == "Secret" {
			standin.Secret(fields)
			found = true
		}
	}
	return found
}

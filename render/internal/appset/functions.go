package appset

import (
	"errors"
	"regexp"
	"strings"
	gotemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/render/internal/sorted"
)

// functions returns those that Argo CD gives to Go templates.
func functions() gotemplate.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	return union(all, gotemplate.FuncMap{
		"normalize":     normalize,
		"slugify":       slugify,
		"toYaml":        toYAML,
		"fromYaml":      func(text string) (map[string]any, error) { return fromYAML(text, map[string]any{}) },
		"fromYamlArray": func(text string) ([]any, error) { return fromYAML(text, []any{}) },
		"keys":          sorted.Keys,
		"values":        sorted.Values,
	})
}

var (
	notInName  = regexp.MustCompile(`[^a-z0-9.-]`)
	separators = regexp.MustCompile(`[.-]+`)
)

// normalize makes a DNS name of any text.
func normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify takes a text, and before it perhaps a length and whether to keep words whole.
func slugify(args ...any) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	settings := []any{50, true}
	copy(settings, args[:len(args)-1])
	length, isLength := settings[0].(int)
	wholeWords, isBool := settings[1].(bool)
	text, isText := args[len(args)-1].(string)
	if !isLength || !isBool || !isText || length < 0 {
		return "", errors.New("write slugify TEXT, slugify LENGTH TEXT or slugify LENGTH false TEXT")
	}
	slug := normalize(text)
	if !wholeWords {
		slug = slug[:min(len(slug), length)]
	}
	slug = strings.Trim(separators.ReplaceAllString(slug, "-"), "-")
	if length == 0 || len(slug) <= length {
		return slug, nil
	}
	if end := strings.LastIndex(slug[:length+1], "-"); end >= 0 {
		return slug[:end], nil
	}
	return slug[:length], nil
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string, value T) (T, error) {
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}

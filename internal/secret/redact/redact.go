// Package redact keeps the values of Secrets out of text that people see.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mask stands in for a value. It is not valid base64, so a masked Secret
// cannot be applied by mistake.
const Mask = "***"

// minLength keeps values such as "1" and "web" from masking ordinary words.
const minLength = 4

// Values is a set of secret values. The zero value is empty.
type Values struct {
	// whole holds the values as they were added, however short.
	whole map[string]bool
	// forms are what is masked. They are true for a piece of longer base64.
	forms map[string]bool
	// keywords are the words of the values that no sentence has, in lower case.
	keywords []string
}

// All returns the values, sorted.
func (v *Values) All() []string { return slices.Sorted(maps.Keys(v.whole)) }

// Add adds a value as it is, line by line, quoted, as part of a URL, and in base64.
func (v *Values) Add(value string) {
	if v.forms == nil {
		v.whole = map[string]bool{}
		v.forms = map[string]bool{}
	}
	if value == "" || v.whole[value] {
		return
	}
	v.whole[value] = true
	v.keywords = append(v.keywords, keywordsOf(value)...)
	add := func(form string) {
		if len(form) >= minLength {
			v.forms[form] = false
		}
	}
	if len(value) >= minLength {
		add(base64.StdEncoding.EncodeToString([]byte(value)))
		add(strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]"))
	}
	// Encoded after other text, it comes out in one of three ways.
	for skip := 0; skip < 3 && len(value)-skip >= 6; skip++ {
		v.forms[base64.StdEncoding.EncodeToString([]byte(value[skip:][:(len(value)-skip)/3*3]))] = true
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil && len(value) >= minLength {
		add(fmt.Sprint(number)) // as a chart prints it
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= minLength {
			add(url.QueryEscape(line))
		}
		asJSON, _ := json.Marshal(line) // a string always encodes
		for _, quoted := range []string{`"` + line + `"`, strconv.Quote(line), string(asJSON)} {
			add(quoted[1 : len(quoted)-1])
		}
	}
}

// IsSecret reports whether an unstructured object is a Secret.
func IsSecret(object map[string]any) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

// meantAsSecret is true also for a Secret whose kind or apiVersion is misspelt.
// The group of a custom kind has a dot.
func meantAsSecret(object map[string]any) bool {
	kind, _ := object["kind"].(string)
	apiVersion, _ := object["apiVersion"].(string)
	group, _, _ := strings.Cut(apiVersion, "/")
	isBuiltIn := !strings.Contains(group, ".") || group == apiVersion || strings.HasSuffix(group, "k8s.io")
	return isBuiltIn && strings.TrimSuffix(strings.ToLower(kind), "s") == "secret"
}

// The fields of a Secret, and of its metadata, that hold no values. Any other
// may be its data, misspelt or wrongly indented.
var (
	openFields   = []string{"apiVersion", "kind", "metadata", "type", "immutable"}
	openMetadata = []string{"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "creationTimestamp"}
)

// AddObject adds the values of an object, if it is a Secret.
func (v *Values) AddObject(object map[string]any) {
	for field, value := range object {
		isData := object["kind"] == "Secret" && (field == "data" || field == "stringData")
		if isData || !slices.Contains(openFields, field) && meantAsSecret(object) {
			v.addAll(value)
		}
	}
}

func (v *Values) addAll(value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, item := range value {
			v.addAll(item)
		}
	case []any:
		for _, item := range value {
			v.addAll(item)
		}
	default:
		text := fmt.Sprint(value)
		v.Add(text)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			v.Add(string(decoded))
		}
	}
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// Clean masks every value in text, overlapping ones included.
func (v *Values) Clean(text string) string {
	var secret []bool
	for form, inBase64 := range v.forms {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			if secret == nil {
				secret = make([]bool, len(text))
			}
			from += at
			start := from
			end := from + len(form)
			if inBase64 {
				start = len(strings.TrimRight(text[:start], base64Alphabet))
				end = len(text) - len(strings.TrimLeft(text[end:], base64Alphabet+"="))
				from = end - 1
			}
			for i := start; i < end; i++ {
				secret[i] = true
			}
		}
	}
	if secret == nil {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if !secret[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !secret[i-1] {
			out.WriteString(Mask)
		}
	}
	return out.String()
}

// Secrets masks the values of two versions of a Secret in place, in such a way
// that a diff still shows which keys changed. Either may be nil. Other kinds
// are left alone.
func Secrets(before, after map[string]any) {
	if !meantAsSecret(before) && !meantAsSecret(after) {
		return
	}
	var values Values
	values.AddObject(before)
	values.AddObject(after)
	was := takeData(before, &values)
	is := takeData(after, &values)
	for key, value := range was {
		was[key] = Mask
		if other, kept := is[key]; kept && fmt.Sprint(other) != fmt.Sprint(value) {
			was[key] = Mask + " (before)"
			is[key] = Mask + " (after)"
		} else if kept {
			is[key] = Mask
		}
	}
	for key := range is {
		if _, done := was[key]; !done {
			is[key] = Mask
		}
	}
}

// takeData gathers a Secret's values under data, and masks the annotations in
// which tools keep a copy of the whole object.
func takeData(secret map[string]any, values *Values) map[string]any {
	if secret == nil {
		return nil
	}
	metadata, _ := secret["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for key, value := range annotations {
		text := fmt.Sprint(value)
		if strings.Contains(text, `"data"`) || strings.Contains(text, `"stringData"`) {
			annotations[key] = Mask
		} else {
			annotations[key] = values.Clean(text)
		}
	}
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret[field].(map[string]any)
		maps.Copy(data, entries)
		delete(secret, field)
	}
	maskOthers(secret, openFields)
	maskOthers(metadata, openMetadata)
	if len(data) > 0 {
		secret["data"] = data
	}
	return data
}

func maskOthers(fields map[string]any, open []string) {
	for field := range fields {
		if !slices.Contains(open, field) {
			fields[field] = Mask
		}
	}
}

var (
	// In this, a ? before the @ may be part of a password or the start of a query.
	userOrQuery     = regexp.MustCompile(`://[^/\s]*\?[^/\s]*@\S*[^\s":]`)
	userInformation = regexp.MustCompile(`://[^/\s]*@`)
	query           = regexp.MustCompile(`(://[^\s?"]*)\?\S*[^\s":]`)
)

// URLs drops the user, the password and the query, any of which may be a token, from every URL in text.
func URLs(text string) string {
	text = userOrQuery.ReplaceAllString(text, "://"+Mask)
	text = userInformation.ReplaceAllString(text, "://")
	return query.ReplaceAllString(text, "$1")
}

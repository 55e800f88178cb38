package helm

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/chart/common"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/standin"
)

// StandIns make a render the second one, which shows what follows from secrets.
// The zero value changes nothing.
type StandIns struct {
	// InSecrets is the first render's Output.InSecrets.
	InSecrets []string
	// Unchecked passes over values.schema.json, which the real values have met.
	Unchecked bool
}

// anyRelease, as a memo's release, has all of the memo played back.
const anyRelease = "any"

// StandInMemo returns a memo with stand-ins for what was drawn, and the values
// that they replace. Times are no secrets.
func StandInMemo(stored []byte) (rewritten []byte, drawn []string) {
	var m memo
	if json.Unmarshal(stored, &m) != nil {
		return stored, nil // the render reports it
	}
	m.Release = anyRelease
	m.Earlier = nil
	for key, d := range m.Draws {
		var moment time.Time
		var value any
		if json.Unmarshal(d.Value, &moment) == nil || json.Unmarshal(d.Value, &value) != nil {
			continue
		}
		eachValue("", value, func(_ string, leaf any) any {
			drawn = append(drawn, fmt.Sprint(leaf))
			return leaf
		})
		d.Value, _ = json.Marshal(standin.Value(value)) // it was decoded from JSON
		m.Draws[key] = d
	}
	rewritten, _ = json.Marshal(m) // likewise
	return rewritten, drawn
}

// eachValue replaces every text and number below node. key is the nearest one above it.
func eachValue(key string, node any, replace func(key string, leaf any) any) any {
	switch node := node.(type) {
	case common.Values:
		eachValue(key, map[string]any(node), replace)
	case map[string]any:
		for key, child := range node {
			node[key] = eachValue(key, child, replace)
		}
	case []any:
		for i, item := range node {
			node[i] = eachValue(key, item, replace)
		}
	case string, float64, int64:
		return replace(key, node)
	}
	return node
}

var (
	// credential matches the keys of values that are secret even if a Secret has only their hash.
	credential = regexp.MustCompile(`(?i)(password|passwd|passphrase|pwd|token|api_?key)$|(?-i:^p|[a-z]P|_[pP])ass$`)
	// setting matches a value such as "standalone", which is no secret for being in
	// a Secret's file, unless its key is secretive.
	setting   = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)
	secretive = regexp.MustCompile(`(?i)pass|pw|phrase|secret|key|auth|cred`)
	// descriptive matches the keys of values that say what or where something is. A
	// Secret that holds a whole configuration file has many of those.
	descriptive = regexp.MustCompile(`(?i)(name|namespace|override|hosts?|domain|image|registry|repository|tag|version|path|type|class|mode|level|policy|^port)$`)
)

// The least lengths of a value that counts as a Secret's whole value, and as a part of one.
const minWhole, minPart = 4, 6

// valuesInSecrets returns those of a chart's values that it has put into its Secrets.
func valuesInSecrets(top common.Values, files []File) []string {
	held := secretValues(files)
	if len(held) == 0 {
		return nil
	}
	found := map[string]bool{}
	eachValue("", top["Values"], func(key string, leaf any) any {
		text := fmt.Sprint(leaf)
		lower := strings.ToLower(text)
		mayBePart := len(text) >= minPart && (secretive.MatchString(key) || !setting.MatchString(text))
		holds := func(value string) bool { return value == lower || mayBePart && strings.Contains(value, lower) }
		if len(text) >= minWhole && !descriptive.MatchString(key) && (credential.MatchString(key) || slices.ContainsFunc(held, holds)) {
			found[text] = true
		}
		return leaf
	})
	return slices.Sorted(maps.Keys(found))
}

// Credentials stands for Output.InSecrets where a render has failed, and so has no
// Secrets to tell by: it returns the values that are named as credentials.
func (r Release) Credentials() (found []string) {
	sources := [][]byte{r.Values, r.Fallback}
	for _, file := range r.Files {
		if path.Base(file.Name) == "values.yaml" {
			sources = append(sources, file.Data)
		}
	}
	for _, source := range sources {
		var values map[string]any
		_ = yaml.Unmarshal(source, &values) // the render reports it
		eachValue("", values, func(key string, leaf any) any {
			if text := fmt.Sprint(leaf); len(text) >= minWhole && credential.MatchString(key) {
				found = append(found, text)
			}
			return leaf
		})
	}
	return found
}

// secretValues returns the values of the Secrets in a chart's output, in lower
// case, both as they are written and with each layer of encoding taken off.
func secretValues(files []File) (values []string) {
	for _, file := range files {
		if !bytes.Contains(file.Data, []byte("Secret")) {
			continue
		}
		documents, _ := manifest.DecodeGenerated(file.Name, file.Data) // the caller reports it
		for _, document := range documents {
			for _, secret := range secretsIn(document.Value) {
				eachValue("", []any{secret["data"], secret["stringData"]}, func(_ string, leaf any) any {
					values = appendDecoded(values, fmt.Sprint(leaf), maxEncodings)
					return leaf
				})
			}
		}
	}
	return values
}

// maxEncodings is enough for a URL in a docker config in a Secret's data.
const maxEncodings = 4

var (
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{6,}`)
	escaped   = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\["\\]`)
)

// appendDecoded appends a text, and what it holds in base64 or with the escapes of URLs and JSON.
func appendDecoded(values []string, text string, layers int) []string {
	values = append(values, strings.ToLower(text))
	if layers == 0 {
		return values
	}
	if plain := escaped.ReplaceAllStringFunc(text, unescape); plain != text {
		values = appendDecoded(values, plain, layers-1)
	}
	if strings.Contains(text, "+") {
		values = append(values, strings.ToLower(escaped.ReplaceAllStringFunc(strings.ReplaceAll(text, "+", " "), unescape)))
	}
	for _, run := range base64Run.FindAllString(text, -1) {
		decoded, _ := base64.RawStdEncoding.DecodeString(run) // it need not be base64
		if utf8.Valid(decoded) {
			values = appendDecoded(values, string(decoded), layers-1)
		}
	}
	return values
}

func unescape(escape string) string {
	plain, err := url.PathUnescape(escape)
	if escape[0] == '\\' {
		plain, err = strconv.Unquote(`"` + escape + `"`)
	}
	if err != nil {
		return escape
	}
	return plain
}

// secretsIn returns a document if it is a Secret, or the Secrets among its items.
func secretsIn(document any) (secrets []map[string]any) {
	fields, _ := document.(map[string]any)
	if fields["kind"] == "Secret" {
		return []map[string]any{fields}
	}
	items, _ := fields["items"].([]any)
	for _, item := range items {
		secrets = append(secrets, secretsIn(item)...)
	}
	return secrets
}

// replace gives the values in Secrets their stand-ins.
func (s StandIns) replace(top common.Values) {
	if len(s.InSecrets) == 0 {
		return
	}
	eachValue("", top["Values"], func(key string, leaf any) any {
		if !descriptive.MatchString(key) && slices.Contains(s.InSecrets, fmt.Sprint(leaf)) {
			return standin.Value(leaf)
		}
		return leaf
	})
}

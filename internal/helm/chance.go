package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/internal/worker"
)

// Helm renders a chart once for each upgrade, but trimtab at every start. So
// whatever a render leaves to chance is written down and played back: all of it
// while the release is the same, and afterwards the secrets that went into Secrets.
var (
	secretFunctions = []string{
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	}
	// Certificates expire, so they are renewed with each change, as in Helm.
	timedFunctions = []string{
		"now", "ago", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
)

// memo is stored, and so must be read by every later release.
type memo struct {
	// Release is a digest of what was rendered.
	Release string          `json:"release"`
	Draws   map[string]draw `json:"draws,omitempty"`
	// Absent lists the lookups that found nothing.
	Absent []string `json:"absent,omitempty"`
}

type draw struct {
	Value json.RawMessage `json:"value"`
	// Lasting ones outlive a change of the release.
	Lasting bool `json:"lasting,omitempty"`
}

// chance stands in for the functions whose results can differ between renders.
type chance struct {
	release Release
	ask     worker.Ask
	// last is read on first use, since most charts need none.
	last *memo
	next memo

	// depth counts the templates under way; file is the outermost.
	depth int
	file  string
	// site is the last one passed in that file, and inner the last one below it.
	site, inner string
	counts      map[string]int
	secrets     map[string][]string // the keys of secret draws, by file
	found       map[string][]byte
}

func newChance(release Release, ask worker.Ask) *chance {
	return &chance{
		release: release, ask: ask, next: memo{Draws: map[string]draw{}},
		counts: map[string]int{}, secrets: map[string][]string{}, found: map[string][]byte{},
	}
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // they are text, numbers and certificates
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// functions also has each template of the chart say when it starts and ends.
func (c *chance) functions(root *chart.Chart) template.FuncMap {
	for _, member := range family(root) {
		member.Templates = slices.Clone(member.Templates) // aliases share them
		for i, file := range member.Templates {
			text := withSites(string(file.Data))
			if strings.HasPrefix(path.Base(file.Name), "_") {
				text = strings.ReplaceAll(text, "trimtabAt ", "trimtabWithin ")
			} else {
				text = fmt.Sprintf("{{trimtabEnter %q}}%s{{trimtabLeave}}", path.Join(member.ChartFullPath(), file.Name), text)
			}
			member.Templates[i] = &common.File{Name: file.Name, Data: []byte(text)}
		}
	}
	functions, originals := template.FuncMap{
		"trimtabEnter": func(file string) string {
			if c.depth++; c.depth == 1 {
				c.file, c.site, c.inner = file, "", ""
			}
			return ""
		},
		"trimtabLeave": func() string { c.depth--; return "" },
		"trimtabAt": func(site string, items ...any) string {
			if c.inner = digest(site, identify(items)); c.depth == 1 {
				c.site = c.inner
			}
			return ""
		},
		"trimtabWithin": func(site string, items ...any) string { c.inner = digest(site, identify(items)); return "" },
		"lookup":        c.lookup,
		"keys":          sortedKeys,
		"values":        sortedValues,
	}, sprig.TxtFuncMap()
	for _, name := range slices.Concat(secretFunctions, timedFunctions) {
		original := reflect.ValueOf(originals[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value { return c.call(name, original, args) }).Interface()
	}
	return functions
}

// sortedKeys and sortedValues replace sprig's, whose order is random.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// recall returns what still holds of the last memo. A panic is the template's error.
func (c *chance) recall() *memo {
	if c.last != nil {
		return c.last
	}
	c.last, c.next.Release = &memo{}, digest(c.release)
	if stored := c.ask("memo").Content; stored != nil && json.Unmarshal(stored, c.last) != nil {
		panic(errors.New("the values that it drew before cannot be read"))
	}
	if c.last.Release != c.next.Release && c.last.Release != anyRelease {
		c.last.Absent = nil
		maps.DeleteFunc(c.last.Draws, func(_ string, d draw) bool { return !d.Lasting })
	}
	return c.last
}

func (c *chance) call(name string, original reflect.Value, args []reflect.Value) []reflect.Value {
	parts := []any{c.file, c.site, c.inner, name}
	for _, arg := range args {
		parts = append(parts, arg.Interface())
	}
	key := digest(parts...)
	c.counts[key]++
	key = fmt.Sprint(key, ".", c.counts[key])

	d, known := c.recall().Draws[key]
	if !known {
		results := original.Call(args)
		if len(results) > 1 && !results[1].IsNil() {
			return results
		}
		d.Value, _ = json.Marshal(results[0].Interface()) // it is text, a number, a time or a certificate
	}
	if c.next.Draws[key] = d; slices.Contains(secretFunctions, name) {
		c.secrets[c.file] = append(c.secrets[c.file], key)
	}
	value := reflect.New(original.Type().Out(0))
	if err := json.Unmarshal(d.Value, value.Interface()); err != nil {
		panic(errors.New("a value that it drew before cannot be read"))
	}
	return []reflect.Value{value.Elem(), reflect.Zero(reflect.TypeFor[error]())}[:original.Type().NumOut()]
}

// lookup hides an object that this very release has created since it looked,
// so that it takes the same course as then.
func (c *chance) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	key := strings.Join([]string{apiVersion, kind, namespace, name}, " ")
	content, asked := c.found[key]
	if !asked {
		content = c.ask("lookup", apiVersion, kind, namespace, name).Content
		c.found[key] = content
	}
	var object unstructured.Unstructured
	if content != nil {
		if err := object.UnmarshalJSON(content); err != nil {
			return nil, err
		}
	}
	absent := content == nil || object.GetLabels()[marker.AppLabel] == c.release.App && slices.Contains(c.recall().Absent, key)
	if !absent {
		return object.Object, nil
	}
	if c.recall(); !slices.Contains(c.next.Absent, key) {
		c.next.Absent = append(c.next.Absent, key)
	}
	return map[string]any{}, nil
}

var secretKind = regexp.MustCompile(`(?m)^kind:\s*["']?Secret\b`)

// maxSpare bounds the secrets that are kept although nothing drew them, in case
// the commit that dropped their Secret is reverted.
const maxSpare = 100

func (c *chance) memo(rendered map[string]string) ([]byte, error) {
	if c.last == nil {
		return nil, nil
	}
	for file, keys := range c.secrets {
		lasting := secretKind.MatchString(rendered[file])
		for _, key := range keys {
			c.next.Draws[key] = draw{c.next.Draws[key].Value, lasting || c.next.Draws[key].Lasting}
		}
	}
	spare := 0
	for _, key := range slices.Sorted(maps.Keys(c.last.Draws)) {
		if _, drawn := c.next.Draws[key]; !drawn && spare < maxSpare {
			c.next.Draws[key], spare = c.last.Draws[key], spare+1
		}
	}
	return json.Marshal(c.next)
}

package helm

import (
	"bytes"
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

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render/internal/sorted"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Helm renders a chart once for each upgrade, but trimtab at every start. So
// whatever a render leaves to chance is written down and played back: all of it
// while the release is the same, and afterwards the secrets that went into Secrets.
var (
	secretFunctions = []string{
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	}
	// These are drawn anew with a change, but for the certificates in Secrets that are not yet due.
	timedFunctions = []string{
		"now", "ago", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
)

// recorder stands in for the functions whose results can differ between renders.
type recorder struct {
	tracker tracker
	release Release
	// runs is true for the revision that runs.
	runs     bool
	steering Steering
	ask      worker.Ask
	// last is read on first use, since most charts need none.
	last *memo
	next memo
	// renewing has every certificate made anew. keyless asks for that.
	renewing, keyless bool

	draws   []Draw
	secrets map[string][]string // the keys of secret draws, by file
	found   map[string][]byte
}

func newRecorder(r request, ask worker.Ask) *recorder {
	next := memo{Draws: map[string]draw{}}
	if r.Upgrade {
		next.Upgrade = r.Revision
	}
	return &recorder{
		release: r.Release, runs: r.Runs, steering: r.Steering, ask: ask, next: next,
		tracker: tracker{outer: newPlace("", 1)}, secrets: map[string][]string{}, found: map[string][]byte{},
	}
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // they are text, numbers and certificates
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// functions also has each template of the chart say when it starts and ends.
func (c *recorder) functions(root *chart.Chart) template.FuncMap {
	for _, member := range family(root) {
		member.Templates = slices.Clone(member.Templates) // aliases share them
		for i, file := range member.Templates {
			text := withSites(string(file.Data))
			if strings.HasPrefix(path.Base(file.Name), "_") {
				text = strings.ReplaceAll(text, "trimtabAt ", "trimtabWithin ")
			} else {
				if strings.HasSuffix(text, "{") {
					text += ` {{- ""}}` // or the brace would join those of the next action
				}
				text = fmt.Sprintf("{{trimtabEnter %q .}}%s{{trimtabLeave}}", path.Join(member.ChartFullPath(), file.Name), text)
			}
			member.Templates[i] = &common.File{Name: file.Name, Data: []byte(text)}
		}
	}
	functions := template.FuncMap{
		"trimtabEnter":  c.tracker.enter,
		"trimtabLeave":  c.tracker.leave,
		"trimtabAt":     c.tracker.at,
		"trimtabWithin": c.tracker.within,
		"lookup":        c.lookup,
		"keys":          sorted.Keys,
		"values":        sorted.Values,
	}
	originals := sprig.TxtFuncMap()
	for _, name := range slices.Concat(secretFunctions, timedFunctions) {
		original := reflect.ValueOf(originals[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value { return c.call(name, original, args) }).Interface()
	}
	return functions
}

// recall returns what still holds of the last memo. A panic is the template's error.
func (c *recorder) recall() *memo {
	if c.last != nil {
		return c.last
	}
	var last memo
	if stored := c.ask("memo").Content; stored != nil && json.Unmarshal(stored, &last) != nil {
		panic(errors.New("the values that it drew before cannot be read"))
	}
	c.next.Release = c.release.Digest()
	c.next.Files = digest(c.release.Files)
	if last.Release == anyRelease || last.Files == "" && last.Release == digest(c.release) {
		last.Release = c.next.Release
		last.Files = c.next.Files
	}
	last = c.next.follow(last, c.runs)
	c.last = &last
	return c.last
}

// identify names a draw. One that the memo has under the including file stays there.
func (c *recorder) identify(function string, args []reflect.Value) (key, slot, file string) {
	key, slot = c.tracker.outer.name(function, args)
	if c.tracker.included == nil {
		return key, slot, c.tracker.outer.file
	}
	ownKey, ownSlot := c.tracker.included.name(function, args)
	if _, known := c.recall().Draws[key]; known {
		return key, slot, c.tracker.outer.file
	}
	return ownKey, ownSlot, c.tracker.included.file
}

// decided returns a draw's value, unless it is left to chance.
func (c *recorder) decided(function string, args []reflect.Value, key, slot string) (d draw, known bool) {
	last := c.recall()
	if d, drawn := c.next.Draws[key]; drawn {
		return d, true
	}
	if c.renewing && makesCertificate(function) || c.steering.Renewed[slot] {
		return draw{}, false
	}
	d, known = last.Draws[key]
	if fixed := c.steering.Fixed[slot]; fixed != nil {
		return draw{fixed, d.Lasting}, true
	}
	if offered := c.steering.Offered[slot]; offered != nil && couldReturn(function, args, offered) {
		return draw{offered, d.Lasting}, true
	}
	return d, known
}

func (c *recorder) call(name string, original reflect.Value, args []reflect.Value) []reflect.Value {
	key, slot, file := c.identify(name, args)
	d, known := c.decided(name, args, key, slot)
	if !known {
		c.keyless = c.keyless || signsWithoutKey(name, args)
		results := original.Call(args)
		if len(results) > 1 && !results[1].IsNil() {
			return results
		}
		d.Value, _ = json.Marshal(results[0].Interface()) // it is text, a number, a time or a certificate
	}
	if _, drawn := c.next.Draws[key]; !drawn {
		c.draws = append(c.draws, Draw{Slot: slot, Key: key, Function: name, Value: d.Value, Fresh: !known})
	}
	c.next.Draws[key] = d
	if slices.Contains(secretFunctions, name) {
		c.secrets[file] = append(c.secrets[file], key)
	}
	value := reflect.New(original.Type().Out(0))
	if err := json.Unmarshal(d.Value, value.Interface()); err != nil {
		panic(errors.New("a value that it drew before cannot be read"))
	}
	return []reflect.Value{value.Elem(), reflect.Zero(reflect.TypeFor[error]())}[:original.Type().NumOut()]
}

// lookup hides an object that this very release has created since it looked,
// so that it takes the same course as then.
func (c *recorder) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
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
	owner := object.GetLabels()[marker.AppLabel]
	if content != nil && owner == "" {
		return object.Object, nil
	}
	last := c.recall()
	apps := slices.Compact(slices.Sorted(slices.Values(append([]string{c.release.App}, last.Apps...))))
	if content != nil && (!slices.Contains(apps, owner) || !slices.Contains(last.Absent, key)) {
		return object.Object, nil
	}
	c.next.Apps = apps
	if !slices.Contains(c.next.Absent, key) {
		c.next.Absent = append(c.next.Absent, key)
	}
	return map[string]any{}, nil
}

var secretKind = regexp.MustCompile(`(?m)^kind:\s*["']?Secret\b`)

// maxSpare bounds the secrets that are kept although nothing drew them, in case
// the commit that dropped their Secret is reverted.
const maxSpare = 100

// isSpent is true for a value that has passed to another draw, and for a certificate
// that a render with certificates of its own has not asked for.
func (c *recorder) isSpent(key string) bool {
	value := c.last.Draws[key].Value
	if certificateIn(value) != nil {
		return slices.ContainsFunc(c.draws, Draw.IsCertificate)
	}
	return slices.ContainsFunc(c.draws, func(d Draw) bool { return bytes.Equal(d.Value, value) })
}

func (c *recorder) memo(rendered map[string]string) ([]byte, error) {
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
		if _, drawn := c.next.Draws[key]; !drawn && spare < maxSpare && !c.isSpent(key) {
			c.next.Draws[key] = c.last.Draws[key]
			spare++
		}
	}
	return json.Marshal(c.next)
}

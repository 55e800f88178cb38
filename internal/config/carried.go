package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
)

// UncheckedMark keeps Find from looking into a ConfigMap or Secret.
const UncheckedMark = uncheckedAnnotation + ": disabled"

const uncheckedAnnotation = "trimtab.dev/validate"

// Carried is a Configuration in the ConfigMaps and Secrets of an App, as one that installs trimtab has.
type Carried struct {
	// Position is that of the manifest that holds its first file.
	Position string
	Files    Files
	// Whole is true if a container of the App runs trimtab with these files and no others.
	Whole bool
	// secret is true if no part of it may be quoted.
	secret bool
}

// Installation is what an App holds of trimtab itself.
type Installation struct {
	Configurations []Carried
	// Images are those of its containers that run trimtab, sorted.
	Images []string
}

// Find looks through an App's objects, of which those with no namespace are in the given one.
func Find(objects []render.Object, namespace string) (found Installation) {
	holders := map[holderKey]*holder{}
	for _, o := range objects {
		if o.Group == "" && (o.Kind == "ConfigMap" || o.Kind == "Secret") {
			holders[holderKey{o.Kind, cmp.Or(o.Namespace, namespace), o.Name}] = holderOf(o)
		}
	}
	inWhole := map[value]bool{}
	for _, o := range objects {
		for _, d := range daemonsOf(o, cmp.Or(o.Namespace, namespace), holders) {
			found.Images = append(found.Images, d.image)
			if !d.whole {
				continue
			}
			carried := gather(d.files, cmp.Or(firstPosition(d.files), o.Position))
			carried.Whole = true
			found.Configurations = append(found.Configurations, carried)
			for _, v := range d.files {
				inWhole[v] = true
			}
		}
	}
	for _, h := range holders {
		for key, text := range h.values {
			v := value{h, key}
			if !inWhole[v] && isConfiguration(text) {
				found.Configurations = append(found.Configurations, gather(map[string]value{key: v}, h.position))
			}
		}
	}
	slices.Sort(found.Images)
	slices.SortFunc(found.Configurations, func(a, b Carried) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), slices.Compare(slices.Sorted(maps.Keys(a.Files)), slices.Sorted(maps.Keys(b.Files))))
	})
	return found
}

func firstPosition(files map[string]value) string {
	if len(files) == 0 {
		return ""
	}
	return files[slices.Min(slices.Collect(maps.Keys(files)))].holder.position
}

func gather(files map[string]value, position string) Carried {
	c := Carried{Position: position, Files: Files{}}
	for name, v := range files {
		c.Files[name] = v.text()
		c.secret = c.secret || v.holder.secret
	}
	return c
}

// Check judges it as a daemon would at its start. A part of a Configuration may refer to what other parts declare.
func (c Carried) Check() error {
	if len(c.Files) == 0 {
		return fmt.Errorf("%s: trimtab would not start, as no file is mounted where its --config points", c.Position)
	}
	m := c.Files.merge()
	m.partial = !c.Whole
	decoded, err := m.decode()
	if err != nil {
		return fmt.Errorf("%s: %w", c.Position, err)
	}
	m.validate(decoded)
	err = m.err()
	if err == nil {
		return nil
	}
	if c.secret {
		err = errors.New("it is secret, so run trimtab config validate on it to see why")
	}
	return &InvalidError{UnknownField: m.unknownField, text: fmt.Sprintf("%s: trimtab would not start with this Configuration: %v", c.Position, err)}
}

// InvalidError says why a Carried would not load.
type InvalidError struct {
	// UnknownField is true if it has a field that another release may know.
	UnknownField bool
	text         string
}

func (e *InvalidError) Error() string { return e.text }

type holderKey struct{ kind, namespace, name string }

// holder is a ConfigMap or Secret. values is nil if it must not be looked into.
type holder struct {
	position string
	values   map[string]string
	secret   bool
}

// value is one key of a holder.
type value struct {
	holder *holder
	key    string
}

func (v value) text() string { return v.holder.values[v.key] }

func holderOf(o render.Object) *holder {
	h := &holder{position: o.Position, secret: o.Kind == "Secret" || o.Sensitive}
	var common struct {
		Metadata   struct{ Annotations map[string]string }
		StringData map[string]string
		BinaryData map[string][]byte
	}
	var plain struct{ Data map[string]string }
	var encoded struct{ Data map[string][]byte }
	err := json.Unmarshal(o.JSON, &common)
	if o.Kind == "Secret" {
		err = errors.Join(err, json.Unmarshal(o.JSON, &encoded))
	} else {
		err = errors.Join(err, json.Unmarshal(o.JSON, &plain))
	}
	// The server says what is wrong with one that cannot be decoded.
	if err != nil || common.Metadata.Annotations[uncheckedAnnotation] == "disabled" {
		return h
	}
	h.values = map[string]string{}
	for _, data := range []map[string][]byte{common.BinaryData, encoded.Data} {
		for key, content := range data {
			h.values[key] = string(content)
		}
	}
	maps.Copy(h.values, plain.Data)
	maps.Copy(h.values, common.StringData)
	return h
}

var (
	// These go by the text, which need not be valid YAML. In block style they match only at the top level.
	ownVersion = regexp.MustCompile(`(?m)(^|[{,]\s*)["']?apiVersion["']?:\s*["']?trimtab\.dev/`)
	ownKind    = regexp.MustCompile(`(?m)(^|[{,]\s*)["']?kind["']?:\s*["']?Configuration\b`)
	// startsAsData passes over prose and scripts that quote a Configuration.
	startsAsData = regexp.MustCompile(`^\x{feff}?(\s*(#[^\n]*|---)\s)*\s*(\{|["']?\w+["']?:)`)
)

func isConfiguration(text string) bool {
	return strings.Contains(text, "trimtab.dev/") && startsAsData.MatchString(text) && ownVersion.MatchString(text) && ownKind.MatchString(text)
}

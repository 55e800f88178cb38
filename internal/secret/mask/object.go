package mask

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// Unknown is the stand-in of an object of which nothing is known to be public.
const Unknown = "{}"

// Object is a manifest with what is known of where its content came from. The
// zero value is an object that is absent.
type Object struct {
	// Manifest and StandIn are JSON. An object with no secret value has no StandIn.
	Manifest, StandIn []byte
	// Sensitive with no StandIn is taken as Unknown.
	Sensitive bool
}

// Veiled reports whether there is more to mask than the values of a Secret.
func (o Object) Veiled() bool { return o.Sensitive || o.StandIn != nil }

// Opaque reports whether nothing but its kind and name may be shown.
func (o Object) Opaque() bool { return o.Sensitive && o.StandIn == nil || string(o.StandIn) == Unknown }

// Pieces returns the words and keys in an object that follow from secrets, in
// the form in which a server would quote them. It leaves out a Secret's values.
func (o Object) Pieces() []string { return slices.Sorted(maps.Keys(o.secretParts().pieces)) }

// Earlier returns the texts of a live object that may be earlier secret values: those
// that the manifest does not have, in the fields where it has secret ones, or if
// it has none, anywhere.
func (o Object) Earlier(live map[string]any) (values []string) {
	v := o.secretParts()
	defer takeIdentity(live)()
	rewrite("", live, strings.Clone, func(field string, leaf any) any {
		text, isText := leaf.(string)
		if isText && !v.public[text] && (v.fields[field] || len(v.fields) == 0) {
			values = append(values, text)
		}
		return leaf
	})
	return values
}

// secretParts says what to mask in an object. It goes by texts and not by paths, since
// a server adds to lists, and so holds for the live object too.
type secretParts struct {
	// shown gives each secret value in its masked form, and public holds the others.
	shown  map[string]string
	public map[string]bool
	// keys are the secret keys, and fields the keys that have secret values.
	keys, fields map[string]bool
	pieces       map[string]bool
	// standIn holds every key and value of the stand-in.
	standIn map[string]bool
}

func (o Object) secretParts() *secretParts {
	v := &secretParts{shown: map[string]string{}, public: map[string]bool{}, keys: map[string]bool{}, fields: map[string]bool{}, pieces: map[string]bool{}}
	manifest := decode(o.Manifest)
	standIn := decode(o.StandIn)
	if !o.Veiled() {
		standIn = manifest
	}
	for _, content := range []map[string]any{manifest, standIn} {
		redact.Secrets(nil, content)
		takeIdentity(content)
	}
	v.standIn = textsOf(standIn)
	v.compare("", manifest, standIn)
	if o.Opaque() {
		// Its keys are the names of fields, which no message could do without.
		maps.DeleteFunc(v.pieces, func(piece string, _ bool) bool { return v.keys[piece] && isFieldName(piece) })
	}
	return v
}

func isFieldName(key string) bool {
	const longest = 32
	return len(key) <= longest && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func decode(encoded []byte) (content map[string]any) {
	_ = kubejson.Unmarshal(encoded, &content) // it is empty, or was encoded from an object
	return content
}

func (v *secretParts) compare(field string, node, other any) {
	switch node := node.(type) {
	case nil, bool:
	case map[string]any:
		others, _ := other.(map[string]any)
		for key, child := range node {
			if !v.standIn[key] && key != "metadata" {
				v.keys[key] = true
				v.pieces[key] = true
			}
			v.compare(key, child, others[key])
		}
	case []any:
		others, _ := other.([]any)
		for i, item := range node {
			var counterpart any
			if i < len(others) {
				counterpart = others[i]
			}
			v.compare(field, item, counterpart)
		}
	default:
		v.compareLeaf(field, node, other)
	}
}

func (v *secretParts) compareLeaf(field string, leaf, other any) {
	text := fmt.Sprint(leaf)
	if leaf == other || text == "" || text == redact.Mask || len(text) >= shortWord && v.standIn[text] {
		v.public[text] = true
		return
	}
	public, _ := other.(string)
	spans := differing(text, public)
	shown := hide(text, spans)
	if spans == nil || !word.MatchString(strings.ReplaceAll(shown, redact.Mask, "")) {
		shown = redact.Mask
		v.pieces[text] = true
	}
	for _, s := range spans {
		v.pieces[text[s.start:s.end]] = true
	}
	v.shown[text] = shown
	v.fields[field] = true
}

// textsOf returns every key and value below node.
func textsOf(node map[string]any) map[string]bool {
	texts := map[string]bool{}
	note := func(text string) string {
		texts[text] = true
		return text
	}
	rewrite("", node, note, func(_ string, leaf any) any {
		note(fmt.Sprint(leaf))
		return leaf
	})
	return texts
}

// rewrite changes the keys, texts and numbers below node in place. field is the nearest key above it.
func rewrite(field string, node any, key func(string) string, leaf func(field string, leaf any) any) any {
	switch node := node.(type) {
	case nil, bool:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			child := node[name]
			delete(node, name)
			node[key(name)] = rewrite(name, child, key, leaf)
		}
	case []any:
		for i, item := range node {
			node[i] = rewrite(field, item, key, leaf)
		}
	default:
		return leaf(field, node)
	}
	return node
}

// takeIdentity removes what says which object it is, which cannot be kept secret.
func takeIdentity(object map[string]any) (restore func()) {
	metadata, _ := object["metadata"].(map[string]any)
	var restores []func()
	take := func(from map[string]any, fields ...string) {
		for _, field := range fields {
			if value, has := from[field]; has {
				delete(from, field)
				restores = append(restores, func() { from[field] = value })
			}
		}
	}
	take(object, "apiVersion", "kind")
	take(metadata, "name", "namespace")
	return func() {
		for _, restore := range restores {
			restore()
		}
	}
}

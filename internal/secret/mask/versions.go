package mask

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// The masks of a value that a diff changes.
const maskBefore, maskAfter = redact.Mask + " (before)", redact.Mask + " (after)"

// Version is one side of a diff.
type Version struct {
	// Content is the manifest, or what a server has made of it. It is nil for an absent object.
	Content map[string]any
	// From is the manifest that it came from, as far as that is known.
	From Object
}

// Versions masks the contents of two versions of an object in place, in such a
// way that a diff still shows where they differ. scrub masks the known values
// in what the server has added.
func Versions(before, after Version, scrub func(text string) string) {
	redact.Secrets(before.Content, after.Content)
	if !before.From.Veiled() && !after.From.Veiled() {
		return
	}
	defer takeIdentity(before.Content)()
	defer takeIdentity(after.Content)()
	if after.From.Opaque() || after.Content == nil && before.From.Opaque() {
		collapse(before.Content, after.Content)
		return
	}
	c := &comparison{
		was: before.From.secretParts(), is: after.From.secretParts(), wasOpaque: before.From.Opaque(), scrub: scrub,
		current: textsOf(after.Content), shown: map[string]bool{}, keys: map[string]string{},
	}
	rewrite("", after.Content, c.key, c.after)
	rewrite("", before.Content, c.key, c.before)
}

// Manifests returns two versions of a manifest, decoded and masked. Either may be absent.
func Manifests(was, is Object) (before, after map[string]any) {
	before = decode(was.Manifest)
	after = decode(is.Manifest)
	Versions(Version{before, was}, Version{after, is}, func(text string) string { return text })
	return before, after
}

// collapse leaves of each field only whether it has changed.
func collapse(before, after map[string]any) {
	was, _ := before["metadata"].(map[string]any)
	is, _ := after["metadata"].(map[string]any)
	for _, pair := range [][2]map[string]any{{was, is}, {before, after}} {
		changed := map[string]bool{}
		for field, value := range pair[0] {
			other, kept := pair[1][field]
			changed[field] = kept && !reflect.DeepEqual(value, other)
		}
		for side, mask := range []string{maskBefore, maskAfter} {
			for field := range pair[side] {
				switch {
				case field == "metadata":
				case changed[field]:
					pair[side][field] = mask
				default:
					pair[side][field] = redact.Mask
				}
			}
		}
	}
}

// comparison masks the later of two versions, and then the earlier.
type comparison struct {
	was, is   *secretParts
	wasOpaque bool
	scrub     func(string) string
	// current holds the keys and values of the later version, and shown its masked values.
	current, shown map[string]bool
	// keys numbers the secret keys, which must stay apart.
	keys map[string]string
}

func (c *comparison) key(key string) string {
	secret := c.is.keys[key] || c.was.keys[key] && !c.wasOpaque || c.wasOpaque && !c.current[key]
	if !secret {
		return key
	}
	if c.keys[key] == "" {
		c.keys[key] = fmt.Sprintf("%s (key %d)", redact.Mask, len(c.keys)+1)
	}
	return c.keys[key]
}

func (c *comparison) after(field string, leaf any) any {
	text := fmt.Sprint(leaf)
	shown := c.is.shown[text]
	if shown == "" && !c.is.public[text] && !isMask(text) {
		shown = c.added(field, text)
	}
	if shown == "" || shown == text {
		return leaf
	}
	c.shown[shown] = true
	return shown
}

// added masks a value that the manifest does not have. The server may have kept
// it from an earlier one, written it in another way, or copied the whole object.
func (c *comparison) added(field, text string) string {
	if c.is.fields[field] || strings.HasPrefix(text, "{") {
		return redact.Mask
	}
	if c.wasOpaque {
		return c.scrub(text)
	}
	return cmp.Or(c.was.shown[text], c.scrub(text))
}

// before takes a value that has gone for an earlier secret, unless it is known to be none.
func (c *comparison) before(field string, leaf any) any {
	text := fmt.Sprint(leaf)
	shown := c.was.shown[text]
	switch {
	case isMask(text):
		return leaf
	case c.current[text] && (c.is.public[text] || !c.is.standIn[text]):
		return c.after(field, leaf)
	case shown == "" && c.was.public[text]:
		return leaf
	case !strings.Contains(shown, "\n"):
		return maskBefore
	case c.shown[shown]:
		return strings.ReplaceAll(shown, redact.Mask, maskBefore)
	}
	return shown
}

func isMask(text string) bool { return text == redact.Mask || text == maskBefore || text == maskAfter }

package helm

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Draw is one thing that a render left to chance.
type Draw struct {
	// Slot is its place in the chart, and Key its name in the memo.
	Slot, Key string
	Function  string
	// Value is JSON.
	Value []byte
	// Fresh is true if the memo did not have it.
	Fresh bool
}

// Steering says what a render is to draw, as JSON by Draw.Slot.
type Steering struct {
	// Offered values are taken if the function could have returned them.
	Offered map[string][]byte
	// Fixed ones are taken as they are.
	Fixed map[string][]byte
	// Renewed ones are drawn anew, whatever the memo has.
	Renewed map[string]bool
}

// saltedFunctions return another form of their arguments, and keep no secret of their own.
var saltedFunctions = []string{"bcrypt", "htpasswd", "encryptAES"}

// Random reports whether the draw is a secret that nothing else could yield again.
func (d Draw) Random() bool { return !d.Timed() && !slices.Contains(saltedFunctions, d.Function) }

// Timed reports whether the draw is a time or a certificate.
func (d Draw) Timed() bool { return slices.Contains(timedFunctions, d.Function) }

// IsCertificate reports whether the draw is a certificate with its key.
func (d Draw) IsCertificate() bool { return makesCertificate(d.Function) }

// certificate is what sprig's functions for certificates return.
type certificate struct{ Cert, Key string }

func makesCertificate(function string) bool {
	return strings.HasPrefix(function, "gen") && slices.Contains(timedFunctions, function)
}

// Texts returns the parts of the draw that chance has decided: a certificate
// and its key, the hash of a line for htpasswd, or else the whole. A time has none.
func (d Draw) Texts() []string {
	var pair certificate
	var text string
	switch {
	case makesCertificate(d.Function):
		_ = json.Unmarshal(d.Value, &pair) // the render has decoded it
		return []string{pair.Cert, pair.Key}
	case d.Timed():
		return nil
	case json.Unmarshal(d.Value, &text) != nil:
		return []string{string(d.Value)}
	case d.Function == "htpasswd":
		_, text, _ = strings.Cut(text, ":")
	}
	return []string{text}
}

// With returns the Value that has other Texts, or nil if there can be none.
func (d Draw) With(texts []string) (value []byte) {
	switch {
	case makesCertificate(d.Function):
		value, _ = json.Marshal(certificate{texts[0], texts[1]}) // it is text
	case d.Function == "randInt":
		if n, err := strconv.Atoi(texts[0]); err == nil {
			value = []byte(strconv.Itoa(n))
		}
	case d.Function == "htpasswd":
		var line string
		_ = json.Unmarshal(d.Value, &line) // the render has decoded it
		user, _, _ := strings.Cut(line, ":")
		value, _ = json.Marshal(user + ":" + texts[0]) // it is text
	default:
		value, _ = json.Marshal(texts[0]) // likewise
	}
	return value
}

package vars

import (
	"bytes"
	"regexp"
	"strings"
)

// shielded stands for a Mark that is no reference. Unlike $${ it is taken back
// even in an object that has meanwhile been exempted from variables.
const shielded = "\ue024{"

var opening = regexp.MustCompile(`\$?\$\{(?:(` + namePattern + `)(?:\}|:[=-]))?`)

// Shield hides from Expand every ${ that starts no reference to a defined or a
// built-in variable. It is for text that has references of its own, such as a script.
func Shield(text []byte, defined map[string]string) []byte {
	return opening.ReplaceAllFunc(text, func(found []byte) []byte {
		name := string(opening.FindSubmatch(found)[1])
		_, isDefined := defined[name]
		if isDefined && name != "" || strings.HasPrefix(name, BuiltInPrefix) || !bytes.HasPrefix(found, []byte(Mark)) {
			return found
		}
		return append([]byte(shielded), found[len(Mark):]...)
	})
}

// Unshield undoes Shield.
func Unshield(text []byte) []byte { return bytes.ReplaceAll(text, []byte(shielded), []byte(Mark)) }

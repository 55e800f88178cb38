package declared

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Tuning is a field that only tunes the other tool, and is passed over.
type Tuning = json.RawMessage

// Unsupported is a field that has no counterpart.
type Unsupported json.RawMessage

// UnmarshalJSON takes null, and what is empty, for a field that is not given.
func (u *Unsupported) UnmarshalJSON(encoded []byte) error {
	switch strings.TrimSpace(string(encoded)) {
	case "null", "{}", "[]", `""`, "false":
	default:
		*u = Unsupported(encoded)
	}
	return nil
}

// Refuse returns the error for a field if that is given, and else nil.
func Refuse(isGiven bool, field, remedy string) error {
	if !isGiven {
		return nil
	}
	return fmt.Errorf("%s has no counterpart in trimtab; %s", field, remedy)
}

// Choose returns the error for a field that has none of some values, and is not empty either.
func Choose(field, value string, known ...string) error {
	for _, choice := range append(known, "") {
		if value == choice {
			return nil
		}
	}
	return Refuse(true, fmt.Sprintf("%s: %s", field, value), "use "+strings.Join(known, " or "))
}

// Unresolved is the error of an App that lacks a declaration, which it may turn out to render itself.
type Unresolved struct{ Err error }

func (u Unresolved) Error() string { return u.Err.Error() }

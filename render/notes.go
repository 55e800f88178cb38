package render

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// notes gathers all of an Output but its objects.
type notes struct {
	notices   []string
	secrets   redact.Values
	charts    []string
	releases  []Release
	edition   int
	ignore    []IgnoreRule
	chartCRDs []string
	guessed   bool
}

func (n *notes) notice(format string, args ...any) {
	n.notices = append(n.notices, fmt.Sprintf(format, args...))
}

// usesEdition notes, if it has been used, that a rule dates from some Edition.
func (n *notes) usesEdition(edition int, used bool) {
	if used {
		n.edition = max(n.edition, edition)
	}
}

// errorAt puts a position before an error that may quote secret values.
func (n *notes) errorAt(position string, err error) error {
	return displayError{position + ": " + n.secrets.Clean(err.Error()), err}
}

// displayError is an error with a text that is fit to show.
type displayError struct {
	text  string
	cause error
}

func (e displayError) Error() string { return e.text }
func (e displayError) Unwrap() error { return e.cause }

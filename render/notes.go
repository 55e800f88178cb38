package render

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// notes gathers all of an Output but its objects.
type notes struct {
	notices []string
	secrets redact.Values
	charts  []string
	edition int
}

func (n *notes) notice(format string, args ...any) {
	n.notices = append(n.notices, fmt.Sprintf(format, args...))
}

// restsOn notes, if it has been used, that a rule dates from some Edition.
func (n *notes) restsOn(edition int, used bool) { //nolint:unparam // there is one edition so far
	if used {
		n.edition = max(n.edition, edition)
	}
}

// blame puts a position before an error that may quote secret values.
func (n *notes) blame(position string, err error) error {
	return explained{position + ": " + n.secrets.Clean(err.Error()), err}
}

// explained is an error with a text that is fit to show.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

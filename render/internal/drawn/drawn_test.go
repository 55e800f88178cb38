package drawn_test

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/render/internal/drawn"
)

const fresh = "Fr3shDrawn9X"

func TestADrawIsLocatedByWhatSurroundsIt(t *testing.T) {
	for name, c := range map[string]struct{ rendered, live, want string }{
		"the whole value":            {"$", "any length", "any length"},
		"within a line":              {"pg://u:$@db", "pg://u:short@db", "short"},
		"the second of like lines":   {"pw: a\npw: $\n", "pw: b\npw: c\n", "c"},
		"among lines that moved":     {"pw: $\npw: a\n", "pw: a\npw: old\n", "old"},
		"by its shape":               {"postgres://app:$@new", "pg://u:0ldDrawn7Yab@old", "0ldDrawn7Yab"},
		"not among two of its shape": {"new :$@", ":0ldDrawn7Yab@ :0th3rDrawn7Y@", ""},
		"not as a word of its shape": {"new :$@", ":organization@", ""},
		"not in a line that is new":  {"a: 1\npw: $\n", "a: 1\n", ""},
		"not in a line of its own":   {"a: 1\n$\n", "a: 1\nb: 2\n", ""},
	} {
		found := drawn.Locate(strings.ReplaceAll(c.rendered, "$", fresh), c.live, []string{fresh})
		if got := found[fresh].Draw; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzWhatIsLocatedStandsInTheLiveValue(f *testing.F) {
	f.Add("pg://u:", "@db", "pg://u:old@db")
	f.Add("a\n", "\xff", "a\nb\xff")
	f.Fuzz(func(t *testing.T, before, after, live string) {
		for _, find := range drawn.Locate(before+fresh+after, live, []string{fresh}) {
			if !strings.Contains(live, find.Text) {
				t.Fatalf("%q is not in %q", find.Text, live)
			}
		}
	})
}

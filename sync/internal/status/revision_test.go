package status

import (
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestTheOutputsOfOneCommitAreNumbered(t *testing.T) {
	stored := []inventory.OutputRef{{Revision: "abc+3", Digest: "third"}, {Revision: "abc", Digest: "first"}, {Revision: "old", Digest: "older"}}
	for _, c := range [][3]string{{"abc", "first", "abc"}, {"abc", "third", "abc+3"}, {"abc", "new", "abc+4"}, {"old", "new", "old+2"}, {"def", "first", "def"}} {
		if got := OutputName(stored, c[0], c[1]); got != c[2] {
			t.Errorf("the output %s of %s is called %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

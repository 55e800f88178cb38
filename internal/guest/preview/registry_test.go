package preview

import (
	"strings"
	"testing"
)

func TestEachNameOfAPreviewTellsItsPullRequest(t *testing.T) {
	for _, app := range []string{"web", "web.shop", "web-pr-7", "pr-7", strings.Repeat("long", 15)} {
		for _, number := range []int64{1, 123456} {
			p := &pull{}
			p.request.Number = number
			for _, name := range (&registry{}).namesOf(p, app) {
				if got := ownerInName(name); got != p.owner() {
					t.Errorf("%s is of %q, want %s", name, got, p.owner())
				}
			}
		}
	}
}

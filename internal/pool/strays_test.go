package pool

import (
	"strings"
	"testing"
)

func TestAPoolKnowsItsOwnInstancesByName(t *testing.T) {
	pools := []string{"web", "web-shop", "web.shop", strings.Repeat("long", 15)}
	for _, drawing := range pools {
		name := (&book{Pool: drawing}).add().Name
		for _, asked := range pools {
			if got := (&book{Pool: asked}).couldHaveDrawn(name); got != (asked == drawing) {
				t.Errorf("%s could have drawn %s: %t", asked, name, got)
			}
		}
	}
}

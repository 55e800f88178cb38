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

func TestAReleasedInstanceStaysReleasedWhileItLacksARecord(t *testing.T) {
	b := book{Pool: "web"}
	released := b.add()
	released.User, released.Retired = "one", true
	name := released.Name
	unrecorded := strays{name: true}
	b.reconcile(nil, unrecorded)
	unrecorded.enter(&b, uses{name: {tenure: tenure{User: "one"}}})
	if in := b.named(name); in == nil || !in.Retired {
		t.Errorf("it is %+v", in)
	}
}

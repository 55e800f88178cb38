package pool

import (
	"strings"
	"testing"
	"time"
)

func TestAPoolKnowsItsOwnInstancesByName(t *testing.T) {
	pools := []string{"web", "web-shop", "web.shop", strings.Repeat("long", 15)}
	for _, drawing := range pools {
		name := (&poolState{Pool: drawing}).add().Name
		for _, asked := range pools {
			if got := couldDraw(asked, name); got != (asked == drawing) {
				t.Errorf("%s could have drawn %s: %t", asked, name, got)
			}
		}
	}
}

func TestAReleasedInstanceStaysReleasedWhileItLacksARecord(t *testing.T) {
	p := poolState{Pool: "web"}
	released := p.add()
	released.User, released.Retired = "one", true
	name := released.Name
	unrecorded := strays{name: true}
	p.reconcile(nil, unrecorded)
	unrecorded.enter(&p, uses{name: {tenure: tenure{User: "one"}}})
	if in := p.named(name); in == nil || !in.Retired {
		t.Errorf("it is %+v", in)
	}
}

func TestAClaimKeepsItsExpiryWhereTheTimeOfARemovedPoolIsLost(t *testing.T) {
	p := poolState{Pool: "web"}
	expires := time.Now().Add(time.Hour)
	p.add().tenure = tenure{User: "one", Expires: expires}
	if in, err := p.claim("one", false, nil); err != nil || !in.Expires.Equal(expires) {
		t.Errorf("a claim until %v has become %+v, with the error %v", expires, in, err)
	}
}

package preview

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/inventory"
)

func TestAPreviewEndsNoSoonerThanAMissedPushWouldHaveIt(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }
	lasting := func(ttl time.Duration) *v1alpha1.Previews {
		return &v1alpha1.Previews{TTL: &metav1.Duration{Duration: ttl}}
	}
	threeDays := lasting(72 * time.Hour)
	for name, c := range map[string]struct {
		terms   *v1alpha1.Previews
		head    string
		missing bool
		stray   bool
		since   time.Time
		want    time.Time
	}{
		"the forge has not answered": {terms: threeDays, since: day(1), want: day(13)},
		"there was a push":           {terms: threeDays, head: "new", since: day(1), want: day(13)},
		"there was none":             {terms: threeDays, head: "previewed", since: day(1), want: day(4)},
		"a push is being deployed":   {terms: threeDays, head: "previewed", since: day(11), want: day(14)},
		"the forge does not have it": {terms: threeDays, missing: true, since: day(1), want: day(4)},
		"its record is lost":         {terms: threeDays, head: "previewed", stray: true, want: day(13)},
		"previews are turned off":    {since: day(1), want: day(4)},
		"previews now last for ever": {terms: lasting(0), head: "previewed", since: day(1)},
	} {
		terms := policy{terms: c.terms, started: day(10)}
		p := &pull{saved: savedState{Previewed: "previewed", Since: c.since}, missing: c.missing}
		p.request.Head = c.head
		running := preview{record: &inventory.Record{Terms: inventory.Terms{Expires: day(4)}}, stray: c.stray}
		if got := terms.end(running, p); !got.Equal(c.want) {
			t.Errorf("where %s, it ends at %v, want %v", name, got, c.want)
		}
	}
}

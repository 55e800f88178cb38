package pool

import (
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestABookGetsBackWhatARestoreHasUndone(t *testing.T) {
	early, late := time.Unix(1000, 0).UTC(), time.Unix(2000, 0).UTC()
	file := filepath.Join(t.TempDir(), "used")
	latest := []instance{
		{Name: "claimed", User: "one", Handed: true},
		{Name: "claimed-twice", User: "two", Handed: true},
		{Name: "renewed", User: "three", Expires: late, Renewed: late},
		{Name: "released", User: "four", Retired: true},
		{Name: "renewed-for-ever", User: "six", Renewed: late},
		{Name: "idle"},
	}
	used := OpenUsed(file)
	used.note(book{Pool: "workspace", Instances: latest})
	used.note(book{Pool: "workspace", Instances: slices.Delete(slices.Clone(latest), 3, 4)})

	restored := book{Pool: "workspace", Instances: []instance{
		{Name: "claimed"},
		{Name: "claimed-twice", User: "five"},
		{Name: "renewed", User: "three", Expires: early, Renewed: early},
		{Name: "released"},
		{Name: "renewed-for-ever", User: "six", Expires: early, Renewed: early},
		{Name: "idle"},
	}}
	OpenUsed(file).mend(&restored)
	if !slices.Equal(restored.Instances, latest) {
		t.Errorf("got  %+v\nwant %+v", restored.Instances, latest)
	}
}

func TestAClaimUnderAShorterTTLStands(t *testing.T) {
	used := OpenUsed(filepath.Join(t.TempDir(), "used"))
	b := book{Pool: "workspace"}
	b.Max = 1
	for _, ttl := range []time.Duration{8 * time.Hour, time.Minute} {
		b.ClaimTTL.Duration = ttl
		claimed, err := b.claim("one", false, nil)
		if err != nil {
			t.Fatal(err)
		}
		promised := claimed.Expires
		used.mend(&b)
		used.note(b)
		if got := b.Instances[0].Expires; !got.Equal(promised) {
			t.Errorf("a claim until %s lasts until %s", promised, got)
		}
	}
}

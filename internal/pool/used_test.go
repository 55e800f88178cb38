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
		{Name: "renewed", User: "three", Expires: late},
		{Name: "released", User: "four", Retired: true},
		{Name: "idle"},
	}
	used := OpenUsed(file)
	used.note(book{Pool: "workspace", Instances: latest})
	used.note(book{Pool: "workspace", Instances: slices.Delete(slices.Clone(latest), 3, 4)})

	restored := book{Pool: "workspace", Instances: []instance{
		{Name: "claimed"},
		{Name: "claimed-twice", User: "five"},
		{Name: "renewed", User: "three", Expires: early},
		{Name: "released"},
		{Name: "idle"},
	}}
	OpenUsed(file).mend(&restored)
	if !slices.Equal(restored.Instances, latest) {
		t.Errorf("got  %+v\nwant %+v", restored.Instances, latest)
	}
}

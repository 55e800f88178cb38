package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// stampOf returns the stamp that a step's object is to have. It changes only along with the object.
func stampOf(a *work.App, s *Step) string {
	if s.Verb == Compare {
		return s.Live.Stamp
	}
	name := s.Object.Manifest.Release
	release, isRendered := inventory.Releases{Charts: s.Bundle.Releases}.Find(name)
	if record := &a.Draft.Record; !isRendered {
		release, _ = record.Releases.Find(name)
		release.Revision += release.Rollbacks
		if a.RolledBack() && record.Progress.Target != a.Bundle().Digest {
			release.Revision++ // the rollback is yet to be counted
		}
	}
	if !release.ShowsRevision {
		return ""
	}
	return desired.Stamp{Revision: release.Revision, Release: name}.String()
}

// lacksStamp is true for the one object of a release that is stamped in every upgrade, since all else that changes may be a Job that goes.
func lacksStamp(a *work.App, s *Step) bool {
	name := s.Object.Manifest.Release
	release, _ := inventory.Releases{Charts: s.Bundle.Releases}.Find(name)
	isBehind := release.ShowsRevision && release.Upgrade && s.Exists() && desired.ParseStamp(s.Live.Stamp).Revision < release.Revision
	if !isBehind || s.Live.Owner != a.Owner() || s.Live.Paused != "" || s.Live.Deleting || s.Live.Drain.Path != "" {
		return false
	}
	first := slices.IndexFunc(s.Bundle.Objects, func(o *desired.Object) bool {
		isLasting := !o.IsHook() && !o.IsRun() && !o.CreateOnly && (o.Manner == marker.Override || o.Manner == marker.Merge)
		return o.Manifest.Release == name && isLasting
	})
	return first >= 0 && s.Bundle.Objects[first] == s.Object
}

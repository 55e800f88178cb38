package sync

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/inventory"
)

var (
	differsHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be changed to what the source says, which a lost rollback or suspension may have kept from it"}
	missingHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be created, which a lost rollback or suspension may have prevented"}
	newHookHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be run as the source now has it, and may have been before the cluster was restored"}
	mayHaveRunHold = inventory.Hold{Code: inventory.HoldMayHaveRun, Reason: "it would be run, and may have run before the App's record was lost"}
)

// recoverRecord lets an App that has lost its record go on if it agrees with the
// cluster. One that differs may have been rolled back or suspended, so all of its
// changes wait for a person.
func (p *pass) recoverRecord(ctx context.Context, b *bundle) (*blockage, *fault) {
	steps := p.resolve(ctx, b)
	p.lookUp(ctx, filter(steps, func(s *step) bool { return s.live == nil && s.fault == nil }), false)
	p.inheritRewound(steps)
	p.listFound(steps)
	exists := slices.ContainsFunc(steps, func(s *step) bool { return s.live != nil })
	each(p.cluster.options.Concurrency, steps, func(s *step) { s.hold = p.holdAfterLoss(ctx, s, exists) })
	for _, s := range steps {
		if s.fault != nil && s.fault.class == passing {
			return nil, s.fault
		}
		if s.live != nil && s.live.owner != p.owner(p.app) && p.isOfSource(s.live.owner) {
			if blocked := p.suspendedAs(s.live.owner.App, inventory.Suspended); blocked != nil {
				return blocked, nil
			}
		}
	}
	p.holdChangedHooks(steps, b)
	// A person has been told of a difference, and the source may have been made to agree.
	told := slices.ContainsFunc(p.draft.Held(), func(entry inventory.Entry) bool { return entry.Hold.Code == inventory.HoldRecordLost })
	p.holdDifferences(steps)

	held := filter(steps, (*step).held)
	judged := inventory.Record{Entries: p.sortedEntries()}
	switch {
	case len(held) == 0, exists && !slices.ContainsFunc(held, func(s *step) bool { return s.hold.Code == inventory.HoldRecordLost }):
		p.takeAsApplied(b, held)
		// It agrees with its source only because a restore has undone its rollback. Which output that had returned to is not known.
		if !told && p.draft.Progress.LostRollback {
			suspendAfterRestore(&p.draft, "a restore of the cluster has undone its rollback; resume it, and roll it back again")
			p.endLoss(steps)
			return p.suspension(), nil
		}
	case p.requests.Approves(p.app, judged.HeldToken()):
		for _, s := range held {
			p.edit(s.key, func(entry *inventory.Entry) { entry.Hold = inventory.Hold{} })
		}
		if rest := (inventory.Record{Entries: p.sortedEntries()}); len(rest.Held()) > 0 {
			p.approvedRest = rest.HeldToken()
		}
	default:
		message := fmt.Sprintf("its record was lost, and it differs from the cluster, first at %s; nothing is changed until you run trimtab approve %s/%s, or the source agrees with what runs",
			held[0].key, p.name, p.app)
		return &blockage{inventory.Pending, message, true}, nil
	}
	p.endLoss(steps)
	if p.dry {
		return nil, nil
	}
	p.setStatus(inventory.Status{Phase: inventory.Applying, Health: inventory.Progressing})
	if err := p.save(ctx); err != nil {
		return nil, passingFault(err)
	}
	return nil, nil
}

// endLoss has the App and the objects of its steps go on as any others.
func (p *pass) endLoss(steps []*step) {
	p.draft.Progress.Lost = false
	p.draft.Progress.LostRollback = false
	for _, s := range steps {
		entry, listed := p.entries[s.key]
		switch {
		case isUndone(entry) && !s.held():
			delete(p.entries, s.key)
		case listed:
			entry.Rewound = false
			if !entry.Doubt.Restored {
				entry.Doubt = inventory.Doubt{}
			}
			p.entries[s.key] = entry
		}
	}
}

// holdAfterLoss returns the hold on a step, or none if it would change nothing.
// exists says whether any object of the App does.
func (p *pass) holdAfterLoss(ctx context.Context, s *step, exists bool) inventory.Hold {
	entry, _ := p.entry(s.key)
	switch {
	case s.isRunHook() && exists, s.live == nil && s.isJob() && entry.Run.ID == s.specDigest && entry.Hold.Code == "":
		return inventory.Hold{}
	case s.live == nil && s.isRun():
		return mayHaveRunHold
	case s.live == nil:
		return missingHold
	case s.createOnly, s.live.paused != "", entry.Digest == s.digest && entry.Fingerprint == s.live.fingerprint:
		return inventory.Hold{}
	}
	agrees, err := p.agrees(ctx, s)
	if err != nil {
		s.fault = p.faultOf(s, err)
	}
	if !agrees {
		return differsHold
	}
	// Otherwise its labels, or the name of its run, are still to be written.
	if s.live.owner == p.owner(p.app) && s.live.runID == s.specDigest {
		p.edit(s.key, func(entry *inventory.Entry) {
			entry.UID = s.live.uid
			entry.Digest = s.digest
			entry.Fingerprint = s.live.fingerprint
			entry.Sensitive = s.Sensitive
		})
	}
	return inventory.Hold{}
}

// holdChangedHooks keeps a change of nothing but hooks from passing for one that has been made.
func (p *pass) holdChangedHooks(steps []*step, b *bundle) {
	differs := slices.ContainsFunc(steps, func(s *step) bool { return s.hold.Code == inventory.HoldRecordLost })
	if differs || p.draft.Progress.Target == b.digest {
		return
	}
	for _, s := range filter(steps, func(s *step) bool { return s.isRunHook() && s.hook.OnChange }) {
		entry := p.entries[s.key]
		added := isUndone(entry) && s.live == nil && p.draft.Progress.Change > 0
		changed := entry.Digest != "" && entry.Digest != s.digest
		if added || changed {
			s.hold = newHookHold
		}
	}
}

// agrees reports whether applying a step would change only trimtab's own marks, or end a drain.
func (p *pass) agrees(ctx context.Context, s *step) (bool, error) {
	live, err := p.liveFor(ctx, s, true)
	if err != nil {
		return false, err
	}
	s.runID = s.live.runID
	result, err := p.client.DryRun().Apply(ctx, s.ref(), p.bodyFor(s, live))
	if err != nil {
		return false, err
	}
	bare := func(object *kube.Object) map[string]any {
		content := essence(object)
		for label := range p.owner(p.app).Labels() {
			unstructured.RemoveNestedField(content, "metadata", "labels", label)
		}
		if s.live.drain.Path != "" {
			unstructured.RemoveNestedField(content, fields.Steps(s.live.drain.Path)...)
		}
		return content
	}
	return reflect.DeepEqual(bare(live), bare(p.afterTakeOver(ctx, s, &trial{live: live, result: result}))), nil
}

// holdDifferences makes the record's holds on changes those of the steps. An approval
// is for one output, so they are all new when that changes.
func (p *pass) holdDifferences(steps []*step) {
	held := map[inventory.Key]bool{}
	for _, s := range steps {
		held[s.key] = s.held()
	}
	for key, entry := range p.entries {
		if entry.Hold.Deletes() || held[key] && p.sameOutput() {
			continue
		}
		if _, declared := held[key]; !declared && isUndone(entry) {
			p.entries[key] = unrecordedEntry(key) // another App may take it
			continue
		}
		entry.Hold = inventory.Hold{}
		p.entries[key] = entry
		if entry.UID == "" && entry.Run.ID == "" {
			delete(p.entries, key)
		}
	}
	for _, s := range filter(steps, (*step).held) {
		p.hold(s.key, s.hold)
		p.edit(s.key, func(entry *inventory.Entry) {
			entry.Resource = s.kind.Resource
			entry.Order = s.order
		})
	}
}

// takeAsApplied records a bundle as a change that has had its hooks. Its Jobs that are
// absent count as having run, until a person approves their holds.
func (p *pass) takeAsApplied(b *bundle, absentJobs []*step) {
	progress := &p.draft.Progress
	progress.Target = b.digest
	progress.Change = progress.Change + 1
	progress.Installing = false
	progress.Unhooked = progress.Change
	for _, s := range absentJobs {
		p.edit(s.key, func(entry *inventory.Entry) { entry.Run = inventory.Run{ID: s.specDigest, Result: inventory.Healthy} })
	}
}

package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// prune deals with the entries that steps no longer cover.
func (p *pass) prune(ctx context.Context, steps []*step) *fault {
	if p.losesHome() {
		return p.removeHome(ctx, p.terms().Home)
	}
	p.noteTaker()
	p.approveIfAsked(ctx, steps, p.leaving(steps))
	return p.remove(ctx, steps, p.leaving(steps))
}

// leaving returns the entries that are not among steps, last applied first.
func (p *pass) leaving(steps []*step) []inventory.Entry {
	wanted := make(map[inventory.Key]bool, len(steps))
	for _, s := range steps {
		wanted[s.key] = true
	}
	var entries []inventory.Entry
	for key, entry := range p.entries {
		if !wanted[key] && !p.world.outlastsRollback(p.app, entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b inventory.Entry) int { return cmp.Or(compareOrder(b.Order, a.Order), a.Compare(b.Key)) })
	return entries
}

// markDoubts records, on the entries that are leaving, the reasons for a hold
// that will no longer show once the new objects and settings are recorded.
func (p *pass) markDoubts(steps []*step) {
	returned := false
	for _, s := range steps {
		if entry := p.entries[s.key]; entry.Doubt != (inventory.Doubt{}) && !entry.Doubt.Restored {
			entry.Doubt = inventory.Doubt{}
			returned = true
			p.entries[s.key] = entry
		}
	}
	for _, entry := range p.leaving(steps) {
		// Once some of a large removal is taken back, the rest is weighed anew.
		if returned && !entry.Doubt.Settings && !entry.Doubt.OfProtection() {
			entry.Doubt = inventory.Doubt{}
		}
		switch d := p.world.doubts[p.app]; {
		case entry.Doubt.OfProtection():
		case p.draft.Progress.Unprotected:
			entry.Doubt = restoredDoubt
		case p.teardown:
		case p.draft.Settings != p.settings:
			entry.Doubt = inventory.Doubt{Reason: changedSetting(p.draft.Settings, p.settings), Settings: true}
		case d.lasting && entry.Doubt.Reason == "":
			entry.Doubt.Reason = d.reason
		}
		p.entries[entry.Key] = entry
	}
	if !p.teardown {
		p.draft.Settings = p.settings
	}
}

func changedSetting(was, is inventory.Settings) string {
	for _, s := range [][3]string{{"the source", was.Location, is.Location}, {"--path", was.Path, is.Path}, {"--ref", was.Ref, is.Ref}, {"the default namespace", was.Namespace, is.Namespace}} {
		if s[1] != s[2] {
			return fmt.Sprintf("it went missing when %s changed from %q to %q, not through a change in the source", s[0], s[1], s[2])
		}
	}
	return "it went missing when the cluster's variables or labels, or the Configuration's Apps, changed, not through a change in the source"
}

// approveIfAsked marks the holds as approved if they are, judged now, exactly
// those that the approver saw.
func (p *pass) approveIfAsked(ctx context.Context, steps []*step, leaving []inventory.Entry) {
	approves := func(token string) bool { return token == p.approvedRest || p.requests.Approves(p.app, token) }
	if !p.world.settled || !approves(p.draft.HeldToken()) {
		return
	}
	p.afresh = true
	p.recordHolds(p.assess(ctx, steps, leaving))
	judged := inventory.Record{Entries: p.sortedEntries()}
	if !approves(judged.HeldToken()) {
		return
	}
	for _, entry := range judged.Held() {
		p.edit(entry.Key, func(entry *inventory.Entry) { entry.Hold.Approved = true })
	}
	// An approved change or recreation happens when the next pass applies.
	p.again(0)
	p.waiting.text = "carrying out what has been approved"
	if p.blocked != nil {
		p.blocked = &blockage{inventory.Applying, p.waiting.text, false}
	}
}

func (p *pass) recordHolds(removals []*removal) {
	for _, r := range removals {
		if r.fate == fateHold {
			p.hold(r.Key, inventory.Hold{Code: r.code, Reason: r.reason})
		} else if r.Hold.Reason != "" && !r.Hold.Approved && r.fate != fateUnknown {
			p.edit(r.Key, func(entry *inventory.Entry) { entry.Hold = inventory.Hold{} })
		}
	}
}

// remove works through entries stage by stage. A stage starts once the objects
// of the one before are gone, since their finalizers may need it.
func (p *pass) remove(ctx context.Context, steps []*step, entries []inventory.Entry) *fault {
	p.outcome.pruning = len(entries) > 0
	if len(entries) == 0 {
		return nil
	}
	if !p.world.settled || p.world.rendering {
		p.lingering = "deletions wait until the source is at rest"
		return nil
	}
	if p.awaitsSuccessor() {
		p.waiting.text = "waiting for the App " + p.world.moves.takers[p.app][0] + " to take its place"
		return nil
	}
	removals := p.assess(ctx, steps, entries)
	p.awaitTaker(removals)
	p.recordHolds(removals)
	p.scheduleRecheck(removals)
	p.assessed = true
	if slices.ContainsFunc(removals, func(r *removal) bool { return r.Hold.Approved }) {
		if err := p.save(ctx); err != nil {
			return passingFault(err)
		}
	}

	var faults []*fault
	var slow *removal
	for _, batch := range batches(removals, func(r *removal) [3]int { return r.Order }) {
		if slow != nil && slices.ContainsFunc(batch, func(r *removal) bool { return r.fate == fateDelete }) {
			p.waiting.text = fmt.Sprintf("waiting for %s to go%s", slow.Key, slow.finalizers())
			break
		}
		each(p.cluster.options.Concurrency, batch, func(r *removal) { r.err = cmp.Or(r.err, p.carryOut(ctx, r)) })
		failed := false
		for _, r := range batch {
			switch {
			case r.err != nil:
				faults = append(faults, &fault{class: classify(r.err), text: fmt.Sprintf("pruning %s: %s", r.Key, p.safe(r.err.Error()))})
				failed = failed || r.fate != fateUnknown
			case r.fate == fateDying:
				slow = r
				p.lingering = fmt.Sprintf("%s is being deleted%s", r.Key, r.finalizers())
				p.dying = true
			case r.fate == fateMove:
				p.lingering = fmt.Sprintf("%s %s", r.Key, r.reason)
			}
		}
		if failed {
			break
		}
	}
	p.outcome.pruning = len(p.leaving(steps)) > 0
	return joinFaults(faults)
}

// scheduleRecheck asks for another look at holds that no watch would lift.
func (p *pass) scheduleRecheck(removals []*removal) {
	switch {
	case slices.ContainsFunc(removals, func(r *removal) bool { return r.fleeting }):
		p.recheckAt = time.Now().Add(min(time.Second<<min(p.rechecks, 10), 10*time.Minute))
		p.rechecks++
	case p.judgesAnew():
		p.recheckAt = time.Time{}
		p.rechecks = 0
	}
	if !p.recheckAt.IsZero() {
		p.again(time.Until(p.recheckAt))
	}
}

// judgesAnew reports whether standing holds are checked again in this pass.
func (p *pass) judgesAnew() bool {
	return p.afresh || p.dry || p.holdsUnjudged || !p.recheckAt.IsZero() && !p.started.Before(p.recheckAt)
}

func (p *pass) carryOut(ctx context.Context, r *removal) error {
	if r.fate == fateForget {
		if r.live != nil && !p.isOfSource(marker.OwnerOf(r.live)) {
			p.protects.Store(true) // somebody else has taken it
		}
		p.forget(r.Key)
	}
	// Nobody else would end the drain of an object that stays.
	if r.Drain.Path != "" && (r.fate == fateRelease || r.fate == fateHold || r.fate == fateMove) {
		live, err := p.resumeObject(ctx, r.Entry)
		if err != nil {
			return err
		}
		r.live = cmp.Or(live, r.live)
	}
	if r.fate != fateDelete && r.fate != fateRelease {
		return nil
	}
	// A newer revision may have taken the object back, or moved it.
	if current := p.currentWorld(); current != p.world && (!current.settled || p.superseded() || len(current.declared[r.Key]) > 0 || current.withheld[r.Key] != p.world.withheld[r.Key] || len(current.unknown) > len(p.world.unknown)) {
		r.fate = fateMove
		r.reason = "waits for a newer revision"
		return nil
	}
	if p.suspendedMeanwhile(p.app) {
		r.fate = fateMove
		r.reason = "waits until the App is resumed"
		return nil
	}
	if r.fate == fateRelease {
		return p.release(ctx, r)
	}
	gone, err := p.gate().Delete(ctx, r.judged)
	if err != nil {
		return err
	}
	p.emit(event.Event{App: p.app, Object: r.Key, Action: event.Pruned})
	r.fate = fateDying
	if gone {
		r.fate = fateForget
		r.view.deleted(r.Key, string(r.live.UID))
		p.forget(r.Key)
	}
	return nil
}

// release takes the labels off an object that stays, so that another App may adopt it.
func (p *pass) release(ctx context.Context, r *removal) error {
	patch := kube.MetadataPatch{ResourceVersion: r.live.ResourceVersion, Labels: map[string]*string{}}
	for key := range p.owner(p.app).Labels() {
		patch.Labels[key] = nil
	}
	// Only its mark keeps it from going with its namespace.
	if r.Mark == inventory.MarkKeep && marker.Keep(r.live) == "" {
		patch.Annotations = map[string]*string{marker.PruneAnnotation: new(marker.KeepValue)}
	}
	if _, err := p.client.Write().PatchMetadata(ctx, r.ref(), patch); err != nil {
		return err
	}
	r.view.deleted(r.Key, string(r.live.UID))
	p.protects.Store(true)
	p.forget(r.Key)
	p.emit(event.Event{App: p.app, Object: r.Key, Action: event.Released, Detail: r.reason})
	return nil
}

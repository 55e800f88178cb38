package sync

import (
	"context"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

// inheritRecord has a renamed App go on where it was under its old name: with its
// changes, stored outputs, rollback, request to drain and history.
func (p *pass) inheritRecord(ctx context.Context) error {
	earlier := p.world.earlierNames(&p.draft, p.givers(p.world, p.app))
	lingering := filter(earlier, func(name string) bool { return p.record(name) != nil })
	p.draft.Progress.Succeeds = strings.Join(lingering, " ")
	old := p.record(p.world.moves.renamed[p.app])
	if old == nil || old.Progress.Change == 0 || !isVacant(&p.draft) {
		return nil
	}
	outputs := old.Outputs
	if !p.dry {
		var err error
		outputs, err = copyOutputs(ctx, p.cluster.store, old, p.app)
		if err != nil {
			return err
		}
	}
	p.draft.Outputs = outputs
	p.draft.History = old.History
	p.draft.Progress = old.Progress
	p.draft.Progress.Seen = ""
	p.draft.Progress.Succeeds = strings.TrimSpace(old.App + " " + old.Progress.Succeeds)
	p.draft.Status.Revision = old.Status.Revision
	p.draft.Rollout.Pin = old.Rollout.Pin
	p.draft.Rollout.Asked = old.Rollout.Asked
	p.draft.Rollout.Deferred = old.Rollout.Deferred
	// A rollback that was asked for under the old name has yet to happen.
	wish, asked := p.requests.Rollback(old.App)
	if asked && !wish.Time.Equal(old.Rollout.Heeded.Rollback) {
		p.grantRollback(wish)
	}
	return nil
}

// isVacant reports whether an App is new, or returns to the record that its removal
// left. One that is recovering from a loss goes by the cluster alone. record may be nil.
func isVacant(record *inventory.Record) bool {
	return record == nil || record.Err == nil && !record.Progress.Lost && (record.Progress.Change == 0 || record.Progress.Seen == seenRemoved)
}

// copyOutputs stores a record's outputs again for another App, as they go with their own.
func copyOutputs(ctx context.Context, store *inventory.Store, from *inventory.Record, app string) ([]inventory.OutputRef, error) {
	var copies []inventory.OutputRef
	for _, ref := range from.Outputs {
		output, err := store.Output(ctx, ref)
		if kube.Absent(err) {
			continue
		}
		if err == nil {
			ref.Parts, err = store.SaveOutput(ctx, from.Source, app, output)
		}
		if err != nil {
			return nil, err
		}
		copies = append(copies, ref)
	}
	return copies, nil
}

// inheritEntries takes over what other Apps know of the objects that move here. A
// run that has ended and gone has no other trace, so it enters the record at once.
func (p *pass) inheritEntries(steps []*step) {
	latest := p.world.moves.renamed[p.app]
	for _, giver := range p.givers(p.world, p.app) {
		renamed := p.world.moves.carriesOn(p.app, giver.App)
		for _, s := range steps {
			entry, listed := giver.Entry(s.key)
			if _, recorded := p.entries[s.key]; recorded || !listed || p.world.takerOf(giver.App, s.key) != p.app {
				continue
			}
			if giver.App != latest && p.lists(latest, s.key) {
				continue
			}
			if prunesLess(giver.Declaration.Prune, p.policy()) {
				p.protects.Store(true)
			}
			// To an App that is not the same under a new name, it is there from before.
			s.inherited = &inventory.Entry{
				Adopted:      entry.Adopted || !renamed,
				Sensitive:    entry.Sensitive,
				WasSensitive: entry.WasSensitive,
				Generated:    entry.Generated,
				IgnoresData:  entry.IgnoresData,
				Drain:        entry.Drain,
			}
			if entry.Run.ID == "" || s.isRunHook() && !renamed {
				continue
			}
			// One that is still there may have gone by the time that it is taken.
			s.inherited.Run = entry.Run
			held := entry.Hold.Code == inventory.HoldMayHaveRun
			if s.live != nil && !held {
				continue
			}
			run := inventory.Entry{Key: s.key, Resource: entry.Resource, Order: s.order, Run: entry.Run, Adopted: s.inherited.Adopted, Rewound: entry.Rewound}
			if held {
				run.Hold = entry.Hold
			}
			p.entries[s.key] = run
			p.released = true
		}
	}
}

// inheritRewound gives a renamed App the entries that a restore has left under its old name, to be judged under the new one.
func (p *pass) inheritRewound(steps []*step) {
	old := p.record(p.world.moves.renamed[p.app])
	if old == nil {
		return
	}
	for _, s := range steps {
		entry, _ := old.Entry(s.key)
		if _, recorded := p.entries[s.key]; entry.Rewound && !recorded {
			p.entries[s.key] = entry
			p.released = true
		}
	}
}

// forgetTaken drops the entries that another App has taken. It writes to no object,
// so an App that is suspended or drained may do it.
func (p *pass) forgetTaken(ctx context.Context) {
	if len(p.world.moves.takers[p.app]) == 0 {
		return
	}
	for _, entry := range p.sortedEntries() {
		taker := p.world.takerOf(p.app, entry.Key)
		if taker == "" || !p.lists(taker, entry.Key) {
			continue
		}
		found := p.serveKey(ctx, entry.Key)
		if found.err != nil {
			continue
		}
		if live := found.view.get(entry.Key); live == nil || live.owner == p.owner(taker) {
			p.forget(entry.Key)
		}
	}
}

// awaitsSuccessor is true for a renamed App until its record has been inherited.
func (p *pass) awaitsSuccessor() bool {
	return slices.ContainsFunc(p.world.moves.takers[p.app], func(taker string) bool {
		return p.world.moves.renamed[taker] == p.app && p.covers(taker) && p.draft.Progress.Change > 0 && isVacant(p.record(taker))
	})
}

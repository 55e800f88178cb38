package sync

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// repair puts back what has drifted while the App cannot move forward, and what
// stays beside a rollback. Each object is held to the manifest that was last applied
// to it, which is in the newest render or else in the stored output.
func (p *pass) repair(ctx context.Context) {
	if p.applied && p.target.pin == nil {
		return
	}
	suspects := map[inventory.Key]bool{}
	for key, entry := range p.entries {
		if p.applied && !p.world.outlastsRollback(p.app, entry) {
			continue
		}
		found := p.serveKey(ctx, key)
		if entry.Digest == "" || entry.Run.ID != "" || entry.Hold.Reason != "" || entry.Drain.Path != "" || found.err != nil {
			continue
		}
		if live := found.view.get(key); p.thorough || live == nil || live.fingerprint != entry.Fingerprint {
			suspects[key] = true
		}
	}
	if len(suspects) > 0 && p.target != nil && p.target.bundle != nil {
		p.repairFrom(ctx, p.target.bundle, suspects)
	}
	if len(suspects) > 0 && p.target != nil && p.target.replaced != nil && p.target.replaced.bundle != nil {
		p.repairFrom(ctx, p.target.replaced.bundle, suspects)
	}
	if len(suspects) > 0 && len(p.draft.Outputs) > 0 {
		if err := p.loadStored(ctx); err != nil {
			p.repairFailed(ctx, err.Error())
			return
		}
		p.repairFrom(ctx, p.stored, suspects)
	}
}

// loadStored reads the output that was last applied whole.
func (p *pass) loadStored(ctx context.Context) error {
	b, err := p.restore(ctx, p.draft.Outputs[0])
	if err == nil {
		p.stored = b
	}
	return err
}

func (p *pass) restore(ctx context.Context, ref inventory.OutputRef) (*bundle, error) {
	if p.stored != nil && p.stored.digest == ref.Digest {
		return p.stored, nil
	}
	output, spec, err := p.cluster.storedOutput(ctx, ref)
	if err != nil {
		return nil, err
	}
	return newBundle(output, spec, p.key, p.cluster.options.StateNamespace)
}

// repairFrom repairs the suspects that b has the manifest for, and drops them from the set.
func (p *pass) repairFrom(ctx context.Context, b *bundle, suspects map[inventory.Key]bool) {
	steps := filter(p.resolve(ctx, b), func(s *step) bool {
		return s.fault == nil && suspects[s.key] && p.entries[s.key].Digest == s.digest
	})
	p.lookUp(ctx, filter(steps, func(s *step) bool { return s.live == nil }), false)
	for _, s := range steps {
		delete(suspects, s.key)
		if s.fault == nil {
			p.planStep(s)
		}
	}
	due := filter(steps, func(s *step) bool {
		if s.isRun() {
			return false // only a change starts a run, in its turn
		}
		// An object that has moved to another App is not this one's to repair.
		return s.fault == nil && s.verb.repairs() && (len(p.world.declared[s.key]) == 0 || p.world.declares(p.app, s.key))
	})
	if p.target == nil || b != p.target.bundle {
		due = filter(due, func(s *step) bool { return !p.isAheadOfRecord(ctx, s) })
	}
	if err := p.ensureNamespace(ctx, &plan{steps: due}, b); err != nil {
		p.repairFailed(ctx, err.Error())
	}
	for _, batch := range batches(due, func(s *step) [3]int { return s.order }) {
		p.perform(ctx, batch)
	}
	for _, s := range steps {
		if s.fault != nil && s.fault.class != contested {
			p.repairFailed(ctx, s.fault.text)
		}
	}
}

// isAheadOfRecord reports whether an object differs from its step through an apply that
// a crash has kept out of the record. To repair that would undo a good change.
func (p *pass) isAheadOfRecord(ctx context.Context, s *step) bool {
	recorded := p.entries[s.key].AppliedAt
	if s.live == nil || p.isNeighbours(s.live) || recorded == 0 || s.live.appliedAt <= recorded {
		return false
	}
	agrees, err := p.agrees(ctx, s)
	if err != nil {
		p.repairFailed(ctx, p.faultOf(s, err).text)
	} else if !agrees {
		p.warnOnce(event.Event{App: p.app, Action: event.Notice, Detail: s.key.String() + " was changed just before a crash, and is left as it is until the App can be applied again"})
	}
	return !agrees
}

func (p *pass) repairFailed(ctx context.Context, why string) {
	p.again(10 * time.Second)
	if ctx.Err() == nil && p.fault == nil {
		p.warnOnce(event.Event{App: p.app, Action: event.Notice, Detail: "drift could not be repaired: " + why})
	}
}

const (
	// fightRepairs repairs of one object within fightWindow are a fight.
	fightRepairs = 5
	fightWindow  = time.Minute
)

// fight is the history of repairs of one object.
type fight struct {
	repairs []time.Time
	rival   string
	// pause is zero until it is a fight, and then doubles with each repair.
	pause time.Duration
	until time.Time
}

func (f *fight) ongoing() bool { return f != nil && f.pause > 0 && time.Since(f.until) < fightWindow }

func (f *fight) String() string {
	return fmt.Sprintf("%s keeps undoing its repair, so repairs are slowed; remove the field from the manifest, or add an ignore rule", f.rival)
}

// noteRepair counts a write, if it was a repair. before is nil if the object was missing.
func (p *pass) noteRepair(s *step, before *kube.Object) {
	if !s.verb.repairs() {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	f := p.fights[s.key]
	if f == nil || f.pause > 0 && !f.ongoing() {
		f = &fight{}
		p.fights[s.key] = f
	}
	repair := inventory.Repair{Key: s.key, Time: now(), Deleted: before == nil}
	f.rival = "something that deletes it"
	if before != nil {
		repair.Editor = fields.Read(s.Kind, &before.ObjectMeta).LastEditor()
		f.rival = fmt.Sprintf("the field manager %q", repair.Editor)
	}
	p.draft.Repairs = slices.Concat([]inventory.Repair{repair}, p.draft.Repairs[:min(len(p.draft.Repairs), keptHistory-1)])
	f.repairs = append(slices.DeleteFunc(f.repairs, func(at time.Time) bool { return time.Since(at) > fightWindow }), time.Now())
	if f.pause > 0 || len(f.repairs) >= fightRepairs {
		f.pause = min(max(2*f.pause, 10*time.Second), 10*time.Minute)
		f.until = time.Now().Add(f.pause)
	}
}

// backingOff reports whether a repair must wait, and if so asks for a pass when it may go.
func (p *pass) backingOff(key inventory.Key) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	f := p.fights[key]
	if f == nil || time.Now().After(f.until) {
		return false
	}
	p.again(time.Until(f.until))
	return true
}

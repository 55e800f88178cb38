package sync

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// noteRun records how a step's Job or hook has ended.
func (p *pass) noteRun(s *step) {
	entry, recorded := p.entry(s.key)
	if !recorded || s.runID == "" {
		return
	}
	last := s.live
	if last == nil {
		last = s.view.ending(s.key)
	}
	if run := p.runOf(entry.Run, s.runID, last, s.live == nil); run != entry.Run {
		p.edit(s.key, func(entry *inventory.Entry) { entry.Run = run })
	}
}

// passOverJob keeps a rollback from running a Job again. It completed when its output
// was healthy. What is known of a later run under its name stays, for when the rollback ends.
func (p *pass) passOverJob(s *step) {
	p.passedOver[s.key] = true
	if _, recorded := p.entries[s.key]; !recorded && s.live == nil {
		p.entries[s.key] = inventory.Entry{Key: s.key, Resource: s.kind.Resource, Order: s.order, Run: inventory.Run{ID: s.runID, Result: inventory.Healthy}}
	}
	s.runID = ""
}

// runOf updates a run from the last state seen of its object, which may be nil.
func (p *pass) runOf(run inventory.Run, id string, last *observed, gone bool) inventory.Run {
	if run.ID == id && run.Result != "" {
		return run
	}
	if last != nil && last.runID == id {
		run = inventory.Run{ID: id}
		if state := p.judge(last); state.State == health.Healthy || state.State == health.Degraded {
			run.Result = inventory.Health(state.State.String())
			run.Message = p.safe(state.Message)
		}
	}
	if gone && run.ID == id && run.Result == "" {
		run.Result = inventory.Unknown
		run.Message = "it is gone, and nobody saw how it ended; change it to run it again"
	}
	return run
}

// announceRuns records the runs that are about to start, of Jobs that could
// end and vanish before they are recorded otherwise.
func (p *pass) announceRuns(ctx context.Context, steps []*step) error {
	starting := filter(steps, func(s *step) bool { return s.vanishes && s.verb == verbCreate })
	if starting == nil {
		return nil
	}
	for _, s := range starting {
		p.edit(s.key, func(entry *inventory.Entry) {
			entry.Run = inventory.Run{ID: s.runID}
			entry.Digest = s.digest
		})
	}
	return p.save(ctx)
}

// retractRun undoes announceRuns for a Job that could not be created. If it
// was created all the same, the watch will show it.
func (p *pass) retractRun(s *step) {
	if s.vanishes && s.verb == verbCreate {
		p.edit(s.key, func(entry *inventory.Entry) {
			entry.Run = inventory.Run{}
			entry.Digest = ""
		})
	}
}

// finishRuns waits for the hooks to end, and deletes those whose policy says so.
func (p *pass) finishRuns(ctx context.Context, steps []*step) {
	for _, s := range steps {
		if s.verb == verbAwait {
			p.waitFor(s.key, health.Result{State: health.Progressing, Message: "the one before it is still being deleted"})
		}
		if s.runID == "" || !s.done() {
			continue
		}
		if !s.isRunHook() {
			// A label that changes after a Job has gone changes nothing.
			if _, recorded := p.entries[s.key]; recorded && s.live == nil {
				p.edit(s.key, func(entry *inventory.Entry) { entry.Digest = s.digest })
			}
			continue
		}
		state := p.readiness(s)
		if state.State != health.Healthy {
			p.waitFor(s.key, state)
		}
		if s.live != nil && !s.live.deleting && (state.State == health.Healthy && s.hook.DeleteOnSuccess || state.State == health.Degraded && s.hook.DeleteOnFailure) {
			if err := p.deleteHook(ctx, s); err != nil {
				s.fault = p.faultOf(s, err)
			}
		}
	}
}

func (p *pass) deleteHook(ctx context.Context, s *step) error {
	// Once it is gone, only the record says that it has run.
	if err := p.save(ctx); err != nil {
		return err
	}
	live, err := p.client.Get(ctx, s.ref())
	if live == nil || string(live.UID) != s.live.uid {
		return err
	}
	if p.suspendedMeanwhile(p.app) {
		return errChanged
	}
	_, err = p.gate().Delete(ctx, p.judged(ctx, guard.DeleteRun, s, live))
	return err
}

// forgetEndings lets the views drop the endings that the stored record has, or has no use for.
func (p *pass) forgetEndings() {
	for _, s := range p.served {
		if s.err == nil {
			s.view.forgetEndings(p.owner(p.app), func(key inventory.Key) bool {
				_, wanted := p.entries[key]
				return wanted
			})
		}
	}
}

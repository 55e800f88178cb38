package rollout_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/rollout"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// given is what people have asked for, and what happens after the first pass.
type given struct {
	// Suspend and Resume name Apps. The resumption comes later.
	Suspend, Resume string
	// RollBack is the revision that web is asked to go back to, from its newest or from that of From.
	RollBack, From string
	// OutputsLost has the stored outputs deleted.
	OutputsLost bool
	// Drained lists the Apps that answer a request to drain.
	Drained []string
	// Then is a later revision.
	Then scenario.Revision
}

func (g given) requests(t *testing.T, w *scenario.World) state.Requests {
	asked := state.Undone{}
	ask := func(key string, wish state.Wish) {
		wish.By = "oncall"
		wish.Time = time.Unix(int64(len(asked)+1), 0)
		text, err := json.Marshal(wish)
		testenv.Check(t, err)
		asked[key] = string(text)
	}
	if g.Suspend != "" {
		ask("suspend."+g.Suspend, state.Wish{Reason: "an incident"})
	}
	if g.Resume != "" {
		ask("resume."+g.Resume, state.Wish{})
	}
	if record := w.Cache.Record("web"); g.RollBack != "" {
		to, err := record.RollbackTarget(g.RollBack)
		testenv.Check(t, err)
		from, _ := record.RollbackTarget(cmp.Or(g.From, record.Status.Revision))
		ask("rollback.web", state.Wish{From: from.Digest, To: to.Digest})
	}
	return state.Requests{}.With(asked)
}

// printer has the lines of a case, among them the events of its passes.
type printer struct{ out strings.Builder }

func (p *printer) say(words ...any) { fmt.Fprintln(&p.out, words...) }

func (p *printer) log() *eventlog.Log {
	return &eventlog.Log{Emit: func(e event.Event) { p.say(e.Action+":", e.Detail) }}
}

func (p *printer) block(blocked *work.Block, otherwise string) {
	if blocked == nil {
		p.say(otherwise)
	} else {
		p.say(blocked.Phase+":", blocked.Message)
	}
}

func TestGates(t *testing.T) {
	scenario.Run(t, "gates.yaml", func(t *testing.T, w *scenario.World) string {
		var p printer
		a := w.Pass(w.Case.App)
		a.Started = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC) // a Monday
		suspensions := rollout.Suspensions{App: a, Requests: scenario.Given[given](t, w.Case).requests(t, w)}
		gates := rollout.Gates{App: a, Suspensions: suspensions, EarlierClusters: func() []rollout.Peer { return nil }}
		switch suspended := suspensions.Heed(); {
		case suspended != nil:
			p.block(suspended, "")
		case a.Removed():
			p.block(gates.AwaitDependants(), "its removal goes ahead")
		default:
			p.block(gates.AwaitTurn(), "its change goes ahead")
		}
		return p.out.String()
	})
}

// TestDrains prints the pass that asks for a drain, the one after the answers, and the one that applies the change.
func TestDrains(t *testing.T) {
	scenario.Run(t, "drains.yaml", func(t *testing.T, w *scenario.World) string {
		var p printer
		for range 2 {
			a := w.Pass(w.Case.App)
			request := &rollout.DrainRequest{App: a, Outputs: storage.Outputs{App: a, Store: w.Outputs}, Log: p.log()}
			apps, err := request.Apps(t.Context())
			testenv.Check(t, err)
			if apps == nil {
				p.say("nothing is drained")
				break
			}
			a.Progress.Blocked = request.Await(apps)
			p.block(a.Progress.Blocked, fmt.Sprint("the change begins, with ", apps, " drained"))
			if a.Progress.Blocked == nil {
				conclude(w, a)
			}
			request.End()
			w.Save(a)
			if a.Draft.Record.Rollout.Asked.ID == "" {
				p.say("the request has ended")
				break
			}
			for _, app := range scenario.Given[given](t, w.Case).Drained {
				answering := w.Pass(app)
				_, answering.Draft.Record.Rollout.DrainedFor = w.Cache.DrainsOf(app)
				w.Save(answering)
			}
		}
		return p.out.String()
	})
}

// conclude applies an App, and records how it then stands.
func conclude(w *scenario.World, a *work.App) *fault.Fault {
	f := w.Apply(a)
	problems := status.Problems(a, func(key inventory.Key) status.Sighting { return status.Sighting{Live: w.Observe(key)} })
	status.Conclude(a, status.Facts{Fault: f, Assessment: status.Health(a, problems)})
	return f
}

// TestRollbacks prints which revision an App runs once its passes have come to rest.
func TestRollbacks(t *testing.T) {
	scenario.Run(t, "rollbacks.yaml", func(t *testing.T, w *scenario.World) string {
		var p printer
		g := scenario.Given[given](t, w.Case)
		requests := g.requests(t, w)
		if g.OutputsLost {
			clear(w.Outputs)
		}
		settle(t, w, "web", requests, &p)
		if g.Then != nil {
			w.Publish(g.Then, len(w.Case.Before)+1)
			settle(t, w, w.Case.App, requests, &p)
		}
		return p.out.String()
	})
}

func settle(t *testing.T, w *scenario.World, app string, requests state.Requests, p *printer) {
	for range 4 {
		a := w.Pass(app)
		outputs := storage.Outputs{App: a, Store: w.Outputs}
		rollback := rollout.Rollback{App: a, Requests: requests, Cache: w.Cache, Outputs: outputs, Log: p.log()}
		testenv.Check(t, rollout.Rename{App: a, Requests: requests, Outputs: outputs, Rollback: rollback}.Inherit(t.Context()))
		outdated, err := rollback.Follow(t.Context())
		testenv.Check(t, err)
		if !outdated && a.Bundle() != nil && !a.Draft.Record.Progress.Lost {
			rollback.IfFailed(conclude(w, a))
		}
		w.Save(a)
	}
	record := w.Cache.Record(app)
	switch {
	case record.Progress.Lost:
		p.say(app, "is left as it runs, until it is seen to agree with the source")
	case record.Rollout.Pin.To != "":
		p.say(app, "runs", record.Status.Revision+", rolled back")
	default:
		p.say(app, "runs", record.Status.Revision)
	}
}

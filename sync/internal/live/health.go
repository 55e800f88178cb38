package live

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Inspector judges the health of an App's objects for one pass.
type Inspector struct {
	App     *work.App
	Reader  *Reader
	Probes  *Probes
	Outputs storage.Outputs
	// Fight says who keeps undoing the repair of an object, or returns "".
	Fight func(inventory.Key) string

	assessed status.Assessment
}

// Assess gives the App's health and its worst objects. Problems stand for the rest of the pass, as
// whatever mends one wakes the App again. Health does not, since the pass may yet end a drain.
func (in *Inspector) Assess(ctx context.Context) status.Assessment {
	if in.assessed.Problems == nil {
		in.assessed = in.assess(ctx)
	}
	return in.assessed
}

func (in *Inspector) assess(ctx context.Context) status.Assessment {
	if !status.HasHealth(in.App) {
		return status.Assessment{}
	}
	ready := map[inventory.Key]*observed.Object{}
	problems := status.Problems(in.App, func(key inventory.Key) status.Sighting {
		served := in.Reader.Serve(ctx, key)
		if served.Err != nil {
			return status.Sighting{Err: served.Err}
		}
		object := served.Watch.await(ctx, key)
		if object != nil && object.Health.State == health.Healthy && !object.Deleting && runsContainers(served.Kind) {
			ready[key] = object
		}
		return status.Sighting{Live: object, Fight: in.Fight(key)}
	})
	problems = in.Probes.diagnose(ctx, in.App, problems, ready, func(key inventory.Key, of Trouble) string { return in.maskPod(ctx, key, of) })
	in.learnSecrets(ctx, problems)
	in.noteOutages(ctx, problems)
	return status.Health(in.App, problems)
}

// confirmWithin is how long a server may take to show that it is there.
const confirmWithin = 5 * time.Second

// noteOutages keeps the time for which the cluster was away from counting against an App's problems.
func (in *Inspector) noteOutages(ctx context.Context, problems []status.Problem) {
	memory := in.App.Memory
	for _, p := range problems {
		if served := in.Reader.Serve(ctx, p.Key); served.Err == nil {
			memory.NoteOutage(served.Watch.lastOutage())
		}
	}
	memory.NoteOutage(lease.LastOutage(ctx))
	// The watch of a server that has just begun to hang is merely quiet, so only a request tells.
	key, isDue := status.DueToBeGivenUp(in.App, problems)
	if !isDue {
		return
	}
	served := in.Reader.Serve(ctx, key)
	err := served.Err
	if err == nil {
		briefly, cancel := context.WithTimeout(ctx, confirmWithin)
		defer cancel()
		_, err = in.Reader.Client.Get(briefly, served.Ref(key))
	}
	if err != nil && fault.Classify(err) == fault.Transient {
		memory.NoteOutage(time.Now())
	}
	memory.NoteOutage(lease.LastOutage(ctx)) // the request may have outlasted the hang
}

// maskPod masks what a pod of a workload with secret values has, and the manifest does not
// have in public. The pod may be of an earlier version, whose values are no longer known.
func (in *Inspector) maskPod(ctx context.Context, key inventory.Key, of Trouble) string {
	if entry := in.App.Draft.Entry(key); !entry.Sensitive && !entry.WasSensitive {
		return of.Text
	}
	workload := in.App.Bundle().Object(key)
	if workload == nil && len(in.App.Draft.Record.Outputs) > 0 {
		if stored, err := in.Outputs.Last(ctx); err == nil {
			workload = stored.Object(key)
		}
	}
	var public []byte
	if workload != nil {
		if standIn, known := desired.WithStandIns(workload.Manifest); known {
			public = standIn.JSON
		}
	}
	return mask.Without(of.Text, of.Settings, string(public))
}

// unquotable replaces a controller's message where the secret values that it may quote are not known.
const unquotable = "its message may quote a secret value, and is left out until the App's stored output can be read"

// learnSecrets makes sure that the secret values of the live objects are known, and
// so are masked. After a restart, only the stored output may have them.
func (in *Inspector) learnSecrets(ctx context.Context, problems []status.Problem) {
	record := &in.App.Draft.Record
	isLive := func(p status.Problem) bool { return p.Live != nil }
	isSecret := func(e inventory.Entry) bool { return e.Sensitive || e.Kind == "Secret" }
	if len(record.Outputs) == 0 || !slices.ContainsFunc(problems, isLive) || !slices.ContainsFunc(record.Entries, isSecret) {
		return
	}
	if rendered := in.App.Bundle(); rendered != nil && rendered.Digest == record.Outputs[0].Digest {
		return
	}
	if _, err := in.Outputs.Last(ctx); err == nil {
		return
	}
	for i := range problems {
		if isLive(problems[i]) {
			problems[i].Message = unquotable
		}
	}
}

package rendering

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Declarations keeps in the cluster what each App of a source last declared, so that
// its children stay in force also if it cannot be rendered after a restart.
type Declarations struct {
	Source *work.Source
	State  *state.Client
	Emit   func(event.Event)

	// memory is guarded by the Loop's lock, and so is latest, which counts the savers.
	memory dialect.Memory
	latest int

	saving sync.Mutex
	// stored is nil until it has been read. saved is the last saver that has run.
	stored map[string][]byte
	saved  int
}

// load reads what is stored, once. guard is the Loop's lock.
func (d *Declarations) load(ctx context.Context, guard *sync.Mutex) error {
	d.saving.Lock()
	defer d.saving.Unlock()
	if d.stored != nil {
		return nil
	}
	stored, err := d.State.Declarations(ctx, d.Source.Name)
	if err != nil {
		return fmt.Errorf("reading what the source's Apps last declared: %w", err)
	}
	d.stored = stored
	guard.Lock()
	defer guard.Unlock()
	for app, declarations := range stored {
		if err := d.memory.Restore(app, declarations); err != nil {
			d.Emit(event.Event{Action: event.Notice, Detail: err.Error() + "; they are stored anew once it has been rendered"})
		}
	}
	return nil
}

// saver returns a function that stores what the memory has now. It is called with the Loop's lock held, and its result without.
func (d *Declarations) saver() func(context.Context) {
	if d.Source.DryRun || d.Source.Only != nil {
		return func(context.Context) {}
	}
	d.latest++
	turn, wanted := d.latest, d.memory.Declarations()
	return func(ctx context.Context) {
		d.saving.Lock()
		defer d.saving.Unlock()
		if turn < d.saved {
			return
		}
		d.saved = turn
		if err := d.save(ctx, wanted); err != nil && ctx.Err() == nil {
			d.Emit(event.Event{Action: event.Notice, Detail: "what the source's Apps declare could not be stored: " + err.Error()})
		}
	}
}

func (d *Declarations) save(ctx context.Context, wanted map[string][]byte) (failures error) {
	for app := range d.stored {
		if wanted[app] == nil {
			wanted[app] = nil
		}
	}
	for app, declarations := range wanted {
		if stored, has := d.stored[app]; has && declarations != nil && bytes.Equal(stored, declarations) {
			continue
		}
		err := d.State.SaveDeclarations(ctx, d.Source.Name, app, declarations)
		switch {
		case err != nil:
			failures = errors.Join(failures, err)
		case declarations == nil:
			delete(d.stored, app)
		default:
			d.stored[app] = declarations
		}
	}
	return failures
}

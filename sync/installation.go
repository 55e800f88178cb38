package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/render"
)

// vetInstallation refuses an output with which trimtab would not start, or would
// no longer read this source, since no later commit could then mend it. It
// returns the notices for one that it lets pass.
func vetInstallation(ctx context.Context, e *engine, app render.App, output *render.Output, own func(files map[string]string) error) (notices []string, err error) {
	next := config.Find(output.Objects, app.Spec.Namespace)
	for _, carried := range next.Configurations {
		err := carried.Check()
		followed := declaresSource(carried, e.name)
		if followed && own != nil {
			refusal := own(carried.Files)
			if err == nil && refusal != nil {
				return nil, fmt.Errorf("%s: %w", carried.Position, refusal)
			}
		}
		if err == nil && (followed || !carried.Whole) {
			continue
		}
		running := runningInstallation(ctx, e, app)
		if err == nil {
			if followsSource(running, e.name) && !followsSource(next, e.name) {
				return nil, fmt.Errorf("%s: this Configuration drops the source %s, so no later commit could undo it; if that is meant, annotate its ConfigMap or Secret with %s",
					carried.Position, e.name, config.UncheckedMark)
			}
			continue
		}
		invalid, isInvalid := errors.AsType[*config.InvalidError](err)
		if !isInvalid || !invalid.UnknownField || running.Images == nil || slices.Equal(running.Images, next.Images) {
			return nil, err
		}
		notices = append(notices, carried.Position+": this Configuration has a field that this trimtab does not know; it is left to the new image to judge")
	}
	return notices, nil
}

func declaresSource(c config.Carried, source string) bool {
	return slices.Contains(c.Files.Outline().Sources, source)
}

func followsSource(i config.Installation, source string) bool {
	return slices.ContainsFunc(i.Configurations, func(c config.Carried) bool { return declaresSource(c, source) })
}

// runningInstallation is that of the App's output last applied whole. It is zero if that is not known.
func runningInstallation(ctx context.Context, e *engine, app render.App) config.Installation {
	record := e.record(app.Name)
	if record == nil || len(record.Outputs) == 0 {
		return config.Installation{}
	}
	stored, err := e.cluster.store.Output(ctx, record.Outputs[0])
	if err != nil {
		return config.Installation{}
	}
	output, spec, err := restoreOutput(stored)
	if err != nil {
		return config.Installation{}
	}
	return config.Find(output.Objects, spec.Namespace)
}

// completeVetted is engine.complete for a target that may install trimtab. own may be nil.
func completeVetted(ctx context.Context, e *engine, t *target, own func(files map[string]string) error) *target {
	var notices []string
	if t.err == nil {
		notices, t.err = vetInstallation(ctx, e, t.app, t.output, own)
	}
	e.complete(t)
	if t.bundle != nil {
		t.bundle.notices = append(notices, t.bundle.notices...)
	}
	return t
}

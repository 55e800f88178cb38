package rendering

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Vetter makes the targets of Apps that may install trimtab itself.
type Vetter struct {
	Source  *work.Source
	Records work.Records
	Store   *inventory.Store
	// OwnConfiguration, if set, judges the files of a Configuration that declares this very source.
	OwnConfiguration func(files map[string]string) error
}

// Target takes an App's output, or the error that stands in its place.
func (v Vetter) Target(ctx context.Context, app render.App, output *render.Output, err error) *desired.Target {
	var notices []string
	if err == nil {
		notices, err = v.vet(ctx, app, output)
	}
	t := v.Source.Builder.Target(app, output, err)
	if t.Bundle != nil {
		t.Bundle.Notices = append(notices, t.Bundle.Notices...)
	}
	return t
}

// vet refuses an output with which trimtab would not start, or would
// no longer read this source, since no later commit could then mend it. It
// returns the notices for one that it lets pass.
func (v Vetter) vet(ctx context.Context, app render.App, output *render.Output) (notices []string, err error) {
	next := config.Find(output.Objects, app.Spec.Namespace)
	for _, carried := range next.Configurations {
		err := carried.Check()
		followed := declaresSource(carried, v.Source.Name)
		if followed && v.OwnConfiguration != nil {
			refusal := v.OwnConfiguration(carried.Files)
			if err == nil && refusal != nil {
				return nil, fmt.Errorf("%s: %w", carried.Position, refusal)
			}
		}
		if err == nil && !carried.Whole {
			continue
		}
		running := v.running(ctx, app)
		if err == nil {
			if how := locksOut(running, next, v.Source.Name, v.Source.Origin); how != "" {
				return nil, fmt.Errorf("%s: this Configuration %s, so no later commit could undo it; if that is meant, annotate its ConfigMap or Secret with %s",
					carried.Position, how, config.UncheckedMark)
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

// followers returns the outlines of an installation's Configurations that have a source.
func followers(i config.Installation, source string) (outlines []config.Outline) {
	for _, carried := range i.Configurations {
		if declaresSource(carried, source) {
			outlines = append(outlines, carried.Files.Outline())
		}
	}
	return outlines
}

// locksOut says how the next installation would stop applying the source that the running one follows, or returns "".
func locksOut(running, next config.Installation, source, origin string) string {
	before := followers(running, source)
	after := followers(next, source)
	if len(before) == 0 {
		return ""
	}
	was := before[0]
	switch {
	case len(after) == 0:
		return "drops the source " + source
	case len(before) > 1 || len(after) > 1:
		return "" // several workloads share the work in a way of their own
	case after[0].Origin != was.Origin && after[0].Origin != origin:
		return "has another origin"
	case after[0].ShardIndex != was.ShardIndex:
		return "gives every replica another shard"
	case after[0].Cramped && !was.Cramped:
		return "has render limits that its own App may not fit in"
	}
	return ""
}

// running is the installation of the App's output last applied whole. It is zero if that is not known.
func (v Vetter) running(ctx context.Context, app render.App) config.Installation {
	record := v.Records.Record(app.Name)
	if record == nil || len(record.Outputs) == 0 {
		return config.Installation{}
	}
	output, spec, err := storage.ReadOutput(ctx, v.Store, record.Outputs[0])
	if err != nil {
		return config.Installation{}
	}
	return config.Find(output.Objects, spec.Namespace)
}

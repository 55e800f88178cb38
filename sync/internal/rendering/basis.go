package rendering

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
)

// references holds the ConfigMaps and Secrets that a render took variables or values from, as it read them, and what its charts looked up.
type references struct {
	mu       sync.Mutex
	content  map[inventory.Key][]byte
	lookedUp findings
}

// noting returns a resolver whose answers r keeps.
func (r *references) noting(resolver render.Resolver) render.Resolver {
	read := resolver.Read
	resolver.Read = func(ctx context.Context, query render.Query) ([]byte, error) {
		content, err := read(ctx, query)
		if !query.Lookup {
			r.note(inventory.Key{Kind: query.Kind, Namespace: query.Namespace, Name: query.Name}, content)
		} else if err == nil {
			r.noteLookup(query, content)
		}
		return content, err
	}
	return resolver
}

func (r *references) note(key inventory.Key, content []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.content == nil {
		r.content = map[inventory.Key][]byte{}
	}
	r.content[key] = content
}

func (r *references) noteLookup(query render.Query, content []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lookedUp == nil {
		r.lookedUp = findings{}
	}
	r.lookedUp[query] = content
}

// origins are all that an output follows from, but for its remotes.
type origins struct {
	asked render.Asked
	// inputs is the digest of the spec, and of the files that were asked for.
	inputs     string
	references map[inventory.Key][]byte
}

// basis ties some origins to the digest of an output.
func (r *Renderer) basis(of origins, output string) inventory.Basis {
	objects := slices.SortedFunc(maps.Keys(of.references), inventory.Key.Compare)
	parts := []string{output, of.inputs, fmt.Sprintf("%q %q", r.Source.Cluster, r.Vars)}
	for _, key := range objects {
		parts = append(parts, key.String(), string(of.references[key]))
	}
	return inventory.Basis{Read: of.asked.Read, Probed: of.asked.Probed, Objects: objects, Digest: r.Source.Builder.Digester.Of(parts...)}
}

// basisOf returns that of a target which has just been rendered with remotes. It
// is zero if that would be too long for a record.
func (r *Renderer) basisOf(t *desired.Target, snapshot *source.Snapshot, read *references) inventory.Basis {
	asked, known := r.Render.Asked(t.App.Name, t.Output)
	if !known || t.Bundle == nil || len(asked.Read)+len(asked.Probed) > limit.BasisNames {
		return inventory.Basis{}
	}
	read.mu.Lock()
	defer read.mu.Unlock()
	return r.basis(origins{asked: asked, inputs: asked.Inputs(snapshot, t.App), references: read.content}, t.Digest)
}

// lastRender answers for a target whose remotes are unreachable. If nothing else that the
// App was last rendered from has changed, it returns the stored output of that render,
// which is newer than a copy on disk may be. Otherwise, and in doubt, it returns nil.
func (r *Renderer) lastRender(ctx context.Context, snapshot *source.Snapshot, t, previous *desired.Target, outage error) *desired.Target {
	record := r.Records.Record(t.App.Name)
	if record == nil || record.Basis.Digest == "" {
		return nil
	}
	now, err := r.originsNow(ctx, snapshot, t.App, record.Basis)
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(record.Outputs, func(o inventory.OutputRef) bool { return r.basis(now, o.Digest).Digest == record.Basis.Digest })
	if i < 0 || record.Outputs[i].Digest == t.Digest {
		return nil
	}
	if previous != nil && previous.Basis.Digest == record.Basis.Digest && reflect.DeepEqual(previous.App, t.App) {
		return previous
	}
	output, spec, err := storage.ReadOutput(ctx, r.Store, record.Outputs[i])
	if err != nil {
		return nil
	}
	if t.App.Spec.Recipe != nil {
		output.Ignore = spec.Ignore
	}
	output.Inputs = now.inputs
	output.Notices = []string{"a remote cannot be reached, and nothing else has changed, so the App stands as it was last rendered: " + redact.URLs(outage.Error())}
	last := r.Source.Builder.Target(t.App, output, nil)
	if last.Bundle == nil || wouldPrune(last.Bundle, record) {
		return nil
	}
	last.Stands = true
	last.Basis = r.basis(now, last.Digest)
	return last
}

func (r *Renderer) originsNow(ctx context.Context, snapshot *source.Snapshot, app render.App, basis inventory.Basis) (origins, error) {
	asked := render.Asked{Read: basis.Read, Probed: basis.Probed}
	now := origins{asked: asked, inputs: asked.Inputs(snapshot, app), references: map[inventory.Key][]byte{}}
	for _, key := range basis.Objects {
		content, err := r.Resolver.read(ctx, render.Query{APIVersion: "v1", Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
		if err != nil {
			return origins{}, err
		}
		now.references[key] = content
	}
	return now, nil
}

// wouldPrune reports whether a record has an object that a bundle lacks, and whose deletion
// is not held. A stored output does not say which objects were only marked not to be applied.
func wouldPrune(b *desired.Bundle, record *inventory.Record) bool {
	return slices.ContainsFunc(record.Entries, func(entry inventory.Entry) bool { return b.Object(entry.Key) == nil && entry.Hold.Reason == "" })
}

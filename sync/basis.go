package sync

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	gosync "sync"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
)

// references holds the ConfigMaps and Secrets that a render took variables or values from, as it read them.
type references struct {
	mu      gosync.Mutex
	content map[inventory.Key][]byte
}

// noting returns a resolver whose answers r keeps.
func (r *references) noting(resolver render.Resolver) render.Resolver {
	read := resolver.Read
	resolver.Read = func(ctx context.Context, query render.Query) ([]byte, error) {
		content, err := read(ctx, query)
		if !query.Lookup {
			r.note(inventory.Key{Kind: query.Kind, Namespace: query.Namespace, Name: query.Name}, content)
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

// origins are all that an output follows from, but for its remotes.
type origins struct {
	asked render.Asked
	// inputs is the digest of the spec, and of the files that were asked for.
	inputs     string
	references map[inventory.Key][]byte
}

// basis ties the origins to the output with a digest.
func (o origins) basis(e *engine, output string) inventory.Basis {
	objects := slices.SortedFunc(maps.Keys(o.references), inventory.Key.Compare)
	parts := []string{output, o.inputs, fmt.Sprintf("%q %q", e.cluster.Name(), e.job.Vars)}
	for _, key := range objects {
		parts = append(parts, key.String(), string(o.references[key]))
	}
	return inventory.Basis{Read: o.asked.Read, Probed: o.asked.Probed, Objects: objects, Digest: e.key.of(parts...)}
}

// basisOf returns that of a target which has just been rendered with remotes. It
// is zero if that would be too long for a record.
func (s *survey) basisOf(t *target, snapshot *source.Snapshot, read *references) inventory.Basis {
	asked, known := s.renderer.Asked(t.app.Name, t.output)
	if !known || t.bundle == nil || len(asked.Read)+len(asked.Probed) > limit.BasisNames {
		return inventory.Basis{}
	}
	read.mu.Lock()
	defer read.mu.Unlock()
	return origins{asked, asked.Inputs(snapshot, t.app), read.content}.basis(s.engine, t.digest)
}

// standIn answers for a target whose remotes are unreachable. If nothing else
// that the App was last rendered from has changed, it returns the stored output
// of that render, which is newer than a copy on disk may be. Otherwise, and in
// doubt, it returns t.
func (s *survey) standIn(ctx context.Context, snapshot *source.Snapshot, t, previous *target, outage error) *target {
	e := s.engine
	record := e.record(t.app.Name)
	if record == nil || record.Basis.Digest == "" {
		return t
	}
	now, err := s.originsNow(ctx, snapshot, t.app, record.Basis)
	if err != nil {
		return t
	}
	i := slices.IndexFunc(record.Outputs, func(o inventory.OutputRef) bool { return now.basis(e, o.Digest).Digest == record.Basis.Digest })
	if i < 0 || record.Outputs[i].Digest == t.digest {
		return t
	}
	if previous != nil && previous.basis.Digest == record.Basis.Digest && reflect.DeepEqual(previous.app, t.app) {
		return previous
	}
	output, _, err := e.cluster.storedOutput(ctx, record.Outputs[i])
	if err != nil {
		return t
	}
	output.Inputs = now.inputs
	output.Notices = []string{"a remote cannot be reached, and nothing else has changed, so the App stands as it was last rendered: " + redact.URLs(outage.Error())}
	standing := e.complete(&target{app: t.app, output: output})
	if standing.bundle == nil || wouldPrune(standing.bundle, record) {
		return t
	}
	standing.bundle.deleteHook = record.Declaration.DeleteHook
	standing.basis = now.basis(e, standing.digest)
	return standing
}

func (s *survey) originsNow(ctx context.Context, snapshot *source.Snapshot, app render.App, basis inventory.Basis) (now origins, err error) {
	now.asked = render.Asked{Read: basis.Read, Probed: basis.Probed}
	now.inputs = now.asked.Inputs(snapshot, app)
	now.references = map[inventory.Key][]byte{}
	for _, key := range basis.Objects {
		now.references[key], err = s.resolver.read(ctx, render.Query{APIVersion: "v1", Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
		if err != nil {
			return origins{}, err
		}
	}
	return now, nil
}

// wouldPrune reports whether a record has an object that a bundle lacks, and
// whose deletion is not held. A stored output does not say which objects were
// only marked not to be applied.
func wouldPrune(b *bundle, record *inventory.Record) bool {
	declared := map[inventory.Key]bool{}
	for _, o := range b.objects {
		declared[keyOf(o.Object, true)] = true
		declared[keyOf(o.Object, false)] = true
	}
	return slices.ContainsFunc(record.Entries, func(entry inventory.Entry) bool { return !declared[entry.Key] && entry.Hold.Reason == "" })
}

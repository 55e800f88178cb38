package catalog

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/inventory"
)

// A Change shows this many objects, and the text of none that is larger than this.
const editsShown, editBytes = 50, 256 << 10

// Change is what the output that was last applied has changed.
type Change struct {
	// From is the last healthy revision before To, and empty if there is none.
	From, To string
	Edits    []Edit
	// More counts the objects that are left out.
	More int
}

// Edit is the part of a Change that is about one object.
type Edit struct {
	Key inventory.Key
	// Verb is added, changed or removed.
	Verb string
	// Diff is a unified one with no header. Withheld says why there is none.
	Diff, Withheld string
}

// LastChange compares the two newest outputs that are stored. It shows no secret value.
func (f Found) LastChange(ctx context.Context) (change Change, err error) {
	if len(f.Record.Outputs) == 0 || f.Cluster == nil {
		return change, nil
	}
	var before, after map[inventory.Key]inventory.Manifest
	change.To = f.Record.Outputs[0].Revision
	after, err = f.manifests(ctx, f.Record.Outputs[0])
	if err == nil && len(f.Record.Outputs) > 1 {
		change.From = f.Record.Outputs[1].Revision
		before, err = f.manifests(ctx, f.Record.Outputs[1])
	}
	if err != nil {
		return Change{}, err
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.SortFunc(keys, inventory.Key.Compare)
	keys = slices.DeleteFunc(slices.Compact(keys), func(key inventory.Key) bool { return bytes.Equal(before[key].Object, after[key].Object) })
	for _, key := range keys[:min(len(keys), editsShown)] {
		change.Edits = append(change.Edits, editOf(key, before[key], after[key]))
	}
	change.More = len(keys) - len(change.Edits)
	return change, nil
}

func (f Found) manifests(ctx context.Context, ref inventory.OutputRef) (map[inventory.Key]inventory.Manifest, error) {
	output, err := f.Cluster.Inventory().Output(ctx, ref)
	all := map[inventory.Key]inventory.Manifest{}
	for _, m := range output.Guarded() {
		u := unstructured.Unstructured{Object: contentOf(m)}
		all[inventory.Key{Group: u.GroupVersionKind().Group, Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}] = m
	}
	return all, err
}

// contentOf returns nil for the zero Manifest.
func contentOf(m inventory.Manifest) (content map[string]any) {
	_ = kubejson.Unmarshal(m.Object, &content)
	return content
}

func editOf(key inventory.Key, before, after inventory.Manifest) Edit {
	edit := Edit{Key: key, Verb: "changed"}
	if before.Object == nil {
		edit.Verb = "added"
	} else if after.Object == nil {
		edit.Verb = "removed"
	}
	was := mask.Object{Manifest: before.Object, StandIn: before.StandIn, Sensitive: before.Sensitive}
	is := mask.Object{Manifest: after.Object, StandIn: after.StandIn, Sensitive: after.Sensitive}
	switch {
	case is.Opaque() || after.Object == nil && was.Opaque():
		edit.Withheld = "it holds secret values"
	case max(len(before.Object), len(after.Object)) > editBytes:
		edit.Withheld = "it is too large"
	default:
		maskedBefore, maskedAfter := mask.Manifests(was, is)
		diff := udiff.Unified("", "", mask.YAML(maskedBefore), mask.YAML(maskedAfter))
		edit.Diff = diff[max(0, strings.Index(diff, "@@")):]
		if was.Veiled() || is.Veiled() {
			edit.Diff = strings.Replace(edit.Diff, " @@\n", " @@ it holds secret values, which are masked\n", 1)
		}
		if edit.Diff == "" && is.Veiled() {
			edit.Withheld = "only its secret values have changed"
		}
	}
	return edit
}

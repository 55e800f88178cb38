package desired

import (
	"cmp"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Selection picks objects from stored outputs.
type Selection struct {
	Wanted []inventory.Key
	// Spare reports whether configuration may come along with a wanted object that refers to it.
	Spare func(inventory.Key) bool
	// Moves reports whether a whole release comes with a wanted object of it, and so its hooks for rollbacks and removals.
	Moves func(release string) bool
}

// Excerpt returns what a stored output has of a selection. It has no other hook and nothing
// else that runs to an end, since a rollback runs none of another App's again.
func (sel Selection) Excerpt(stored inventory.Output) (inventory.Excerpt, error) {
	objects, _, err := placed(stored)
	if err != nil {
		return inventory.Excerpt{}, err
	}
	excerpt := inventory.Excerpt{Output: inventory.Output{Spec: stored.Spec, Secrets: stored.Secrets, Traced: true}}
	manifests := stored.Guarded()
	var wanted, others []int
	for i, o := range objects {
		at := slices.IndexFunc(sel.Wanted, func(key inventory.Key) bool { return key == KeyOf(o, key.Namespace != "") })
		if at < 0 {
			others = append(others, i)
		} else if isLasting(o) {
			wanted = append(wanted, i)
			excerpt.Keys = append(excerpt.Keys, sel.Wanted[at])
		}
	}
	used := configurationOf(objects, wanted)
	needed := list.Filter(others, func(i int) bool {
		o := objects[i]
		isSibling := func(other int) bool { return objects[other].Release == o.Release }
		if hook, _ := marker.HookOf(o.Content().GetAnnotations()); hook.On(marker.Rollback, marker.Removal) { // it was applied
			return o.Release != "" && sel.Moves(o.Release) && slices.ContainsFunc(wanted, isSibling)
		}
		return used[KeyOf(o, true)] && sel.Spare(KeyOf(o, true)) && isLasting(o)
	})
	for _, i := range slices.Concat(wanted, needed) {
		excerpt.Output.Manifests = append(excerpt.Output.Manifests, manifests[i])
	}
	return excerpt, nil
}

// placed returns a stored output's objects with their namespaces filled in.
func placed(stored inventory.Output) ([]render.Object, render.AppSpec, error) {
	output, spec, err := FromStored(stored)
	for i, o := range output.Objects {
		output.Objects[i].Namespace = cmp.Or(o.Namespace, spec.Namespace)
	}
	return output.Objects, spec, err
}

// configurationOf returns what some of the objects refer to, directly or as through a ServiceAccount.
func configurationOf(objects []render.Object, users []int) map[inventory.Key]bool {
	used := map[inventory.Key]bool{}
	for users = slices.Clone(users); len(users) > 0; users = users[1:] {
		user := objects[users[0]]
		for _, to := range fields.References(user.Content().Object) {
			key := inventory.Key{Kind: to.Kind, Namespace: cmp.Or(to.Namespace, user.Namespace), Name: to.Name}
			at := slices.IndexFunc(objects, func(o render.Object) bool { return KeyOf(o, true) == key })
			if at >= 0 && !used[key] {
				used[key] = true
				users = append(users, at)
			}
		}
	}
	return used
}

func isLasting(o render.Object) bool {
	hook, err := marker.HookOf(o.Content().GetAnnotations())
	return err == nil && hook.Turns == nil && !Runs(o.GroupKind())
}

// Restored returns the bundle that a rollback to a stored output applies: its own objects,
// and the earlier versions of those that have moved in since and for which isWanted is true.
func (bd Builder) Restored(ref inventory.OutputRef, stored inventory.Output, isWanted func(inventory.Key, inventory.Excerpt) bool) (*Bundle, error) {
	output, spec, err := FromStored(stored)
	if err != nil {
		return nil, err
	}
	b, err := bd.Bundle(output, spec)
	if err != nil {
		return nil, err
	}
	for _, received := range stored.Received {
		lacks := func(key inventory.Key) bool { return b.Object(key) == nil }
		wanted := list.Filter(received.Keys, func(key inventory.Key) bool { return isWanted(key, received) && lacks(key) })
		excerpt, err := Selection{Wanted: wanted, Spare: lacks, Moves: func(release string) bool { return !b.HasChart(release) }}.Excerpt(received.Output)
		if err != nil {
			return nil, err
		}
		objects, theirs, err := placed(excerpt.Output)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			rule := render.IgnoreRule{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
			rule.Paths, rule.Managers = ignoredIn(o, theirs.Ignore)
			spec.Ignore = append(spec.Ignore, rule)
		}
		output.Objects = slices.Concat(output.Objects, objects)
		output.Secrets = slices.Concat(output.Secrets, excerpt.Output.Secrets)
		b, err = bd.Bundle(output, spec)
		if err != nil {
			return nil, err
		}
		// It is the same revision, and must not be stored again as if all of it were the App's own.
		b.Digest = ref.Digest
		b.HooksDigest = ref.Hooks
	}
	return b, nil
}

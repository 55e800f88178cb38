package render

import (
	"cmp"
	"reflect"
	"slices"
)

// dropRepeats drops each draft from first on that says the same as an earlier one from since on.
// Charts repeat objects, as when two subcharts bring one ClusterRole, and helm takes that.
// namespace is for those that name none.
func (s *drafts) dropRepeats(since, first int, namespace string) {
	identityOf := func(d draft) identity {
		return identity{d.object.GroupKind().String(), cmp.Or(d.object.Namespace, namespace), d.object.Name}
	}
	placed := func(d draft) map[string]any {
		u := d.content()
		u.SetNamespace(identityOf(d).namespace)
		return u.Object
	}
	earlier := map[identity][]draft{}
	kept := s.all[:since]
	for i := since; i < len(s.all); i++ {
		d := s.all[i]
		id := identityOf(d)
		if i >= first && slices.ContainsFunc(earlier[id], func(other draft) bool { return reflect.DeepEqual(placed(other), placed(d)) }) {
			s.written -= len(d.object.JSON)
			continue
		}
		earlier[id] = append(earlier[id], d)
		kept = append(kept, d)
	}
	s.all = kept
}

package health

import (
	"cmp"
	"fmt"
	"slices"
)

// isAbout reports whether an item of a route's status.parents is about one of its spec.parentRefs.
// Controllers may fill in the defaults, and some leave out the port.
func isAbout(r report, item, declared map[string]any) bool {
	answered, _ := item["parentRef"].(map[string]any)
	same := func(name, byDefault string) bool {
		return cmp.Or(text(answered[name]), byDefault) == cmp.Or(text(declared[name]), byDefault)
	}
	port := count(answered, "port")
	return same("name", "") && same("namespace", r.object.GetNamespace()) && same("kind", "Gateway") &&
		same("sectionName", "") && (port == 0 || port == count(declared, "port"))
}

// isFormerParent is true for what a route's status still says of a parent that has left its spec.
func isFormerParent(r report, item map[string]any) bool {
	declared := mappings(r.object.Object, "spec", "parentRefs")
	isNamed := text(field(item, "parentRef", "name")) != ""
	return isNamed && declared != nil && !slices.ContainsFunc(declared, func(to map[string]any) bool { return isAbout(r, item, to) })
}

// unansweredParents names the parents that have neither accepted a route nor refused it.
func unansweredParents(r report) (names []string) {
	for _, declared := range mappings(r.object.Object, "spec", "parentRefs") {
		answers := func(item map[string]any) bool {
			return isAbout(r, item, declared) && slices.ContainsFunc(conditionsIn(item, ""), func(c condition) bool { return c.kind == "Accepted" })
		}
		if !slices.ContainsFunc(mappings(r.status, "parents"), answers) {
			names = append(names, parentName(declared))
		}
	}
	return names
}

func parentName(reference map[string]any) string {
	name := text(reference["name"])
	if namespace := text(reference["namespace"]); namespace != "" {
		name = namespace + "/" + name
	}
	if section := text(reference["sectionName"]); section != "" {
		name += ", section " + section
	}
	if port := count(reference, "port"); port != 0 {
		name += fmt.Sprint(", port ", port)
	}
	return name
}

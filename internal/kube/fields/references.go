package fields

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Reference names a ConfigMap, a Secret or a ServiceAccount.
type Reference struct {
	Kind string
	// Namespace is empty for that of the object which has the reference.
	Namespace, Name string
}

var (
	// referring matches the name of a field that says what it refers to, as secretName and configMapKeyRef do.
	referring = regexp.MustCompile(`(configmap|secret|credential|certificate|serviceaccount)s?(names?|(key)?refs?|keyselector)?$`)
	referred  = map[string]string{
		"configmap": "ConfigMap", "secret": "Secret", "credential": "Secret", "certificate": "Secret", "serviceaccount": "ServiceAccount",
	}
	separators = strings.NewReplacer("-", "", "_", "")
)

// References returns those in an object, or in its spec. No schema marks a reference, so it goes by the
// conventions of Kubernetes' own kinds, which custom ones follow: the name of the field says the kind,
// or a kind stands beside the name, or a key does, which only a ConfigMap or a Secret has.
func References(content map[string]any) (found []Reference) {
	for field, value := range content {
		// What a ConfigMap or a Secret holds is not read by Kubernetes.
		if field != "data" && field != "stringData" {
			found = appendReferences(found, field, value)
		}
	}
	return found
}

func appendReferences(found []Reference, field string, value any) []Reference {
	switch value := value.(type) {
	case string:
		if kind := kindReferredBy(field); kind != "" {
			found = append(found, Reference{Kind: kind, Name: value})
		}
	case []any:
		for _, item := range value {
			found = appendReferences(found, field, item)
		}
	case map[string]any:
		if strings.HasSuffix(strings.ToLower(field), "labels") || field == "selector" || field == "nodeSelector" {
			return found
		}
		namespace, _ := value["namespace"].(string)
		for _, kind := range kindsNamedIn(field, value) {
			found = append(found, Reference{Kind: kind, Namespace: namespace, Name: nameOf(value)})
		}
		for name, child := range value {
			found = appendReferences(found, name, child)
		}
	}
	return found
}

// kindsNamedIn returns the kinds of which the name in a mapping may be that of an object.
func kindsNamedIn(field string, mapping map[string]any) []string {
	if nameOf(mapping) == "" {
		return nil
	}
	stated, _ := mapping["kind"].(string)
	switch kind := cmp.Or(stated, kindReferredBy(field)); {
	case slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, kind):
		return []string{kind}
	case kind == "" && mapping["key"] != nil:
		return []string{"ConfigMap", "Secret"}
	}
	return nil
}

func kindReferredBy(field string) string {
	if match := referring.FindStringSubmatch(separators.Replace(strings.ToLower(field))); match != nil {
		return referred[match[1]]
	}
	return ""
}

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// convertWidgets is a conversion webhook. Each field of a spec, at any depth, has the version at the end of its name.
func convertWidgets(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Request struct {
			UID, DesiredAPIVersion string
			Objects                []map[string]any
		}
	}
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		return
	}
	asked := review.Request
	for _, object := range asked.Objects {
		object["apiVersion"] = asked.DesiredAPIVersion
		if spec, has := object["spec"]; has {
			object["spec"] = convertValue(spec, path.Base(asked.DesiredAPIVersion))
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "ConversionReview",
		"response":   map[string]any{"uid": asked.UID, "result": map[string]any{"status": "Success"}, "convertedObjects": asked.Objects},
	})
}

// convertValue also changes the value of b, which is negative in v2 alone.
func convertValue(value any, version string) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = convertValue(item, version)
		}
	case map[string]any:
		renamed := map[string]any{}
		for name, field := range value {
			stem, from, _ := strings.Cut(name, "_")
			if stem == "b" && (from == "v2") != (version == "v2") {
				field = -field.(float64)
			}
			renamed[stem+"_"+version] = convertValue(field, version)
		}
		return renamed
	}
	return value
}

// convertedWidgets is a CRD for convertWidgets that stores v2. A name that starts with - is not served.
func convertedWidgets(clientConfig string, names ...string) string {
	var versions []string
	for _, name := range names {
		name, withdrawn := strings.CutPrefix(name, "-")
		properties := strings.ReplaceAll(`a_V: {type: integer}, b_V: {type: integer}, c_V: {type: integer}, theirs_V: {type: integer},
  items_V: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id_V],
    items: {type: object, required: [id_V], properties: {id_V: {type: integer}, c_V: {type: integer}}}}`, "V", name)
		versions = append(versions, fmt.Sprintf("{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
			name, !withdrawn, name == "v2", properties))
	}
	conversion := "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + clientConfig + "}}, "
	return strings.Replace(crd(versions...), "scope:", conversion+"scope:", 1)
}

func TestAnObjectMovesBetweenVersionsThatAWebhookConverts(t *testing.T) {
	e := setUp(t)
	hook := e.serveTLS(convertWidgets)
	// What leaves has the value of the operator's field, has a value that is converted, or is in a list.
	const full, less = "{a_V: 1, b_V: 2, c_V: 9, items_V: [{id_V: 1, c_V: 3}, {id_V: 2}]}", "{a_V: 5, items_V: [{id_V: 1}]}"
	const withTheirs = `{"a_v2":5,"items_v2":[{"id_v2":1}],"theirs_v2":9}`
	at := func(version, name, spec string) files {
		return files{name + ".yaml": widgetAt(version, name, strings.ReplaceAll(spec, "V", version))}
	}
	versions := func(names ...string) files { return files{"crd.yaml": convertedWidgets(hook, names...)} }
	patch := func(version, name, spec string) {
		e.kubectl("", "patch", "-n", "$NS", "widgets."+version+".$NS.example.com", name, "--field-manager=operator", "--type=merge", "-p", `{"spec": `+spec+`}`)
	}
	deliver := func(content files, name, want string, removed ...string) {
		t.Helper()
		e.write(content)
		shown := e.exits(1, "diff", "src")
		e.contains(shown, removed...)
		testenv.Lacks(t, shown, "-  theirs", "error")
		uid := e.uid(widgetKind + "/" + name)
		e.apply(nil)
		e.is(widgetKind+"/"+name, ".spec", want)
		e.stillIs(widgetKind+"/"+name, uid)
		e.ok("diff", "src")
	}
	e.apply(merged(versions("v1", "v2", "v0", "v0alpha1"),
		at("v1", "w", full), at("v1", "early", full), at("v0", "late", full), at("v0alpha1", "alone", full), at("v0alpha1", "lost", full)))
	for name, version := range map[string]string{"w": "v1", "early": "v1", "late": "v0"} {
		patch(version, name, `{"theirs_`+version+`": 9}`)
	}

	deliver(at("v2", "w", less), "w", withTheirs, "-  b_v2", "-  c_v2")
	e.is(theWidget, `.metadata.managedFields[?(@.manager=="operator")].apiVersion`, e.expand("$NS.example.com/v1"))
	deliver(at("v1", "w", "{a_V: 1}"), "w", `{"a_v2":1,"theirs_v2":9}`, "-  items_v1")

	// The CRD changes in the same commit: it gains the manifest's version, and then loses the earlier one.
	deliver(merged(versions("-v1", "v2", "v0", "v0alpha1", "v0beta1"), at("v2", "w", less), at("v0beta1", "early", less)), "early", withTheirs, "-  b_v1", "-  c_v1")
	e.servesWidgets("v2")
	deliver(merged(versions("v2", "v0alpha1"), at("v2", "w", "{a_V: 2}"), at("v2", "early", less), at("v2", "late", less)), "late", withTheirs, "-  b_v2", "-  c_v2", "-  - id_v2: 2")
	e.is(theWidget, ".spec", `{"a_v2":2,"theirs_v2":9}`)

	// The version has gone beforehand. The server then forgets who owns what if somebody writes to an object.
	e.kubectl(convertedWidgets(hook, "v2"), "apply", "--server-side", "--field-manager=trimtab", "-f", "-")
	e.eventually("the server has forgotten", func() bool {
		patch("v2", "lost", `{"theirs_v2": 9}`)
		return e.get(widgetKind+"/lost").GetManagedFields() == nil
	})
	e.write(merged(versions("v2"), at("v2", "alone", less), at("v2", "lost", "{a_V: 5}")))
	const doubt = "earlier manifest: /spec/b_v2, /spec/c_v2, /spec/items_v2, /spec/theirs_v2; remove those"
	e.contains(e.exits(2, "diff", "src"), doubt)
	e.contains(e.applyFails(nil), doubt)
	patch("v2", "lost", `{"b_v2": null, "c_v2": null, "items_v2": null}`)
	deliver(at("v2", "lost", "{a_V: 5, theirs_V: 9}"), "alone", `{"a_v2":5,"items_v2":[{"id_v2":1}]}`, "-  b_v2")
	e.is(widgetKind+"/lost", ".spec", `{"a_v2":5,"theirs_v2":9}`)
}

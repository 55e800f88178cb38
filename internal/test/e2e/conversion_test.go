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

// convertWidgets is a conversion webhook. Each field of a spec has the version at the end of its name.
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
		if spec, has := object["spec"].(map[string]any); has {
			renamed := map[string]any{}
			for name, value := range spec {
				stem, _, _ := strings.Cut(name, "_")
				renamed[stem+"_"+path.Base(asked.DesiredAPIVersion)] = value
			}
			object["spec"] = renamed
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "ConversionReview",
		"response":   map[string]any{"uid": asked.UID, "result": map[string]any{"status": "Success"}, "convertedObjects": asked.Objects},
	})
}

// convertedWidgets is a CRD for convertWidgets that stores v2. A name that starts with - is not served.
func convertedWidgets(clientConfig string, names ...string) string {
	var versions []string
	for _, name := range names {
		name, withdrawn := strings.CutPrefix(name, "-")
		properties := strings.ReplaceAll("a_V: {type: integer}, b_V: {type: integer}, c_V: {type: integer}, d_V: {type: integer}, theirs_V: {type: integer}", "V", name)
		versions = append(versions, fmt.Sprintf("{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
			name, !withdrawn, name == "v2", properties))
	}
	conversion := "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + clientConfig + "}}, "
	return strings.Replace(crd(versions...), "scope:", conversion+"scope:", 1)
}

func TestAnObjectMovesBetweenVersionsThatAWebhookConverts(t *testing.T) {
	e := setUp(t)
	hook := e.serveTLS(convertWidgets)
	e.apply(files{
		"crd.yaml":  convertedWidgets(hook, "v1", "v2", "v0", "v0alpha1"),
		"last.yaml": widgetAt("v0alpha1", "last", "{a_v0alpha1: 1, b_v0alpha1: 2}"),
		"w.yaml":    widgetAt("v1", "w", "{a_v1: 1, b_v1: 2, c_v1: 3, d_v1: 4}"),
		"late.yaml": widgetAt("v0", "late", "{a_v0: 1, b_v0: 2}"),
	})
	const late = widgetKind + "/late"
	for name, version := range map[string]string{"w": "v1", "late": "v0"} {
		e.kubectl("", "patch", "-n", "$NS", "widgets."+version+".$NS.example.com", name, "--field-manager=operator", "--type=merge", "-p", `{"spec": {"theirs_`+version+`": 9}}`)
	}
	uid, lateUID := e.uid(theWidget), e.uid(late)
	deliver := func(content files, name, want string) {
		t.Helper()
		e.write(content)
		testenv.Lacks(t, e.exits(1, "diff", "src"), "-  theirs", "error")
		e.apply(nil)
		e.is(name, ".spec", want)
		e.ok("diff", "src")
	}

	deliver(files{"w.yaml": widgetAt("v2", "w", "{a_v2: 1, b_v2: 2, c_v2: 3}")}, theWidget, `{"a_v2":1,"b_v2":2,"c_v2":3,"theirs_v2":9}`)
	e.is(theWidget, `.metadata.managedFields[?(@.manager=="operator")].apiVersion`, e.expand("$NS.example.com/v1"))
	deliver(files{"w.yaml": widgetAt("v1", "w", "{a_v1: 1, b_v1: 2}")}, theWidget, `{"a_v2":1,"b_v2":2,"theirs_v2":9}`)
	deliver(files{"crd.yaml": convertedWidgets(hook, "-v1", "v2", "v0", "v0alpha1"), "w.yaml": widgetAt("v2", "w", "{a_v2: 1}")}, theWidget, `{"a_v2":1,"theirs_v2":9}`)
	e.servesWidgets("v2")

	// One object is left with an operator's entry in a version that has gone, and the other with trimtab's too.
	deliver(files{
		"crd.yaml":  convertedWidgets(hook, "v2", "v0alpha1"),
		"w.yaml":    widgetAt("v2", "w", "{b_v2: 5}"),
		"late.yaml": widgetAt("v2", "late", "{a_v2: 5}"),
	}, theWidget, `{"b_v2":5,"theirs_v2":9}`)
	e.is(late, ".spec", `{"a_v2":5,"theirs_v2":9}`)

	// The server forgets who owns what if somebody writes to an object after its version has gone.
	const last = widgetKind + "/last"
	e.kubectl(convertedWidgets(hook, "v2"), "apply", "--server-side", "--field-manager=trimtab", "-f", "-")
	e.eventually("the server has forgotten", func() bool {
		e.kubectl("", "patch", "-n", "$NS", "widgets.v2.$NS.example.com", "last", "--field-manager=operator", "--type=merge", "-p", `{"spec": {"theirs_v2": 9}}`)
		return e.get(last).GetManagedFields() == nil
	})
	e.apply(files{"crd.yaml": convertedWidgets(hook, "v2"), "last.yaml": widgetAt("v2", "last", "{a_v2: 5}")})
	e.is(last, ".spec", `{"a_v2":5,"theirs_v2":9}`)
	e.stillIs(theWidget, uid)
	e.stillIs(late, lateUID)
}

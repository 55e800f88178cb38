package e2e

import (
	"fmt"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

// object writes a manifest. name may go on with more metadata, as in
// "a, namespace: b"; body is the other top-level fields.
func object(apiVersion, kind, name, body string) string {
	name, more, _ := strings.Cut(name, ",")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %q,%s}\n%s\n", apiVersion, kind, name, more, body)
}

func docs(manifests ...string) string { return strings.Join(manifests, "---\n") }

// annotated adds annotations, given as "key: value", to a name for object.
func annotated(name string, annotations ...string) string {
	return name + ", annotations: {" + strings.Join(annotations, ", ") + "}"
}

func namespace(name string) string { return object("v1", "Namespace", name, "") }

func configMap(name, value string) string {
	return object("v1", "ConfigMap", name, fmt.Sprintf("data: {k: %q}", value))
}

func claim(name, more string) string {
	return object("v1", "PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+more+"}")
}

func service(name, ports string) string {
	return object("v1", "Service", name, "spec: {selector: {app: web}, ports: "+ports+"}")
}

// workload describes a Deployment or Job of one container.
type workload struct {
	name, image string
	// state steers the simulated pods.
	state string
	// The others are more fields, in flow style.
	spec, pod, container string
}

func (w workload) label() string {
	name, _, _ := strings.Cut(w.name, ",")
	return name
}

func (w workload) template(more string) string {
	if w.image == "" {
		w.image = "image:1"
	}
	return fmt.Sprintf("template: {metadata: {labels: {app: %s}, annotations: {%s: %q}}, spec: {containers: [{name: main, image: %q, %s}], %s%s}}",
		w.label(), sandbox.StateAnnotation, w.state, w.image, w.container, more, w.pod)
}

func (w workload) as(kind string) string {
	return object("apps/v1", kind, w.name, fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, %s, %s}", w.label(), w.template(""), w.spec))
}

func (w workload) deployment() string { return w.as("Deployment") }

func (w workload) job() string {
	return object("batch/v1", "Job", w.name, fmt.Sprintf("spec: {backoffLimit: 0, %s, %s}", w.template("restartPolicy: Never, "), w.spec))
}

// Widgets are a custom kind in a group of the test's own.
const (
	widgetCRD  = "CustomResourceDefinition.apiextensions.k8s.io/widgets.$NS.example.com"
	widgetKind = "Widget.$NS.example.com"
	anything   = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	plainV1    = "{name: v1, served: true, storage: true, " + anything + "}"
)

func crd(versions ...string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.$NS.example.com",
		"spec: {group: $NS.example.com, scope: Namespaced, names: {plural: widgets, kind: Widget}, versions: ["+strings.Join(versions, ", ")+"]}")
}

func widget(name, spec string) string {
	return object("$NS.example.com/v1", "Widget", name, "spec: "+spec)
}

func app(name, spec string) string {
	return object("trimtab.dev/v1alpha1", "App", name, "spec: {path: "+name+", "+spec+"}")
}

// folders declares one App for each folder.
var folders = object("trimtab.dev/v1alpha1", "AppSet", "all", `spec: {paths: ["*"]}`)

// stay keeps an App from being empty.
var stay = configMap("stay", "")

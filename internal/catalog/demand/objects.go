package demand

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/route"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// registration stands where other objects have a file and line.
const registration = "the Service for the port"

func (d Deployment) problems(hasManifests bool) (all []string) {
	check := func(ok bool, format string, args ...any) {
		if !ok {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	err := naming.Check(d.Name)
	check(err == nil, "%v", err)
	check(err != nil || d.Port == 0 || len(validation.IsDNS1035Label(d.Name)) == 0, "%q cannot name a Service; start it with a letter, and use no dot", d.Name)
	check(d.Namespace == "" || len(validation.IsDNS1123Label(d.Namespace)) == 0, "%q is not a valid namespace name", d.Namespace)
	check(hasManifests || d.Image+d.Selector != "", "give manifests, an image and port, or a selector and port")
	check(d.Image == "" || !hasManifests && d.Selector == "", "an image excludes manifests and a selector")
	check(d.Port != 0 || d.Image+d.Selector == "", "an image or a selector needs a port")
	check(d.Port >= 0 && d.Port < 1<<16, "the port must be from 1 to 65535")
	check(d.Image != "" || len(d.Env) == 0 && d.Replicas == nil, "env and replicas go with an image")
	selector, err := labels.ConvertSelectorToLabelsMap(d.Selector)
	check(err == nil && (d.Selector == "" || len(selector) > 0), "the selector %q is not labels such as app=web,tier=front", d.Selector)
	if d.Owner != "" {
		err := naming.CheckUser(d.Owner)
		check(err == nil, "the owner %v", err)
	}
	return all
}

// oneFile is a source that is rendered once, and so needs no digests.
type oneFile struct{ fstest.MapFS }

// File returns the Files of DeployOptions that have just one.
func File(name string, content []byte) render.Files {
	return oneFile{fstest.MapFS{name: {Data: content}}}
}

func (oneFile) Digest(string) string { return "" }

func (f oneFile) Resolve(name string) (string, error) {
	_, err := fs.Stat(f, name)
	return name, err
}

// render returns a guest with its objects, and which of them is the Service that is registered.
// Given drew, it stores nothing, and says there whether a chart has drawn new values.
func (d Deployment) render(ctx context.Context, s setup.Setup, cluster *trimsync.Cluster, g trimsync.Guest, options DeployOptions, drew *bool) (_ trimsync.Guest, service inventory.Key, err error) {
	job := trimsync.Job{Name: trimsync.AdHoc, ServiceAccount: s.Config.AdHoc.ServiceAccount, Adopt: d.Adopt}
	resolver, err := cluster.Resolver(job)
	if err != nil {
		return g, service, err
	}
	if drew != nil {
		resolver.Remember = func(context.Context, string, []byte) error {
			*drew = true
			return nil
		}
	}
	renderer := render.New(render.Options{Timeout: s.Config.Render.Timeout.Duration, Memory: s.Config.Render.Memory.Value()})
	defer renderer.Close()
	g, err = cluster.RenderGuest(ctx, job, g.App.Name, func(revisions render.Revisions) (_ trimsync.Guest, err error) {
		resolver.Revisions = revisions
		g.Output, service, err = d.objects(ctx, renderer, resolver, g.App, options)
		return g, err
	})
	return g, service, err
}

// objects renders the App once.
func (d Deployment) objects(ctx context.Context, renderer *render.Renderer, resolver render.Resolver, app render.App, options DeployOptions) (_ *render.Output, _ inventory.Key, err error) {
	files := options.Files
	output := &render.Output{}
	app.Spec.Path = options.Path
	switch {
	case d.Image != "":
		files = File("image", d.definition())
		app.Spec.Path = "image"
	case d.Manifests != "":
		files = File("manifests", []byte(d.Manifests))
		app.Spec.Path = "manifests"
	}
	if files != nil {
		output, err = renderer.Render(ctx, files, app, resolver)
		if err != nil {
			return nil, inventory.Key{}, err
		}
		if len(output.Objects) == 0 {
			return nil, inventory.Key{}, errors.New("the manifests hold no objects")
		}
	}
	if d.Port == 0 {
		return output, inventory.Key{}, nil
	}
	objects := slices.Clone(output.Objects)
	if d.Image != "" {
		objects = slices.DeleteFunc(objects, func(o render.Object) bool { return o.Kind == "Service" })
	}
	front, err := d.service(objects, app.Spec.Namespace)
	registered := *output
	registered.Objects = slices.Concat(objects, []render.Object{front})
	return &registered, inventory.Key{Kind: front.Kind, Namespace: front.Namespace, Name: front.Name}, err
}

func (d Deployment) definition() []byte {
	encoded, _ := json.Marshal(service.Definition{ // it is only text and numbers
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: service.Kind},
		Metadata: service.Metadata{Name: d.Name}, Spec: service.Spec{Image: d.Image, Port: d.Port, Env: d.Env, Replicas: d.Replicas},
	})
	return encoded
}

// service puts the port before the pods of the selector, or else of the one workload.
func (d Deployment) service(objects []render.Object, namespace string) (render.Object, error) {
	selector, _ := labels.ConvertSelectorToLabelsMap(d.Selector) // it has been checked
	workloads := 0
	for _, o := range objects {
		if o.Kind == "Service" && o.Name == d.Name {
			return render.Object{}, fmt.Errorf("%s: %s has a Service %s already; leave the port out", registration, o.Position, d.Name)
		}
		path := map[string][]string{"Pod": {"metadata", "labels"}, "Job": {"spec", "template", "metadata", "labels"}}[o.Kind]
		if o.Group == "apps" {
			path = []string{"spec", "selector", "matchLabels"}
		}
		hook, _ := marker.HookOf(o.Content().GetAnnotations()) // the sync reports an error
		if path != nil && d.Selector == "" && hook.Turns == nil {
			selector, _, _ = unstructured.NestedStringMap(o.Content().Object, path...)
			workloads++
			namespace = cmp.Or(o.Namespace, namespace)
		}
	}
	if workloads > 1 || len(selector) == 0 {
		return render.Object{}, fmt.Errorf("%s: the manifests do not have just one workload with labels; say which pods with a selector", registration)
	}
	front := corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: d.Name, Namespace: namespace, Annotations: map[string]string{marker.RegistersAnnotation: d.Name}},
		Spec:       corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Name: "http", Port: d.Port, TargetPort: intstr.FromInt32(d.Port), Protocol: corev1.ProtocolTCP}}},
	}
	encoded, err := json.Marshal(front)
	return render.Object{GroupVersionKind: front.GroupVersionKind(), Namespace: namespace, Name: d.Name, Position: registration, JSON: encoded}, err
}

// addressOf is the URL that a guest would have.
func addressOf(g trimsync.Guest) string {
	var address route.Address
	for _, o := range g.Output.Objects {
		address.Consider(o.Content(), cmp.Or(o.Namespace, g.App.Spec.Namespace))
	}
	return address.URL()
}

package declared

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
)

// Yield is an App's output, as the Apps below and beside it use it.
type Yield struct {
	Output *render.Output
	// Namespace is for the objects that name none.
	Namespace    string
	Declarations []*Object

	// settings has what has been asked for of its ConfigMaps and Secrets.
	settings map[render.ObjectName]*Object
}

// NewYield reads an output. With a position, each declaration has that in place of its own.
func NewYield(output *render.Output, namespace, position string) *Yield {
	y := &Yield{Output: output, Namespace: cmp.Or(namespace, "default"), settings: map[render.ObjectName]*Object{}}
	for _, o := range output.Declarations {
		o.Position = cmp.Or(position, o.Position)
		y.Declarations = append(y.Declarations, newObject(o, y.Namespace, output))
	}
	return y
}

// NameOf gives an object's name with the namespace that it has if its kind has one.
func (y *Yield) NameOf(o render.Object) render.ObjectName {
	return render.ObjectName{Group: o.Group, Kind: o.Kind, Namespace: cmp.Or(o.Namespace, y.Namespace), Name: o.Name}
}

// setting returns a ConfigMap or Secret of the output, and whether the cluster will have just that.
func (y *Yield) setting(o render.Object) (object *Object, isExact bool) {
	name := y.NameOf(o)
	if y.settings[name] == nil {
		y.settings[name] = newObject(o, y.Namespace, y.Output)
	}
	object = y.settings[name]
	content := object.Content()
	isShared := marker.CreateOnly(content) || marker.MannerOf(content) == marker.Merge || marker.Skip(content) != ""
	isGuessed := object.Guessed || y.Output.Guessed && o.Kind == "Secret"
	return object, o.Release == "" && !isShared && !isGuessed
}

// VeiledSettings returns the ConfigMaps that have been asked for, and that hold secret values.
func (y *Yield) VeiledSettings() (objects []*Object) {
	for _, object := range y.settings {
		if object.Kind == "ConfigMap" && object.IsSensitive() {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b *Object) int { return cmp.Compare(a.String(), b.String()) })
	return objects
}

// dataOf returns a ConfigMap or Secret with its data alone, as the cluster would have that.
func dataOf(o render.Object) []byte {
	content := o.Content().Object
	data := map[string]string{}
	written, _, _ := unstructured.NestedStringMap(content, "data") // to apply it reports a mistake
	maps.Copy(data, written)
	plain, _, _ := unstructured.NestedStringMap(content, "stringData")
	for key, value := range plain {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	encoded, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": o.Kind, "data": data}) // it is all text
	return encoded
}

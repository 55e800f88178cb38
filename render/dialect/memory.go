package dialect

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
)

// Memory has what each App last rendered to. With it, one that can no longer be rendered keeps
// its children in force, and a search need not guess at what it has not come to yet.
// It serves one Search at a time. The zero value is ready.
type Memory struct {
	yields map[string]*declared.Yield
	// encoded has what Declarations has last given for each yield.
	encoded map[encodedYield][]byte
}

// encodedYield also counts the yield's veiled settings, which grow as other Apps read them.
type encodedYield struct {
	yield    *declared.Yield
	settings int
}

// stored is an App's declarations, as they outlast a process.
type stored struct {
	Namespace string         `json:"namespace"`
	Objects   []storedObject `json:"objects"`
	// Settings are its ConfigMaps that other Apps read, and that have secret values.
	Settings []storedObject `json:"settings,omitempty"`
	Secrets  []string       `json:"secrets,omitempty"`
}

type storedObject struct {
	Position  string          `json:"position"`
	Object    json.RawMessage `json:"object"`
	Sensitive bool            `json:"sensitive,omitempty"`
	StandIn   []byte          `json:"standIn,omitempty"`
	Release   string          `json:"release,omitempty"`
}

// Declarations returns, for each App that has any, what Restore takes. It is as secret as they are.
func (m *Memory) Declarations() map[string][]byte {
	all := map[string][]byte{}
	encoded := map[encodedYield][]byte{}
	for key, y := range m.yields {
		settings := y.VeiledSettings()
		if len(y.Declarations)+len(settings) == 0 {
			continue
		}
		id := encodedYield{y, len(settings)}
		all[key] = m.encoded[id]
		if all[key] == nil {
			all[key] = encode(y, settings)
		}
		encoded[id] = all[key]
	}
	m.encoded = encoded
	return all
}

func encode(y *declared.Yield, settings []*declared.Object) []byte {
	form := stored{Namespace: y.Namespace}
	store := func(objects []*declared.Object) (list []storedObject) {
		for _, object := range objects {
			o := object.Rendered()
			list = append(list, storedObject{Position: o.Position, Object: o.JSON, Sensitive: o.Sensitive, StandIn: o.StandIn, Release: o.Release})
			form.Secrets = append(form.Secrets, object.Secrets()...)
		}
		return list
	}
	form.Objects = store(y.Declarations)
	form.Settings = store(settings)
	encoded, _ := json.Marshal(form) // it is JSON and text
	return encoded
}

// Restore has the memory know what an App declared in an earlier process.
func (m *Memory) Restore(app string, declarations []byte) error {
	var form stored
	if json.Unmarshal(declarations, &form) != nil { // the cause may quote a secret value
		return fmt.Errorf("the stored declarations of the App %s are damaged", app)
	}
	output := &render.Output{Secrets: form.Secrets, Declarations: restored(form.Objects), Objects: restored(form.Settings)}
	m.note(app, declared.NewYield(output, form.Namespace, ""))
	return nil
}

func restored(list []storedObject) (objects []render.Object) {
	for _, s := range list {
		o := render.Object{Position: s.Position, JSON: s.Object, Sensitive: s.Sensitive, StandIn: s.StandIn, Release: s.Release}
		content := o.Content()
		o.GroupVersionKind = content.GroupVersionKind()
		o.Namespace = content.GetNamespace()
		o.Name = content.GetName()
		objects = append(objects, o)
	}
	return objects
}

func (m *Memory) note(key string, y *declared.Yield) {
	if m.yields == nil {
		m.yields = map[string]*declared.Yield{}
	}
	m.yields[key] = y
}

// keep forgets the Apps that are not in a tree.
func (m *Memory) keep(t *tree) {
	maps.DeleteFunc(m.yields, func(key string, _ *declared.Yield) bool { return t.byKey[key] == nil })
}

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
	encoded map[*declared.Yield][]byte
}

// stored is an App's declarations, as they outlast a process.
type stored struct {
	Namespace string         `json:"namespace"`
	Objects   []storedObject `json:"objects"`
	Secrets   []string       `json:"secrets,omitempty"`
}

type storedObject struct {
	Position  string          `json:"position"`
	Object    json.RawMessage `json:"object"`
	Sensitive bool            `json:"sensitive,omitempty"`
	StandIn   []byte          `json:"standIn,omitempty"`
}

// Declarations returns, for each App that has any, what Restore takes. It is as secret as they are.
func (m *Memory) Declarations() map[string][]byte {
	all := map[string][]byte{}
	encoded := map[*declared.Yield][]byte{}
	for key, y := range m.yields {
		if len(y.Declarations) == 0 {
			continue
		}
		if all[key] = m.encoded[y]; all[key] == nil {
			all[key] = encode(y)
		}
		encoded[y] = all[key]
	}
	m.encoded = encoded
	return all
}

func encode(y *declared.Yield) []byte {
	form := stored{Namespace: y.Namespace}
	for i, o := range y.Output.Declarations {
		form.Objects = append(form.Objects, storedObject{Position: y.Declarations[i].Position, Object: o.JSON, Sensitive: o.Sensitive, StandIn: o.StandIn})
		form.Secrets = append(form.Secrets, y.Declarations[i].Secrets()...)
	}
	encoded, _ := json.Marshal(form) // it is JSON and text
	return encoded
}

// Restore has the memory know what an App declared in an earlier process.
func (m *Memory) Restore(app string, declarations []byte) error {
	var form stored
	if json.Unmarshal(declarations, &form) != nil { // the cause may quote a secret value
		return fmt.Errorf("the stored declarations of the App %s are damaged", app)
	}
	output := &render.Output{Secrets: form.Secrets}
	for _, s := range form.Objects {
		o := render.Object{Position: s.Position, JSON: s.Object, Sensitive: s.Sensitive, StandIn: s.StandIn}
		content := o.Content()
		o.GroupVersionKind = content.GroupVersionKind()
		o.Namespace = content.GetNamespace()
		o.Name = content.GetName()
		output.Declarations = append(output.Declarations, o)
	}
	m.note(app, declared.NewYield(output, form.Namespace, ""))
	return nil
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

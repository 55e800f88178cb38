package render

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// UntilApplied is the Until of a Dependency that need not be healthy.
const UntilApplied = "Applied"

// Dependency is an App of the same source whose changes come first. It may be written as just the name.
type Dependency struct {
	App string `json:"app"`
	// Until is Healthy, the default, or Applied.
	Until string `json:"until,omitempty"`
	// Soak is how long it must have been healthy.
	Soak metav1.Duration `json:"soak,omitzero"`
}

// dependencyFields is a Dependency without its methods.
type dependencyFields Dependency

// UnmarshalJSON reads either form.
func (d *Dependency) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, &d.App) == nil {
		return nil
	}
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return errors.New("dependsOn: an entry is an App's name as text, or a mapping with app")
	}
	if err := manifest.Into(fields, (*dependencyFields)(d)); err != nil {
		return fmt.Errorf("dependsOn: %s", err.Error())
	}
	return nil
}

// MarshalJSON writes the shorter form.
func (d Dependency) MarshalJSON() ([]byte, error) {
	if d == (Dependency{App: d.App}) {
		return json.Marshal(d.App)
	}
	return json.Marshal(dependencyFields(d))
}

// Dependencies names the Apps in DependsOn.
func (s AppSpec) Dependencies() (names []string) {
	for _, d := range s.DependsOn {
		names = append(names, d.App)
	}
	return names
}

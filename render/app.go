package render

// App is a path in a source: the unit of inventory, status and failure.
type App struct {
	Name string
	// Position is the file and line of its App or AppSet. It is empty for the
	// one App of a source that has no trimtab.yaml.
	Position string
	// Set is the name of the AppSet that made it, if one did.
	Set  string
	Spec AppSpec
	// Err says what is wrong with its declaration. Render returns it.
	Err error
}

// AppSpec is an App's spec in trimtab.yaml.
type AppSpec struct {
	// Path is written relative to trimtab.yaml; Apps makes it relative to the source.
	Path string `json:"path"`
	// Namespace is for the objects that name none.
	Namespace string `json:"namespace"`
	// Placement is required where the source may reach several clusters.
	Placement `json:",inline"`
	// Overrides apply in turn, each in the clusters that it selects.
	Overrides []Override `json:"overrides"`
	// DependsOn names Apps of the same source, whose changes come first in each cluster.
	DependsOn []string `json:"dependsOn"`
	// Vars win over VarsFrom, of which a later one wins over an earlier. Either,
	// even if empty, turns ${...} on.
	Vars     map[string]string `json:"vars"`
	VarsFrom []Reference       `json:"varsFrom"`
	Helm     *Helm             `json:"helm"`
	// Patches and Images are as in a kustomization, over any renderer's output.
	Patches []Patch `json:"patches"`
	Images  []Image `json:"images"`
	// Prune is "safe" (the default), "all" or "none".
	Prune string `json:"prune"`
	// Adopt allows taking objects over from other deployment tools.
	Adopt    bool         `json:"adopt"`
	Ignore   []IgnoreRule `json:"ignore"`
	Health   []HealthRule `json:"health"`
	Rollout  Rollout      `json:"rollout"`
	Previews Previews     `json:"previews,omitzero"`
}

// IgnoreRule names fields that are set when an object is created and then left
// to others. An empty selector matches every object.
type IgnoreRule struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Paths are JSON pointers, in which * stands for every item of a list.
	Paths []string `json:"paths"`
	// Managers are field managers. Whatever one of them owns is left to it.
	Managers []string `json:"managers,omitempty"`
}

// HealthRule judges a custom kind with CEL expressions over self, the object.
type HealthRule struct {
	Group    string `json:"group,omitempty"`
	Kind     string `json:"kind"`
	Healthy  string `json:"healthy"`
	Degraded string `json:"degraded,omitempty"`
	Message  string `json:"message,omitempty"`
}

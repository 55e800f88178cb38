package render

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Pool is a template of which instances are kept started.
type Pool struct {
	// App is the template. Its Err says what is wrong with the Pool.
	App  App
	Size Size
}

// Size is how many instances a Pool has, and for how long.
type Size struct {
	// MinIdle is how many are kept ready for a claim. With 0, each is started when it is claimed.
	MinIdle int `json:"minIdle"`
	// Max bounds them all, idle or claimed.
	Max int `json:"max"`
	// ClaimTTL is how long one lasts after it was last claimed. By default it does not expire.
	ClaimTTL metav1.Duration `json:"claimTTL"`
	// Domain is what the template's routes are moved under. Without one they are left out.
	Domain string `json:"domain,omitempty"`
}

// PoolSpec is a Pool's spec in trimtab.yaml. All but its Size is as in an App.
type PoolSpec struct {
	Size      `json:",inline"`
	Changes   `json:",inline"`
	Placement `json:",inline"`
	VarsFrom  []Reference  `json:"varsFrom"`
	Ignore    []IgnoreRule `json:"ignore"`
	Health    []HealthRule `json:"health"`
}

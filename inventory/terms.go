package inventory

import "time"

// Terms are those of an App that no source declares, such as a preview.
type Terms struct {
	// Owner is whom it is for.
	Owner string `json:"owner,omitempty"`
	// PreviewOf is the App of which it is a preview, if it is one.
	PreviewOf string `json:"previewOf,omitempty"`
	// Expires is when it is due to be torn down, if ever.
	Expires time.Time `json:"expires,omitzero"`
	// Home is a namespace that is created for it, and goes with it, data included.
	Home string `json:"home,omitempty"`
	// ServiceAccount, as NAMESPACE/NAME, is impersonated for its objects.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Confined says that its Home, and the objects in it that confine the
	// service account, are applied with trimtab's own identity.
	Confined bool `json:"confined,omitempty"`
}

// Expired reports whether its time is up.
func (t Terms) Expired() bool { return !t.Expires.IsZero() && !time.Now().Before(t.Expires) }

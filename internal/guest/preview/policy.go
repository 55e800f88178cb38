package preview

import (
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/guest/enclose"
	"github.com/trimtab-dev/trimtab/internal/secret/encrypted"
)

// policy holds the operator's terms for previews: who gets one, for how long, and within what bounds.
type policy struct {
	// terms is nil if previews are turned off.
	terms          *v1alpha1.Previews
	stateNamespace string
	// started is when Run began, which it also does after stored state was lost.
	started time.Time
}

// allows reports whether a pull request may have previews.
func (o policy) allows(p *pull) bool {
	return o.terms != nil && (o.terms.Label == "" || slices.Contains(p.request.Labels, o.terms.Label))
}

// expiry is when the previews of a pull request are due to go, if ever.
func (o policy) expiry(p *pull) time.Time {
	if ttl := o.terms.TTL.Duration; ttl > 0 {
		return p.saved.Since.Add(ttl).Round(time.Second)
	}
	return time.Time{}
}

// end is when a preview is removed with no word from the forge, if ever. Its record may be from before
// the last push, as after a restore, so a head that is not known to be previewed counts as pushed at the start.
func (o policy) end(preview preview, p *pull) time.Time {
	recorded := preview.record.Terms.Expires
	switch {
	case o.terms == nil || recorded.IsZero() && !preview.stray:
		return recorded
	case o.terms.TTL.Duration == 0:
		return time.Time{}
	}
	ends := []time.Time{recorded, o.expiry(p)}
	if preview.stray || !p.missing && (p.request.Head == "" || p.request.Head != p.saved.Previewed) {
		ends = append(ends, o.started.Add(o.terms.TTL.Duration))
	}
	return slices.MaxFunc(ends, time.Time.Compare)
}

// confinement is that of the preview in a namespace.
func (o policy) confinement(home string) *enclose.Confinement {
	return &enclose.Confinement{
		ServiceAccount:  o.stateNamespace + "/preview." + home,
		PodSecurity:     o.terms.PodSecurity,
		Quota:           o.terms.Quota,
		Kinds:           o.terms.Kinds,
		IngressFrom:     o.terms.IngressFrom,
		Egress:          o.terms.Egress,
		MemoryLimit:     *o.terms.MemoryLimit,
		PriorityClasses: o.terms.PriorityClasses,
		Tolerations:     o.terms.Tolerations,
	}
}

// ageKeys returns the keys that the operator has given to previews, if any.
func (o policy) ageKeys() (string, error) {
	if o.terms.AgeKeyFile == "" {
		return "", nil
	}
	return encrypted.Keys(o.terms.AgeKeyFile)
}

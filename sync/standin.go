package sync

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/internal/secret/standin"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// traced takes nil for an object that is absent.
func traced(o *object) mask.Object {
	if o == nil {
		return mask.Object{}
	}
	return mask.Object{Manifest: o.JSON, StandIn: o.StandIn, Sensitive: o.Sensitive}
}

// holdsSecrets reports whether the server's words about an object may quote a secret value.
func holdsSecrets(o *object) bool { return o.Kind == "Secret" || traced(o).Veiled() }

// withStandIns returns an object with stand-ins for its secret values. It returns
// false if it is not known which those are.
func withStandIns(o render.Object) (render.Object, bool) {
	if traced(&object{Object: o}).Opaque() {
		return o, false
	}
	if o.StandIn != nil {
		o.JSON = o.StandIn
	}
	content := o.Content()
	content.SetName(o.Name)
	if redact.IsSecret(content.Object) {
		standin.Secret(content.Object)
	}
	o.JSON, _ = json.Marshal(content.Object) // it was decoded from JSON
	return o, true
}

// standInTimeout bounds a dry run that is made only for the sake of a message.
const standInTimeout = 10 * time.Second

// tryStandIn returns what the server says to a dry run of a step with stand-ins.
// None of that follows from a secret value in the manifest.
func tryStandIn(ctx context.Context, p *pass, s *step) (refusal string, warned []string) {
	o, other := *s.object, *s
	standIn, known := withStandIns(o.Object)
	if !known {
		return "", nil
	}
	o.Object, other.object, other.liveSecret = standIn, &o, redact.Values{}
	ctx, cancel := context.WithTimeout(ctx, standInTimeout)
	defer cancel()
	_, err := p.try(onWarning(ctx, func(text string) { warned = append(warned, text) }), &other)
	if err != nil {
		refusal = wordsOf(s, err)
	}
	return refusal, warned
}

// wordsOf is an error's text, without what is known to be a Secret's value.
func wordsOf(s *step, err error) string {
	if s.Kind == "Secret" {
		return withoutValues(err)
	}
	return err.Error()
}

// maskRefusal keeps of the server's refusal of an object with secret values only
// what it says of the stand-in too, and the fields that it names.
func maskRefusal(p *pass, s *step, err error, text string) string {
	if classify(err) != rejected || lacksRights(err) {
		return text
	}
	ctx, cancel := context.WithTimeout(context.Background(), standInTimeout)
	defer cancel()
	earlier := earlierValues(ctx, p, s)
	text = earlier.Scrub(text)
	if !holdsSecrets(s.object) {
		return text
	}
	public, _ := tryStandIn(ctx, p, s)
	return mask.Message(text, earlier.Scrub(p.scrub(s, public)), frameOf(s, err)...)
}

// earlierValues returns the secret values of a live object that is no Secret,
// which the server may quote whatever is sent to it.
func earlierValues(ctx context.Context, p *pass, s *step) *redact.Values {
	var values redact.Values
	entry, _ := p.entry(s.key)
	if s.live == nil || s.Kind == "Secret" || !entry.Sensitive && !s.Sensitive && (s.inherited == nil || !s.inherited.Sensitive) {
		return &values
	}
	live, _ := p.client.Get(ctx, s.ref()) // without it, the stored output's values are still masked
	for _, value := range traced(s.object).Earlier(essence(live)) {
		values.Add(value)
	}
	return &values
}

// maskEarlierPod masks what a pod of a workload with secret values has, and the manifest does
// not have in public. The pod may be of an earlier version, whose values are no longer known.
func maskEarlierPod(ctx context.Context, p *pass, key inventory.Key, of trouble) string {
	entry, _ := p.entry(key)
	if !entry.Sensitive && !entry.WasSensitive {
		return of.text
	}
	var manifest *object
	if p.target != nil && p.target.bundle != nil {
		manifest = p.target.bundle.byKey()[key]
	}
	if manifest == nil && len(p.draft.Outputs) > 0 && p.loadStored(ctx) == nil {
		manifest = p.stored.byKey()[key]
	}
	var public []byte
	if manifest != nil {
		if standIn, known := withStandIns(manifest.Object); known {
			public = standIn.JSON
		}
	}
	return mask.Without(of.text, of.settings, string(public))
}

// keptSecrets is how many superseded outputs' secret values stay masked while an App is not healthy.
const keptSecrets = 8

// supersede keeps masking the values of the output that is replaced, which controllers may yet quote.
func (p *pass) supersede(by *bundle) {
	if p.stored != nil && p.stored.digest != by.digest {
		p.earlierSecrets = append(p.earlierSecrets[max(0, len(p.earlierSecrets)-keptSecrets+1):], p.stored.secrets())
	}
	p.stored = by
}

// lacksRights is true for a refusal that is made before the object is read.
func lacksRights(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), ` is forbidden: User "`)
}

var (
	// refuser matches the name of the webhook or policy that has refused an object.
	refuser = regexp.MustCompile(`admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '[^']*'( with binding '[^']*')? denied request`)
	// mapKey matches a key in the path of a field, which unlike an index may be secret.
	mapKey = regexp.MustCompile(`(?s)\[\d*[^\d\]].*`)
)

// frameOf returns the parts of a refusal that never hold a value.
func frameOf(s *step, err error) []string {
	frame := []string{
		s.Kind, s.GroupKind().String(), s.Name, refuser.FindString(err.Error()),
		"it is invalid, is forbidden, field is immutable, Invalid Required Unsupported Duplicate value, Forbidden, Too long, Too many, Not found",
	}
	for _, cause := range causesOf(err) {
		frame = append(frame, mapKey.ReplaceAllString(cause.Field, ""))
	}
	// What has been wrapped round the server's words is trimtab's own.
	if inner := errors.Unwrap(err); inner != nil && strings.Contains(err.Error(), inner.Error()) {
		frame = append(frame, strings.Replace(err.Error(), inner.Error(), " ", 1))
	}
	return frame
}

// maskManifestError is for an error that check has found in an object.
func maskManifestError(o render.Object, err error, check func(render.Object) error) error {
	if !traced(&object{Object: o}).Veiled() {
		return err
	}
	public := ""
	if standIn, known := withStandIns(o); known {
		public = textOf(check(standIn))
	}
	return &mask.Error{Masked: mask.Message(err.Error(), public), Unmasked: err.Error(), Cause: err}
}

// unquotable replaces a controller's message where the secret values that it may quote are not known.
const unquotable = "its message may quote a secret value, and is left out until the App's stored output can be read"

// guardAilments makes sure that the secret values of the live objects are known
// to p.safe. After a restart, only the stored output may have them.
func guardAilments(ctx context.Context, p *pass, ailments []ailment) {
	isLive := func(a ailment) bool { return a.live != nil }
	hasSecrets := slices.ContainsFunc(p.draft.Entries, func(e inventory.Entry) bool { return e.Sensitive || e.Kind == "Secret" })
	if !hasSecrets || len(p.draft.Outputs) == 0 || !slices.ContainsFunc(ailments, isLive) {
		return
	}
	isRendered := p.target != nil && p.target.bundle != nil && p.target.bundle.digest == p.draft.Outputs[0].Digest
	if isRendered || p.loadStored(ctx) == nil {
		return
	}
	for i := range ailments {
		if isLive(ailments[i]) {
			ailments[i].Message = unquotable
		}
	}
}

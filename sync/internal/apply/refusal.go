package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// FaultOf explains the failure of a request for a step, in words that are safe to show.
func (c *Checker) FaultOf(s *plan.Step, err error) *fault.Fault {
	f := &fault.Fault{Class: fault.Classify(err), Webhook: fault.UnreachableWebhook(err), Policy: fault.RefusedByPolicy(err)}
	words := wordsOf(s, err)
	wanted := c.App.Desired
	customRejected := f.Is(fault.Rejected) && s.Order().Stage() >= desired.StageCustom
	sinceDefined := time.Since(c.Memory.definedAt)
	switch {
	case s.Exists() && fault.Vanished(err, s.Key.Name):
		f.Class = fault.Transient // the next plan creates it
		words = errChanged.Error()
	case fault.MissingNamespace(err) && (wanted.IsDeclared(desired.NamespaceKey(s.Key.Namespace)) || wanted.Rendering):
		f.Class = fault.Awaited
		words = fmt.Sprintf("waiting for its namespace %s", s.Key.Namespace)
	case fault.MissingNamespace(err):
		words = fmt.Sprintf("the namespace %s does not exist; add it to the source, or make it the App's spec.namespace", s.Key.Namespace)
	case customRejected && sinceDefined < 2*time.Second:
		f.Class = fault.Transient // the server takes a moment to use a CRD's new schema
	case c.App.Terms().Confined && sinceDefined < 3*time.Second && apierrors.IsForbidden(err):
		f.Class = fault.Transient // and to use a new RoleBinding
	case customRejected && definedElsewhere(wanted, s):
		f.Class = fault.Contested
	case f.Is(fault.Rejected) && s.Key.Kind != "Secret" && c.Memory.justLifted(err):
		f.Class = fault.Transient
	}
	f.Unmasked = s.Describe(words)
	f.Text = s.Describe(c.maskRefusal(s, err, c.scrub(s, words)))
	return f
}

func definedElsewhere(wanted *desired.State, s *plan.Step) bool {
	_, here := s.Bundle.Kinds[s.Key.GroupKind()]
	_, inSource := wanted.Kinds[s.Key.GroupKind()]
	return inSource && !here
}

// scrub masks the known secret values in what the server says of a step, which may quote the live Secret.
func (c *Checker) scrub(s *plan.Step, text string) string {
	return c.App.Memory.Scrub(s.Bundle, s.LiveSecret.Scrub(text))
}

// wordsOf is an error's text. For a Secret it drops the values that a validation error quotes, however short.
func wordsOf(s *plan.Step, err error) string {
	causes := fault.Causes(err)
	if s.Key.Kind != "Secret" || !apierrors.IsInvalid(err) || len(causes) == 0 {
		return err.Error()
	}
	var parts []string
	for _, cause := range causes {
		if cause.Type == metav1.CauseTypeFieldValueInvalid && strings.HasPrefix(cause.Field, "data") {
			cause.Message = "Invalid value:" + cause.Message[strings.LastIndex(cause.Message, ":")+1:]
		}
		parts = append(parts, strings.TrimPrefix(cause.Field+": "+cause.Message, ": "))
	}
	return "it is invalid: " + strings.Join(parts, "; ")
}

// standInTimeout bounds a dry run that is made only for the sake of a message.
const standInTimeout = 10 * time.Second

// maskRefusal keeps of the server's refusal of an object with secret values only
// what it says of the stand-in too, and the fields that it names.
func (c *Checker) maskRefusal(s *plan.Step, err error, text string) string {
	if fault.Classify(err) != fault.Rejected || fault.LacksRights(err) {
		return text
	}
	ctx, cancel := context.WithTimeout(context.Background(), standInTimeout)
	defer cancel()
	earlier := c.earlierValues(ctx, s)
	text = earlier.Scrub(text)
	if !s.Object.HoldsSecrets() {
		return text
	}
	public, _ := c.tryStandIn(ctx, s)
	return mask.Message(text, earlier.Scrub(c.scrub(s, public)), frameOf(s, err)...)
}

// tryStandIn returns what the server says to a dry run of a step with stand-ins.
// None of that follows from a secret value in the manifest.
func (c *Checker) tryStandIn(ctx context.Context, s *plan.Step) (refusal string, warned []string) {
	standIn, known := desired.WithStandIns(s.Object.Manifest)
	if !known {
		return "", nil
	}
	other := *s
	other.Object = new(*s.Object)
	other.Object.Manifest = standIn
	other.LiveSecret = redact.Values{}
	ctx, cancel := context.WithTimeout(ctx, standInTimeout)
	defer cancel()
	_, err := c.try(onWarning(ctx, func(text string) { warned = append(warned, text) }), &other)
	if err != nil {
		refusal = wordsOf(s, err)
	}
	return refusal, warned
}

// earlierValues returns the secret values of a live object that is no Secret,
// which the server may quote whatever is sent to it.
func (c *Checker) earlierValues(ctx context.Context, s *plan.Step) *redact.Values {
	var values redact.Values
	sensitive := c.App.Draft.Entry(s.Key).Sensitive || s.Object.Manifest.Sensitive || s.Inherited != nil && s.Inherited.Sensitive
	if s.Live == nil || s.Key.Kind == "Secret" || !sensitive {
		return &values
	}
	object, _ := c.Client.Get(ctx, live.RefOf(s)) // without it, the stored output's values are still masked
	for _, value := range s.Object.Traced().Earlier(c.withoutOwnLabels(object)) {
		values.Add(value)
	}
	return &values
}

var (
	// refuser matches the name of the webhook or policy that has refused an object.
	refuser = regexp.MustCompile(`admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '[^']*'( with binding '[^']*')? denied request`)
	// mapKey matches a key in the path of a field, which unlike an index may be secret.
	mapKey = regexp.MustCompile(`(?s)\[\d*[^\d\]].*`)
)

// frameOf returns the parts of a refusal that never hold a value.
func frameOf(s *plan.Step, err error) []string {
	frame := []string{
		s.Key.Kind, s.Key.GroupKind().String(), s.Key.Name, refuser.FindString(err.Error()),
		"it is invalid, is forbidden, field is immutable, Invalid Required Unsupported Duplicate value, Forbidden, Too long, Too many, Not found",
	}
	for _, cause := range fault.Causes(err) {
		frame = append(frame, mapKey.ReplaceAllString(cause.Field, ""))
	}
	// What has been wrapped round the server's words is trimtab's own.
	if inner := errors.Unwrap(err); inner != nil && strings.Contains(err.Error(), inner.Error()) {
		frame = append(frame, strings.Replace(err.Error(), inner.Error(), " ", 1))
	}
	return frame
}

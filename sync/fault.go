package sync

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
)

// class says what a failure means for the rest of its App. A larger one weighs more.
type class int

const (
	// awaited failures last until another App has done its part.
	awaited class = iota
	// passing failures say nothing about the object; the others go on.
	passing
	// contested and rejected failures are about the object itself, and stop
	// the App's changes. A contested one may be lifted by another App.
	contested
	rejected
)

// fault is a failure with its class. Its text is safe to show.
type fault struct {
	class class
	text  string
	// unmasked, if set, is the text with all the server's words. It is not safe to show.
	unmasked string
	// webhook is true if an admission webhook could not be reached.
	webhook bool
	// policy is true if an admission policy refused the object.
	policy bool
	// own is true if it follows from the source alone.
	own bool
}

func (f *fault) stops() bool { return f != nil && f.class >= contested }

func (f *fault) err() error {
	return &mask.Error{Masked: f.text, Unmasked: cmp.Or(f.unmasked, f.text)}
}

func passingFault(err error) *fault { return &fault{class: passing, text: err.Error()} }

// quickAttempts is how often a passing or awaited failure is tried before it counts.
const quickAttempts = 5

func (f *fault) backoff(attempts int) time.Duration {
	first := 200 * time.Millisecond
	longest := 30 * time.Second
	if f.stops() {
		first = 5 * time.Second
		longest = 10 * time.Minute
	}
	return wait.Jitter(min(first<<min(attempts-1, 10), longest), 0.1)
}

// joinFaults makes one fault of the weightiest class, with the first few texts.
func joinFaults(faults []*fault) *fault {
	const shown = 3
	faults = slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool { return f == nil })
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b *fault) int { return cmp.Compare(b.class, a.class) })
	joined := &fault{class: faults[0].class}
	var texts, unmasked []string
	for _, f := range faults {
		joined.webhook = joined.webhook || f.webhook
		if len(texts) < shown && !slices.Contains(texts, f.text) {
			texts = append(texts, f.text)
			unmasked = append(unmasked, cmp.Or(f.unmasked, f.text))
		}
	}
	if len(faults) > shown && len(texts) == shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(faults)-shown))
	}
	joined.text = strings.Join(texts, "\n")
	joined.unmasked = strings.Join(unmasked, "\n")
	return joined
}

// classify tells the server's definite no from everything else.
func classify(err error) class {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || strings.Contains(status.Error(), "status unknown for quota") {
		return passing
	}
	// The server sends these three as internal errors, or with a webhook's own code.
	for _, phrase := range []string{"failed to create typed patch object", "denied the request", "request is too large"} {
		if strings.Contains(status.Error(), phrase) {
			return rejected
		}
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return rejected
	case http.StatusNotFound:
		if !apierrors.IsUnexpectedServerError(err) {
			return contested
		}
	}
	return passing
}

func unreachableWebhook(err error) bool {
	return strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for")
}

func refusedByPolicy(err error) bool {
	return strings.Contains(err.Error(), "ValidatingAdmissionPolicy")
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.Status().Details != nil {
		return status.Status().Details.Causes
	}
	return nil
}

func missingNamespace(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}

// faultOf explains the failure of a request for a step.
func (p *pass) faultOf(s *step, err error) *fault {
	f := &fault{class: classify(err), text: wordsOf(s, err), webhook: unreachableWebhook(err), policy: refusedByPolicy(err)}
	switch {
	case missingNamespace(err) && (len(p.world.declared[namespaceKey(s.key.Namespace)]) > 0 || p.world.rendering):
		f.class = awaited
		f.text = fmt.Sprintf("waiting for its namespace %s", s.key.Namespace)
	case missingNamespace(err):
		f.text = fmt.Sprintf("the namespace %s does not exist; add it to the source, or make it the App's spec.namespace", s.key.Namespace)
	case f.class == rejected && s.order[2] >= stageCustom && time.Since(p.definedAt) < 2*time.Second:
		f.class = passing // the server takes a moment to use a CRD's new schema
	case p.terms().Confined && time.Since(p.definedAt) < 3*time.Second && apierrors.IsForbidden(err):
		f.class = passing // and to use a new RoleBinding
	case f.class == rejected && s.order[2] >= stageCustom && p.definedElsewhere(s):
		f.class = contested
	case f.class == rejected && s.Kind != "Secret" && p.justLifted(err):
		f.class = passing
	}
	f.unmasked = s.describe(f.text)
	f.text = s.describe(maskRefusal(p, s, err, p.scrub(s, f.text)))
	return f
}

// withoutValues drops the values that a validation error quotes, however short.
func withoutValues(err error) string {
	var parts []string
	for _, cause := range causesOf(err) {
		if cause.Type == metav1.CauseTypeFieldValueInvalid && strings.HasPrefix(cause.Field, "data") {
			cause.Message = "Invalid value:" + cause.Message[strings.LastIndex(cause.Message, ":")+1:]
		}
		parts = append(parts, strings.TrimPrefix(cause.Field+": "+cause.Message, ": "))
	}
	if !apierrors.IsInvalid(err) || parts == nil {
		return err.Error()
	}
	return "it is invalid: " + strings.Join(parts, "; ")
}

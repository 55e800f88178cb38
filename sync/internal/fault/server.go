package fault

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Classify tells the server's definite no from everything else.
func Classify(err error) Class {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || strings.Contains(answer.Error(), "status unknown for quota") {
		return Transient
	}
	// The server sends these three as internal errors, or with a webhook's own code.
	for _, phrase := range []string{"failed to create typed patch object", "denied the request", "request is too large"} {
		if strings.Contains(answer.Error(), phrase) {
			return Rejected
		}
	}
	switch answer.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return Rejected
	case http.StatusNotFound:
		if !apierrors.IsUnexpectedServerError(err) {
			return Contested
		}
	}
	return Transient
}

// UnreachableWebhook reports whether the server could not ask an admission or conversion webhook.
func UnreachableWebhook(err error) bool {
	return strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for")
}

// Unconvertible reports whether an apply has failed on the version in which some of the object's managedFields are written.
func Unconvertible(err error) bool {
	if err == nil {
		return false
	}
	// A conversion webhook that answers may no longer know a version. One that is down may be back soon.
	isOutage := strings.Contains(err.Error(), "conversion webhook for") && strings.Contains(err.Error(), `failed: Post "`)
	isManifest := strings.Contains(err.Error(), "failed to create typed patch object")
	return !isOutage && !isManifest && conversionFailure.MatchString(err.Error())
}

var conversionFailure = regexp.MustCompile(`to an invalid group/version|failed to convert (old|new|merged|pruned) object|conversion webhook for|field not declared in schema`)

var webhookFailure = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// FailedWebhook names the admission webhook that the server could not reach, or returns "".
func FailedWebhook(err error) string {
	if match := webhookFailure.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

// RefusedByPolicy reports whether an admission policy has refused an object.
func RefusedByPolicy(err error) bool {
	return strings.Contains(err.Error(), "ValidatingAdmissionPolicy")
}

// RefusedByAdmission reports whether an admission policy or webhook has refused an object.
func RefusedByAdmission(err error) bool {
	return RefusedByPolicy(err) || strings.Contains(err.Error(), "denied the request")
}

// RefusedBySchema reports whether the server has found a manifest invalid for its kind.
func RefusedBySchema(err error) bool {
	return apierrors.IsInvalid(err) && !RefusedByAdmission(err) || strings.Contains(err.Error(), "failed to create typed patch object")
}

// LacksRights is true for a refusal that is made before the object is read.
func LacksRights(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), ` is forbidden: User "`)
}

// Causes returns the fields that the server complains of.
func Causes(err error) []metav1.StatusCause {
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok && answer.Status().Details != nil {
		return answer.Status().Details.Causes
	}
	return nil
}

// MissingNamespace reports whether an object was refused because its namespace does not exist.
func MissingNamespace(err error) bool {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && answer.Status().Details != nil && answer.Status().Details.Kind == "namespaces"
}

// Vanished reports whether a request has failed because the object of some name is no longer there.
func Vanished(err error, name string) bool {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !MissingNamespace(err) && answer.Status().Details != nil && answer.Status().Details.Name == name
}

// prerequisites gives, for kinds that can make the server refuse other
// objects, a phrase of that refusal.
var prerequisites = map[string]string{
	"ServiceAccount":                   "service account",
	"Role":                             "rbac.authorization.k8s.io",
	"ClusterRole":                      "rbac.authorization.k8s.io",
	"PriorityClass":                    "PriorityClass",
	"RuntimeClass":                     "RuntimeClass",
	"StorageClass":                     "storageclass",
	"ResourceQuota":                    "quota",
	"LimitRange":                       " usage per ",
	"Namespace":                        "PodSecurity",
	"ValidatingAdmissionPolicy":        "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding": "ValidatingAdmissionPolicy",
}

// LiftedBy reports whether a change of an object of some kind may lift a refusal.
func LiftedBy(kind string, err error) bool {
	refused := apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || RefusedByPolicy(err)
	return refused && prerequisites[kind] != "" && strings.Contains(err.Error(), prerequisites[kind])
}

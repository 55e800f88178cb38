package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

type admissionRequest = admissionv1.AdmissionRequest

// verdict is a webhook's answer. The zero value allows the request.
type verdict struct{ deny, warn, patch string }

// webhookManifest is a fail-closed webhook for one resource in the test's namespace.
func webhookManifest(kind, resource, clientConfig string) string {
	return object("admissionregistration.k8s.io/v1", kind, "$NS", fmt.Sprintf(`webhooks:
- name: test.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [%s]}]
  clientConfig: %s`, resource, clientConfig))
}

// deadBackend is the clientConfig of a loopback port that nothing listens on.
func (e *env) deadBackend() string {
	port, err := sandbox.FreePort()
	e.check(err)
	return fmt.Sprintf("{url: 'https://127.0.0.1:%d'}", port)
}

// backend serves a webhook on loopback, and returns its clientConfig.
func (e *env) backend(judge func(*admissionRequest) verdict) string {
	return e.serveTLS(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		v := judge(review.Request)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: v.deny == "", Result: &metav1.Status{Message: v.deny}}
		if v.warn != "" {
			review.Response.Warnings = []string{v.warn}
		}
		if v.patch != "" {
			review.Response.Patch, review.Response.PatchType = []byte(v.patch), new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(review)
	})
}

// serveTLS serves on loopback under a CA of its own, and returns the clientConfig for that.
func (e *env) serveTLS(handler http.HandlerFunc) string {
	server := httptest.NewTLSServer(handler)
	e.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return fmt.Sprintf("{url: '%s', caBundle: %s}", server.URL, base64.StdEncoding.EncodeToString(ca))
}

// tryCreate dry-runs the creation of an object.
func (e *env) tryCreate(name, text string) error {
	documents, err := manifest.Decode("probe.yaml", []byte(e.expand(text)))
	e.check(err)
	_, err = e.client.DryRun().Create(e.Context(), e.ref(name), documents[0].Value.(map[string]any))
	return err
}

// webhook installs a webhook, and waits until the API server calls it.
func (e *env) webhook(kind, resource string, judge func(*admissionRequest) verdict) {
	e.Helper()
	var called atomic.Bool
	e.create(webhookManifest(kind, resource+", podtemplates", e.backend(func(r *admissionRequest) verdict {
		if r.Kind.Kind == "PodTemplate" {
			called.Store(true)
			return verdict{}
		}
		return judge(r)
	})))
	e.eventually("the webhook is called", func() bool {
		_ = e.tryCreate("PodTemplate/probe", object("v1", "PodTemplate", "probe", workload{name: "probe"}.template("")))
		return called.Load()
	})
}

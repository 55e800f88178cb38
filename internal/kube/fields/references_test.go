package fields_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
)

func TestOnlyAFieldThatRefersToAnObjectIsAReference(t *testing.T) {
	for manifest, want := range map[string]string{
		"metadata: {name: a, labels: {app: a, secret: a}, annotations: {team: a}}":            "",
		"spec: {selector: {secret: a}, nodeSelector: {secret: a}, podLabels: {configMap: a}}": "",
		"containers: [{name: a, image: a, args: [a], env: [{name: a, value: a}]}]":            "",
		"data: {secretName: a}": "",
		"spec: {backendRefs: [{name: a}], issuerRef: {name: a}, secretStoreRef: {name: a}}":            "",
		"spec: {secretKey: a, certificateRefs: [{kind: Bundle, name: a}]}":                             "",
		"env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: b}}}]":                               "Secret/a",
		"envFrom: [{configMapRef: {name: a}}, {secretRef: {name: b}}]":                                 "ConfigMap/a Secret/b",
		"volumes: [{name: v, secret: {secretName: a, items: [{key: k}]}}]":                             "Secret/a",
		"volumes: [{name: v, projected: {sources: [{configMap: {name: a}}, {secret: {name: b}}]}}]":    "ConfigMap/a Secret/b",
		"volumes: [{azureFile: {secretName: a}}, {csi: {nodePublishSecretRef: {name: b}}}]":            "Secret/a Secret/b",
		"spec: {serviceAccountName: a, imagePullSecrets: [{name: b}]}":                                 "Secret/b ServiceAccount/a",
		"subjects: [{kind: ServiceAccount, name: a, namespace: other}, {kind: User, name: b}]":         "ServiceAccount/other/a",
		"metadata: {annotations: {nginx.ingress.kubernetes.io/auth-secret: a}}":                        "Secret/a",
		"spec: {tls: {credentialName: a, certificateRefs: [{name: b}]}}":                               "Secret/a Secret/b",
		"spec: {configMaps: [a], existingSecret: b, valuesFrom: [{kind: ConfigMap, name: c, key: k}]}": "ConfigMap/a ConfigMap/c Secret/b",
		"spec: {basicAuth: {password: {name: a, key: k}}}":                                             "ConfigMap/a Secret/a",
	} {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(manifest), &content); err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, r := range fields.References(content) {
			found = append(found, path.Join(r.Kind, r.Namespace, r.Name))
		}
		slices.Sort(found)
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s refers to %q, want %q", manifest, got, want)
		}
	}
}

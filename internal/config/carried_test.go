package config

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func objectsOf(t *testing.T, manifests ...string) (objects []render.Object) {
	t.Helper()
	for i, text := range manifests {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		testenv.Check(t, err)
		o := render.Object{JSON: encoded, Position: fmt.Sprint("manifest ", i)}
		content := o.Content()
		o.GroupVersionKind, o.Name = content.GroupVersionKind(), content.GetName()
		objects = append(objects, o)
	}
	return objects
}

func holding(name string, data map[string]string) string {
	encoded, _ := json.Marshal(data)
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: %s}", name, encoded)
}

func running(image, args, mount, volume string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {
  containers: [{image: %q, args: [%s], volumeMounts: [{name: c, %s}]}], volumes: [{name: c, %s}]}}}}`, image, args, mount, volume)
}

func TestAConfigurationInAnAppIsJudgedAsItsPodWouldFindIt(t *testing.T) {
	const (
		misspelled = header + "concurency: 2"
		tenant     = header + "sources: [{name: t, directory: {path: d}, clusters: [eu]}]"
		clusters   = header + "clusters: [{name: eu}]"
	)
	one := func(text string) string { return holding("a", Files{"c.yaml": text}) }
	daemon := running("registry.example/trimtab:1", "run, --config=/etc/trimtab", "mountPath: /etc/trimtab", "configMap: {name: a}")
	projected := running("mirror:1", "run, --config, /etc/trimtab/", "mountPath: /etc/trimtab", "projected: {sources: [{configMap: {name: a}}, {configMap: {name: b}}]}")
	for name, c := range map[string]struct {
		manifests []string
		want      string
	}{
		"valid":                    {[]string{one(header), daemon}, ""},
		"misspelled":               {[]string{one(misspelled), daemon}, "manifest 0: trimtab would not start with this Configuration: c.yaml: concurency: is not a known field"},
		"with no pod":              {[]string{one(misspelled)}, "concurency"},
		"as JSON":                  {[]string{one(`{"apiVersion": "trimtab.dev/v1alpha1", "kind": "Configuration", "concurency": 2}`)}, "concurency"},
		"broken YAML":              {[]string{one("# A comment\n---\n" + header + "sources: [")}, "invalid YAML"},
		"a misspelled kind":        {[]string{one("apiVersion: trimtab.dev/v1alpha1\nkind: Configured"), daemon}, "it must have apiVersion"},
		"a renamed key":            {[]string{holding("a", Files{"c.txt": header}), daemon}, "no file is mounted"},
		"an unknown cluster":       {[]string{one(tenant), daemon}, `no cluster is called "eu"`},
		"a part on its own":        {[]string{one(tenant)}, ""},
		"a part of another App's":  {[]string{one(tenant), projected}, ""},
		"two parts":                {[]string{one(tenant), holding("b", Files{"d.yaml": clusters}), projected}, ""},
		"two parts that disagree":  {[]string{one(clusters), holding("b", Files{"d.yaml": clusters}), projected}, "another cluster is called eu"},
		"one file by its subPath":  {[]string{one(tenant), running("trimtab", "run, --config=/c/x.yaml", "mountPath: /c/x.yaml, subPath: c.yaml", "configMap: {name: a}")}, "x.yaml: sources[0].clusters"},
		"an item under a new name": {[]string{holding("a", Files{"k": tenant}), running("trimtab", "run, --config=/c", "mountPath: /c", "configMap: {name: a, items: [{key: k, path: y.yml}]}")}, "y.yml: sources[0].clusters"},
		"another program's":        {[]string{one("port: 80"), running("web", "run, --config=/c", "mountPath: /c", "configMap: {name: a}")}, ""},
		"a manual that quotes one": {[]string{one("Write this:\n\n" + misspelled)}, ""},
		"a trimtab.yaml":           {[]string{one("apiVersion: trimtab.dev/v1alpha1\nkind: App")}, ""},
		"marked":                   {[]string{holding("a, annotations: {"+UncheckedMark+"}", Files{"c.yaml": misspelled}), daemon}, ""},
		"a vast quantity":          {[]string{one(header + "render: {memory: '1e-999999999'}")}, "must be a size"},
		"empty sections":           {[]string{one(header + "clusters: [null]\nsources: [null, {forge: {}, previews: {}, credentials: [null], apps: [1]}]")}, "name: is required"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			for _, carried := range Find(objectsOf(t, c.manifests...), "ns").Configurations {
				err = errors.Join(err, carried.Check())
			}
			if c.want == "" {
				testenv.Check(t, err)
			} else {
				testenv.Fails(t, err, c.want)
			}
		})
	}
}

func TestNothingOfAConfigurationInASecretIsQuoted(t *testing.T) {
	text := base64.StdEncoding.EncodeToString([]byte(header + "stateNamespace: Hunter2\nhunter3: x"))
	found := Find(objectsOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {c.yaml: "+text+"}}"), "ns")
	err := found.Configurations[0].Check()
	testenv.Fails(t, err, "would not start", "config validate")
	testenv.Lacks(t, strings.ToLower(err.Error()), "hunter")
}

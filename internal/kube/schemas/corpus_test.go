package schemas

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// objectsIn returns the objects of a file, with lists unwrapped.
func objectsIn(t *testing.T, name string) (objects []map[string]any) {
	t.Helper()
	content, err := os.ReadFile(name)
	testenv.Check(t, err)
	documents, err := manifest.Decode(name, content)
	testenv.Check(t, err)
	for _, document := range documents {
		object, _ := document.Value.(map[string]any)
		items, isList := object["items"].([]any)
		if !isList {
			objects = append(objects, object)
		}
		for _, item := range items {
			objects = append(objects, item.(map[string]any))
		}
	}
	return objects
}

func TestRealManifestsHaveNoFaults(t *testing.T) {
	set := newSet(t, "")
	var objects []*unstructured.Unstructured
	for _, folder := range []string{"kube-prometheus/manifests", "online-boutique/kustomize/base"} {
		testenv.Check(t, filepath.WalkDir(testenv.Corpus(t, folder), func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".yaml") {
				for _, object := range objectsIn(t, name) {
					objects = append(objects, &unstructured.Unstructured{Object: object})
				}
			}
			return err
		}))
	}
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			testenv.Check(t, set.Define(object.Object))
		}
	}
	judged := map[string]bool{}
	for _, object := range objects {
		if faults := set.Check(object.Object); len(faults) > 0 {
			t.Errorf("%s %s has faults: %v", object.GetKind(), object.GetName(), faults)
		}
		object.Object["misspelt"] = true
		judged[object.GetKind()] = len(set.Check(object.Object)) == 1
	}
	for _, kind := range []string{"Deployment", "APIService", "CustomResourceDefinition", "Prometheus", "ServiceMonitor"} {
		if !judged[kind] {
			t.Errorf("no %s was judged", kind)
		}
	}
}

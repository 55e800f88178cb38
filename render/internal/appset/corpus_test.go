package appset

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestEverySetOfGitOpsBridgeExpands(t *testing.T) {
	corpus := os.DirFS(testenv.Corpus(t, "gitops-bridge/bootstrap"))
	sets := 0
	testenv.Check(t, fs.WalkDir(corpus, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(corpus, name)
		sets++
		t.Run(name, func(t *testing.T) { expandsForItsCluster(t, text) })
		return err
	}))
	if sets == 0 {
		t.Fatal("the corpus has no ApplicationSets")
	}
}

// expandsForItsCluster gives a set one cluster, which its first generator
// selects and which has every annotation that it uses.
func expandsForItsCluster(t *testing.T, text []byte) {
	encoded, err := yaml.YAMLToJSON(text)
	testenv.Check(t, err)
	set, err := decode(encoded)
	testenv.Check(t, err)
	first := set.Spec.Generators[0]
	if first.Merge != nil {
		first = first.Merge.Generators[0]
	}
	cluster := Cluster{
		Name: "hub", Server: "https://hub.example", Annotations: map[string]string{},
		Labels: union(map[string]string{"environment": "prod"}, first.Clusters.Selector.MatchLabels),
	}
	// One set has its image tag only for certain versions.
	if version := regexp.MustCompile(`kubernetes_version: ["']?([\d.]+)`).FindSubmatch(text); version != nil {
		cluster.Labels["kubernetes_version"] = string(version[1])
	}
	for _, rule := range first.Clusters.Selector.MatchExpressions {
		switch rule.Operator {
		case "In":
			cluster.Labels[rule.Key] = rule.Values[0]
		case "Exists":
			cluster.Labels[rule.Key] = "yes"
		}
	}
	for _, match := range regexp.MustCompile(`metadata\.annotations\.(\w+)`).FindAllSubmatch(text, -1) {
		cluster.Annotations[string(match[1])] = "the-" + string(match[1])
	}
	applications, err := Expand(t.Context(), pool, encoded, []Cluster{cluster}, nil)
	testenv.Check(t, err)
	if len(applications) != 1 {
		t.Fatalf("got %d Applications, want 1", len(applications))
	}
	got := string(applications[0])
	testenv.Contains(t, got, `"repoURL":"the-addons_repo_url"`)
	if strings.Contains(got, "{{") || strings.Contains(got, "no value") {
		t.Errorf("a parameter is not filled in %s", got)
	}
}

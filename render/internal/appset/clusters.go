package appset

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// secretLabels are on the Secret of every cluster that Argo CD knows.
var secretLabels = map[string]string{"argocd.argoproj.io/secret-type": "cluster"}

func (g *clustersGenerator) generate(e *expansion, at string, out emit) error {
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return fmt.Errorf("%s.selector is not a valid label selector: %w", at, err)
	}
	var sets []parameters
	for _, cluster := range e.clusters {
		cluster.Labels = union(cluster.Labels, secretLabels)
		if !selector.Matches(labels.Set(cluster.Labels)) {
			continue
		}
		set := clusterParameters(cluster)
		if !e.syntax.isGo {
			set = flatten(set)
		}
		set, err := e.syntax.withValues(at, set, g.Values)
		if err != nil {
			return err
		}
		sets = append(sets, set)
	}
	if g.FlatList {
		return out(parameters{"clusters": sets})
	}
	for _, set := range sets {
		if err := out(set); err != nil {
			return err
		}
	}
	return nil
}

func clusterParameters(cluster Cluster) parameters {
	meta := parameters{"labels": cluster.Labels}
	if len(cluster.Annotations) > 0 {
		meta["annotations"] = cluster.Annotations
	}
	return parameters{
		"name": cluster.Name, "nameNormalized": normalize(cluster.Name),
		"server": cluster.Server, "project": "", "metadata": meta,
	}
}

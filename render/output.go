package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// output gathers what a finished build has made.
func (b *build) output() *Output {
	output := &Output{Secrets: b.secrets.All(), Charts: b.charts, Inputs: b.inputsDigest(), Edition: b.edition}
	for _, d := range b.drafts {
		if deploysMore(d.GroupKind()) {
			b.notice("%s: %s %s is only applied; another controller will do the deploying that it asks for", d.Position, d.Kind, d.Name)
		}
		d.Position, d.Sensitive = b.withURLs(d.Position), d.exposed && b.secrets.In(d.content().Object)
		output.Objects = append(output.Objects, d.Object)
	}
	for _, notice := range b.notices {
		output.Notices = append(output.Notices, b.withURLs(notice))
	}
	return output
}

// deploysMore reports whether a kind asks another GitOps controller to deploy.
func deploysMore(kind schema.GroupKind) bool {
	return slices.Contains([]string{
		"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io",
		"Application.argoproj.io", "ApplicationSet.argoproj.io",
	}, kind.String())
}

package render

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// output gathers what a finished build has made.
func (b *build) output() *Output {
	output := &Output{Secrets: b.notes.secrets.All(), Charts: b.notes.charts, Inputs: b.reader.inputs.digest(b.app.Spec), Edition: b.notes.edition}
	output.Releases = b.notes.releases
	for _, d := range b.drafts.all {
		if deploysMore(d.object.GroupKind()) {
			b.notes.notice("%s: %s %s is only applied; another controller will do the deploying that it asks for", d.object.Position, d.object.Kind, d.object.Name)
		}
		d.object.Position = b.reader.withURLs(d.object.Position)
		d.object.Release = d.origin.release
		d.object.Sensitive = d.origin.exposed && b.notes.secrets.In(d.content().Object)
		output.Objects = append(output.Objects, d.object)
	}
	b.noticeIdleRules(output.Objects)
	for _, notice := range b.notes.notices {
		output.Notices = append(output.Notices, b.reader.withURLs(notice))
	}
	return output
}

// noticeIdleRules tells of the health rules that name only objects of Kubernetes' own kinds.
func (b *build) noticeIdleRules(objects []Object) {
	for _, rule := range b.app.Spec.Health {
		var builtIn, custom bool
		for _, o := range objects {
			if rule.Kind == o.Kind && cmp.Or(rule.Group, o.Group) == o.Group {
				builtIn = builtIn || kinds.BuiltIn(o.Group)
				custom = custom || !kinds.BuiltIn(o.Group)
			}
		}
		if builtIn && !custom {
			b.notes.notice("the health rule for %s has no effect, as rules are for custom kinds", rule.Kind)
		}
	}
}

// deploysMore reports whether a kind asks another GitOps controller to deploy.
func deploysMore(kind schema.GroupKind) bool {
	return slices.Contains([]string{
		"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io",
		"Application.argoproj.io", "ApplicationSet.argoproj.io",
	}, kind.String())
}

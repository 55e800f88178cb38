package render

import (
	"cmp"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// output gathers what a finished build has made.
func (b *build) output() *Output {
	output := &Output{Secrets: b.notes.secrets.All(), Charts: b.notes.charts, Inputs: b.reader.inputs.digest(b.app.Spec), Edition: b.notes.edition}
	output.Releases = b.notes.releases
	output.Ignore = b.notes.ignore
	output.ChartCRDs = b.notes.chartCRDs
	output.Guessed = b.notes.guessed
	for _, d := range b.drafts.all {
		if dialect := dialectsByKind[d.object.GroupKind().String()]; dialect != "" && !b.readsAsDeclaration(d) {
			const format = "%s: %s %s is only applied; another controller will do the deploying that it asks for, unless trimtab is given --dialect %s"
			b.notes.notice(format, d.object.Position, d.object.Kind, d.object.Name, dialect)
		}
		d.object.Position = b.reader.withURLs(d.object.Position)
		d.object.Release = d.origin.release
		d.object.Sensitive = d.origin.exposed && b.notes.secrets.In(d.content().Object)
		output.Objects = append(output.Objects, d.object)
	}
	if b.app.Spec.Recipe == nil {
		b.noticeIdleRules(output.Objects)
	}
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

// dialectsByKind has the kinds that ask another GitOps controller to deploy.
var dialectsByKind = map[string]string{
	"HelmRelease.helm.toolkit.fluxcd.io":        "flux",
	"Kustomization.kustomize.toolkit.fluxcd.io": "flux",
	"Application.argoproj.io":                   "argocd",
	"ApplicationSet.argoproj.io":                "argocd",
}

func (b *build) readsAsDeclaration(d draft) bool {
	plan := b.app.Spec.Recipe
	return plan != nil && plan.Tool.RoleOf(new(d.content())) == recipe.Declaration
}

package flux

import (
	"cmp"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// kustomization is the spec of one.
type kustomization struct {
	SourceRef reference `json:"sourceRef"`
	Path      string    `json:"path"`

	edits                   `json:",inline"`
	TargetNamespace         string           `json:"targetNamespace"`
	NamePrefix              string           `json:"namePrefix"`
	NameSuffix              string           `json:"nameSuffix"`
	Components              []string         `json:"components"`
	IgnoreMissingComponents bool             `json:"ignoreMissingComponents"`
	BuildMetadata           []string         `json:"buildMetadata"`
	CommonMetadata          *recipe.Metadata `json:"commonMetadata"`
	PostBuild               *postBuild       `json:"postBuild"`
	Decryption              *decryption      `json:"decryption"`

	DependsOn        []dependency        `json:"dependsOn"`
	Wait             bool                `json:"wait"`
	HealthChecks     []reference         `json:"healthChecks"`
	HealthCheckExprs []healthExpressions `json:"healthCheckExprs"`
	Timeout          metav1.Duration     `json:"timeout"`

	Prune              bool         `json:"prune"`
	DeletionPolicy     string       `json:"deletionPolicy"`
	Force              bool         `json:"force"`
	Suspend            bool         `json:"suspend"`
	Ignore             []ignoreRule `json:"ignore"`
	ServiceAccountName string       `json:"serviceAccountName"`

	KubeConfig    declared.Unsupported `json:"kubeConfig"`
	Interval      declared.Tuning      `json:"interval"`
	RetryInterval declared.Tuning      `json:"retryInterval"`
	Validation    declared.Tuning      `json:"validation"`
}

type postBuild struct {
	Substitute     map[string]string `json:"substitute"`
	SubstituteFrom []struct {
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		Optional bool   `json:"optional"`
	} `json:"substituteFrom"`
	SubstituteStrategy string `json:"substituteStrategy"`
}

type decryption struct {
	Provider           string               `json:"provider"`
	SecretRef          *localReference      `json:"secretRef"`
	ServiceAccountName declared.Unsupported `json:"serviceAccountName"`
}

func (t translation) kustomization() error {
	object := t.node.Object
	k, err := declared.Spec[kustomization](t.reading, object)
	t.app.Foreign.Suspended = k.Suspend
	if err = cmp.Or(err, t.prune(k)); err != nil {
		return err
	}
	spec := &t.app.Spec
	spec.Path = path.Join(".", k.Path)
	spec.Namespace = k.TargetNamespace
	spec.Force = k.Force
	spec.Rollout.Timeout = k.Timeout
	t.recipe.Common = k.CommonMetadata
	t.recipe.Ignore = ignoreRules(k.Ignore)
	t.app.Foreign.HealthChecks = k.checkedObjects(object.Namespace)
	spec.Health, err = healthRules(k.HealthCheckExprs)
	return cmp.Or(
		t.actAs(k.ServiceAccountName),
		t.dependOn(k.DependsOn),
		t.build(k),
		t.postBuild(k.PostBuild),
		t.decrypt(k.Decryption),
		declared.Refuse(k.KubeConfig != nil, "spec.kubeConfig", otherCluster),
		err,
	)
}

func (t translation) prune(k *kustomization) error {
	if !k.Prune {
		t.app.Spec.Prune = render.PruneNone
	}
	switch k.DeletionPolicy {
	case "", "MirrorPrune":
		t.app.Foreign.OnRemoval = t.app.Spec.Prune
	case "Orphan":
		t.app.Foreign.OnRemoval = render.PruneNone
	}
	return declared.Choose("spec.deletionPolicy", k.DeletionPolicy, "MirrorPrune", "Delete", "WaitForTermination", "Orphan")
}

func (t translation) build(k *kustomization) error {
	edits, editsErr := k.recipe()
	edits.Namespace = k.TargetNamespace
	edits.NamePrefix = k.NamePrefix
	edits.NameSuffix = k.NameSuffix
	edits.Components = k.Components
	edits.OptionalComponents = k.IgnoreMissingComponents
	edits.BuildMetadata = k.BuildMetadata
	from, err := t.files(k.SourceRef, t.node.Object.Namespace)
	t.recipe.Parts = []recipe.Part{{From: from, Path: k.Path, Kustomization: &edits}}
	return cmp.Or(err, editsErr)
}

func (t translation) postBuild(p *postBuild) error {
	if p == nil {
		return nil
	}
	t.recipe.Substitution = &recipe.Substitution{Always: p.SubstituteStrategy == "Always"}
	t.app.Spec.Vars = p.Substitute
	for _, from := range p.SubstituteFrom {
		name := t.refer(from.Kind, t.node.Object.Namespace, from.Name)
		t.app.Spec.VarsFrom = append(t.app.Spec.VarsFrom, render.Reference{Kind: from.Kind, Namespace: name.Namespace, Name: name.Name, Optional: from.Optional})
	}
	return declared.Choose("spec.postBuild.substituteStrategy", p.SubstituteStrategy, "WithVariables", "Always")
}

func (t translation) decrypt(d *decryption) error {
	if d == nil {
		return nil
	}
	if d.SecretRef != nil {
		t.recipe.AgeKeys = new(t.refer("Secret", t.node.Object.Namespace, d.SecretRef.Name))
	}
	return cmp.Or(
		declared.Choose("spec.decryption.provider", d.Provider, "sops"),
		declared.Refuse(d.ServiceAccountName != nil, "spec.decryption.serviceAccountName", "encrypt the files for an age key too"),
	)
}

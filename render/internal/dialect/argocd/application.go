package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/jq"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// application is the spec of one.
type application struct {
	Project           string       `json:"project"`
	Source            *source      `json:"source"`
	Sources           []source     `json:"sources"`
	Destination       destination  `json:"destination"`
	SyncPolicy        syncPolicy   `json:"syncPolicy"`
	IgnoreDifferences []difference `json:"ignoreDifferences"`

	SourceHydrator       declared.Unsupported `json:"sourceHydrator"`
	Info                 declared.Tuning      `json:"info"`
	RevisionHistoryLimit declared.Tuning      `json:"revisionHistoryLimit"`
}

type source struct {
	RepoURL        string `json:"repoURL"`
	TargetRevision string `json:"targetRevision"`
	Path           string `json:"path"`
	Chart          string `json:"chart"`
	Ref            string `json:"ref"`
	recipe.Tools   `json:",inline"`

	TagPrefix declared.Unsupported `json:"tagPrefix"`
	Name      declared.Tuning      `json:"name"`
}

type difference struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Namespace             string   `json:"namespace"`
	Name                  string   `json:"name"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// sources returns those that count, since sources win over source.
func (a *application) sources() []source {
	if len(a.Sources) == 0 && a.Source != nil {
		return []source{*a.Source}
	}
	return a.Sources
}

func (t translation) application() error {
	a, err := declared.Spec[application](t.reading, t.node.Object)
	if to := a.Destination.Namespace; to != "*" {
		t.app.Spec.Namespace = to
	}
	if err = cmp.Or(err, t.followPolicy(a.SyncPolicy)); err != nil {
		return err
	}
	t.followWaves()
	place := t.dialect.placeOf(a.Destination, t.node.Parent)
	return cmp.Or(
		declared.Refuse(a.SourceHydrator != nil, "spec.sourceHydrator", "name the dry source as spec.source"),
		place.err,
		t.takeSources(a),
		t.ignore(a.IgnoreDifferences),
		t.confine(a, place.known),
	)
}

// partOf says where a source's files or its chart are.
func (d Dialect) partOf(s source) recipe.Part {
	repository := strings.TrimSuffix(s.RepoURL, "/")
	if s.Chart == "" {
		return recipe.Part{From: d.Source.Identity.Source(repository, s.TargetRevision), Path: s.Path}
	}
	if !strings.Contains(repository, "://") {
		repository = "oci://" + repository
	}
	name := s.Chart
	if folder, base := path.Split(name); folder != "" && strings.HasPrefix(repository, "oci://") {
		repository += "/" + strings.TrimSuffix(folder, "/")
		name = base
	}
	return recipe.Part{Chart: &recipe.Chart{Repo: repository, Name: name, Version: strings.TrimPrefix(s.TargetRevision, "HEAD")}}
}

func (t translation) takeSources(a *application) error {
	sources := a.sources()
	if len(sources) == 0 {
		return errors.New("it needs spec.source or spec.sources")
	}
	refs := map[string]recipe.Source{}
	t.recipe.Parts = []recipe.Part{}
	for _, s := range sources {
		if err := s.check(); err != nil {
			return err
		}
		part := t.dialect.partOf(s)
		if s.Ref != "" {
			refs[s.Ref] = part.From
		}
		// Among several, one with no path only lends its files.
		if len(a.Sources) > 0 && s.Path == "" && s.Chart == "" && (s.Ref != "" || !strings.HasPrefix(s.RepoURL, "oci://")) {
			continue
		}
		part.Application = &recipe.Application{Name: t.node.Object.Name, Tools: s.Tools, Refs: refs, Env: t.env(a, s)}
		t.recipe.Parts = append(t.recipe.Parts, part)
		t.app.Spec.Path = cmp.Or(t.app.Spec.Path, s.Path)
	}
	t.app.Spec.Path = path.Join(".", t.app.Spec.Path)
	return nil
}

func (s source) check() error {
	switch {
	case s.Plugin != nil:
		return errors.New("plugin: " + s.Plugin.Refusal())
	case s.RepoURL == "":
		return errors.New("a source has no repoURL")
	case strings.Contains(s.RepoURL+s.TargetRevision+s.Path, "{{"):
		return fmt.Errorf("a source has a parameter that its ApplicationSet does not give: %s; a cluster's labels and annotations are in the Configuration",
			parameter.FindString(s.RepoURL+s.TargetRevision+s.Path))
	case s.Ref != "" && s.Chart != "":
		return errors.New("a source with a ref cannot be a chart")
	}
	return declared.Refuse(s.TagPrefix != nil, "tagPrefix", "name the tag itself")
}

var parameter = regexp.MustCompile(`\{\{[^}]*}?}?`)

func (t translation) env(a *application, s source) map[string]string {
	return map[string]string{
		"ARGOCD_APP_NAME":                   t.node.Object.Name,
		"ARGOCD_APP_NAMESPACE":              a.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           a.Project,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}

func (t translation) ignore(differences []difference) error {
	// The core group has no name, and so an empty pattern must match only that.
	pattern := func(glob string) string { return "(?:" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + ")" }
	for i, d := range differences {
		for _, expression := range d.JQPathExpressions {
			if err := jq.Check(expression); err != nil {
				return fmt.Errorf("spec.ignoreDifferences[%d].jqPathExpressions: %w", i, err)
			}
		}
		target := resid.ResId{Gvk: resid.Gvk{Group: pattern(d.Group), Kind: pattern(d.Kind)}, Namespace: regexp.QuoteMeta(d.Namespace), Name: regexp.QuoteMeta(d.Name)}
		t.recipe.Ignore = append(t.recipe.Ignore, recipe.Ignore{
			Target:   types.Selector{ResId: target},
			Paths:    d.JSONPointers,
			Queries:  d.JQPathExpressions,
			Managers: d.ManagedFieldsManagers,
		})
	}
	return nil
}

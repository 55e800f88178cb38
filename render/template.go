package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// templater has Helm render releases, and adds what they give to the drafts.
type templater struct {
	// app is the App's name, and dir its folder.
	app, dir string
	// recipe is nil in trimtab's own dialect.
	recipe *recipe.Recipe

	runner    *chartRunner
	resolver  *trackedResolver
	cluster   *clusterReader
	variables *variables
	memos     *memos
	steering  steering
	indexing  indexing

	drafts  *drafts
	drawLog *drawLog
	notes   *notes
}

// template adds a release's objects to the drafts.
func (t *templater) template(ctx context.Context, r release) error {
	served, err := consult(ctx, t.resolver, func(ctx context.Context, r Resolver) (Capabilities, error) {
		if r.Capabilities == nil {
			return Capabilities{}, nil
		}
		return r.Capabilities(ctx)
	}, printed)
	if err != nil {
		return fmt.Errorf("%s: %w", r.root, err)
	}
	askedAt := len(t.resolver.answers) - 1
	r.spec.App = t.app
	t.markOwnReferences(&r)
	release, err := t.releaseOf(ctx, r)
	if err != nil {
		return fmt.Errorf("%s: %w", r.root, err)
	}
	key := memoKey(release)
	output, err := t.runner.runChart(ctx, r.spec, t.clusterFor(ctx, r, release, served))
	if errors.Is(err, worker.ErrLimit) {
		t.resolver.answers = slices.Delete(t.resolver.answers, askedAt, askedAt+1) // a new CRD is no reason to run it again
	}
	if err != nil && t.notes.guessed {
		err = displayError{err.Error(), errors.Join(err, ErrGuessed)}
	}
	if err != nil {
		return t.notes.errorAt(r.root, err)
	}
	noted := &t.notes.releases[len(t.notes.releases)-1]
	noted.ShowsRevision = output.ShowsRevision && !t.isTemplated()
	noted.Version = output.KeptVersion
	for _, d := range output.Draws {
		t.drawLog.draws = append(t.drawLog.draws, chartDraw{draw: d, release: key, unrecorded: t.memos.byRelease[key] == nil})
	}
	if output.Memo != nil {
		t.memos.byRelease[key] = output.Memo
	}
	if !slices.Contains(t.notes.charts, output.Chart) {
		t.notes.charts = append(t.notes.charts, output.Chart)
	}
	for _, notice := range output.Notices {
		t.notes.notice("%s: %s", r.root, notice)
	}
	for _, file := range output.Files {
		if err := t.chartOutput(r, release.Key(), file); err != nil {
			return displayError{t.notes.secrets.Clean(err.Error()), err}
		}
	}
	return nil
}

// isTemplated is true under Argo CD, which has helm template render each chart as an install.
func (t *templater) isTemplated() bool { return t.recipe != nil && t.recipe.Tool == recipe.ArgoCD }

func (t *templater) clusterFor(ctx context.Context, r release, release Release, served Capabilities) helm.Cluster {
	key := memoKey(release)
	revision := release.Revision
	if t.isTemplated() {
		revision = FirstRevision
	}
	return helm.Cluster{
		Capabilities: helm.Capabilities{
			KubeVersion: served.KubeVersion, APIVersions: slices.Concat(served.APIVersions, r.apiVersions), Unanswered: served.Unanswered, Override: r.kubeVersion,
		},
		Lookup: func(apiVersion, kind, namespace, name string) ([]byte, error) {
			return t.chartLookup(ctx, Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name, Lookup: true})
		},
		Revision: revision.Number,
		Upgrade:  revision.Upgrade && !t.steering.installs,
		Runs:     t.resolver.runs(release),
		Version:  t.resolver.versionOf(ctx, release),
		Memo:     func() ([]byte, error) { return t.memos.recall(ctx, key) },
		StandIns: helm.StandIns{Unchecked: r.unchecked || t.recipe != nil && t.notes.guessed},
		Steering: t.steering.byRelease[key],
	}
}

// releaseOf identifies a release, finds its revision, and notes both for the output.
func (t *templater) releaseOf(ctx context.Context, r release) (release Release, err error) {
	release = Release{Namespace: r.spec.Namespace, Name: r.spec.Name, Entry: r.entry, Via: r.via, Chart: r.spec.Digest()}
	release.Index = t.indexing.next(release, t.notes.releases)
	release.Revision, err = t.resolver.revisionOf(ctx, release)
	t.notes.releases = append(t.notes.releases, release)
	return release, err
}

// chartLookup answers a lookup, and notes the Secrets that it finds by name.
func (t *templater) chartLookup(ctx context.Context, query Query) ([]byte, error) {
	if query.Kind != "Secret" {
		return t.cluster.lookUp(ctx, query)
	}
	name := types.NamespacedName{Namespace: query.Namespace, Name: query.Name}
	if slices.Contains(t.steering.hidden, name) {
		return nil, nil
	}
	content, err := t.cluster.lookUp(ctx, query)
	if content != nil {
		t.drawLog.lookedUp = append(t.drawLog.lookedUp, name)
	}
	return content, err
}

func (t *templater) chartOutput(r release, key string, file helm.File) error {
	name := path.Join(r.root, file.Name)
	documents, err := manifest.DecodeGenerated("the output of "+name+", line", file.Data)
	if err != nil {
		return errors.New(strings.Replace(err.Error(), ", line:", ", line ", 1))
	}
	from := origin{position: name, dir: t.dir, exposed: true}
	if strings.Contains(file.Name, "templates/") {
		from.release = key
	}
	first := len(t.drafts.all)
	for _, document := range documents {
		t.variables.markTyped(document)
		t.notes.usesEdition(2, document.HelmSpecific)
		fields, _ := document.Value.(map[string]any)
		if r.skipTests && marker.IsHelmTest(&unstructured.Unstructured{Object: fields}) {
			continue
		}
		if err := t.drafts.document(from, document.Value); err != nil {
			return err
		}
	}
	for i := first; i < len(t.drafts.all) && t.variables != nil; i++ {
		d := &t.drafts.all[i]
		// Other people's charts know nothing of these variables, and values have had theirs.
		if u := d.content(); r.spec.Archive != nil || !strings.HasPrefix(file.Name, "templates/") {
			t.variables.protect(d, &u)
		} else if t.variables.substitutes(&u) {
			d.object.JSON = reference.ReplaceAllFunc(d.object.JSON, func(found []byte) []byte {
				if bytes.Contains(r.spec.Values, found) {
					return append([]byte("$"), found...)
				}
				return found
			})
			d.object.JSON = vars.Shield(d.object.JSON, t.variables.values)
		}
		d.object.JSON = bytes.ReplaceAll(d.object.JSON, []byte(ownMark), []byte(vars.Mark))
	}
	return nil
}

// ownMark stands for the ${ of a template's reference while the values hold the same one as plain text.
const ownMark = "\ue025{"

// markOwnReferences lets chartOutput tell the two apart.
func (t *templater) markOwnReferences(r *release) {
	if t.variables == nil || !bytes.Contains(r.spec.Values, []byte(vars.Mark)) {
		return
	}
	r.spec.Files = slices.Clone(r.spec.Files)
	for i, file := range r.spec.Files {
		if !strings.HasPrefix(file.Name, "templates/") {
			continue
		}
		r.spec.Files[i].Data = simpleReference.ReplaceAllFunc(file.Data, func(found []byte) []byte {
			_, defined := t.variables.values[string(simpleReference.FindSubmatch(found)[1])]
			if !defined || !bytes.HasPrefix(found, []byte(vars.Mark)) || !bytes.Contains(r.spec.Values, found) {
				return found
			}
			t.notes.usesEdition(1, true)
			return append([]byte(ownMark), found[len(vars.Mark):]...)
		})
	}
}

var reference = regexp.MustCompile(`\$\{[^${}"]*\}?`)

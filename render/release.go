package render

import (
	"bytes"
	"cmp"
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
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// release is a chart that is ready to be rendered.
type release struct {
	helm.Release
	// root is the chart's folder or archive, or its name if it was fetched.
	root string
	// A kustomization may say more of the cluster than the cluster does.
	kubeVersion string
	apiVersions []string
}

// appChart renders the App's chart, which is at name unless its helm section says otherwise.
func (b *build) appChart(ctx context.Context, name string) (err error) {
	spec := *cmp.Or(b.app.Spec.Helm, &Helm{})
	r := release{Release: helm.Release{Name: cmp.Or(spec.ReleaseName, b.app.Name), Namespace: b.namespace(), SkipCRDs: spec.SkipCRDs}}
	r.Values, err = b.appValues(ctx, spec)
	if err != nil {
		return err
	}
	switch {
	case spec.Repo != "":
		r.root = spec.Chart
		r.Archive, err = b.remoteChart(ctx, spec.Repo, spec.Chart, spec.Version)
	case spec.remote():
		spec.Repo, r.root = path.Split(spec.Chart)
		r.Archive, err = b.remoteChart(ctx, strings.TrimSuffix(spec.Repo, "/"), r.root, spec.Version)
	case spec.Chart != "":
		name, _, err = b.follow(b.dir, spec.Chart)
		if err != nil {
			return fmt.Errorf("the App's helm.chart: %w; for a chart in a repository, add helm.repo", err)
		}
		fallthrough
	default:
		err = b.localChart(ctx, name, &r)
	}
	if err != nil {
		return err
	}
	return b.template(ctx, r)
}

// template adds a release's objects to the drafts.
func (b *build) template(ctx context.Context, r release) error {
	served, err := consult(ctx, b, func(ctx context.Context, r Resolver) (Capabilities, error) {
		if r.Capabilities == nil {
			return Capabilities{}, nil
		}
		return r.Capabilities(ctx)
	}, printed)
	if err != nil {
		return fmt.Errorf("%s: %w", r.root, err)
	}
	askedAt := len(b.answers) - 1
	r.App = b.app.Name
	b.markOwnReferences(&r)
	// The chart may move or be renamed; the release is what stays.
	key := r.Namespace + "/" + r.Name
	key = fmt.Sprint(key, "/", b.memos.count(key))
	output, err := b.runChart(ctx, r.Release, helm.Cluster{
		Capabilities: helm.Capabilities{
			KubeVersion: served.KubeVersion, APIVersions: slices.Concat(served.APIVersions, r.apiVersions), Unanswered: served.Unanswered, Override: r.kubeVersion,
		},
		Lookup: func(apiVersion, kind, namespace, name string) ([]byte, error) {
			return b.chartLookup(ctx, Query{apiVersion, kind, namespace, name, true})
		},
		Memo:     func() ([]byte, error) { return b.recall(ctx, key) },
		Steering: b.steering.byRelease[key],
	})
	if errors.Is(err, worker.ErrLimit) {
		b.answers = slices.Delete(b.answers, askedAt, askedAt+1) // a new CRD is no reason to run it again
	}
	if err != nil {
		return b.blame(r.root, err)
	}
	for _, d := range output.Draws {
		b.draws = append(b.draws, chartDraw{Draw: d, release: key, unrecorded: b.memos.byRelease[key] == nil})
	}
	if output.Memo != nil {
		b.memos.byRelease[key] = output.Memo
	}
	if !slices.Contains(b.charts, output.Chart) {
		b.charts = append(b.charts, output.Chart)
	}
	for _, notice := range output.Notices {
		b.notice("%s: %s", r.root, notice)
	}
	for _, file := range output.Files {
		if err := b.chartOutput(r, file); err != nil {
			return explained{b.secrets.Clean(err.Error()), err}
		}
	}
	return nil
}

// chartLookup answers a lookup, and notes the Secrets that it finds by name.
func (b *build) chartLookup(ctx context.Context, query Query) ([]byte, error) {
	if query.Kind != "Secret" {
		return b.lookUp(ctx, query)
	}
	name := types.NamespacedName{Namespace: query.Namespace, Name: query.Name}
	if slices.Contains(b.steering.hidden, name) {
		return nil, nil
	}
	content, err := b.lookUp(ctx, query)
	if content != nil {
		b.lookedUp = append(b.lookedUp, name)
	}
	return content, err
}

func (b *build) chartOutput(r release, file helm.File) error {
	name := path.Join(r.root, file.Name)
	documents, err := manifest.DecodeGenerated("the output of "+name+", line", file.Data)
	if err != nil {
		return errors.New(strings.Replace(err.Error(), ", line:", ", line ", 1))
	}
	first := len(b.drafts)
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		if !marker.IsHelmTest(&unstructured.Unstructured{Object: fields}) {
			if err := b.document(origin{name, b.dir, document.Bare, true}, document.Value); err != nil {
				return err
			}
		}
	}
	for i := first; i < len(b.drafts) && b.variables != nil; i++ {
		d := &b.drafts[i]
		// Other people's charts know nothing of these variables, and values have had theirs.
		if u := d.content(); r.Archive != nil || !strings.HasPrefix(file.Name, "templates/") {
			b.protect(d, &u)
		} else if b.substitutes(&u) {
			d.JSON = reference.ReplaceAllFunc(d.JSON, func(found []byte) []byte {
				if bytes.Contains(r.Values, found) {
					return append([]byte("$"), found...)
				}
				return found
			})
			d.JSON = vars.Shield(d.JSON, b.variables.values)
		}
		d.JSON = bytes.ReplaceAll(d.JSON, []byte(ownMark), []byte(vars.Mark))
	}
	return nil
}

// ownMark stands for the ${ of a template's reference while the values hold the same one as plain text.
const ownMark = "\ue025{"

// markOwnReferences lets chartOutput tell the two apart.
func (b *build) markOwnReferences(r *release) {
	if b.variables == nil || !bytes.Contains(r.Values, []byte(vars.Mark)) {
		return
	}
	r.Files = slices.Clone(r.Files)
	for i, file := range r.Files {
		if !strings.HasPrefix(file.Name, "templates/") {
			continue
		}
		r.Files[i].Data = simpleReference.ReplaceAllFunc(file.Data, func(found []byte) []byte {
			_, defined := b.variables.values[string(simpleReference.FindSubmatch(found)[1])]
			if !defined || !bytes.HasPrefix(found, []byte(vars.Mark)) || !bytes.Contains(r.Values, found) {
				return found
			}
			b.restsOn(1, true)
			return append([]byte(ownMark), found[len(vars.Mark):]...)
		})
	}
}

// unshield gives the charts' own references back, once the variables are in.
func (b *build) unshield(context.Context) (err error) {
	for i := 0; i < len(b.drafts) && b.variables != nil && err == nil; i++ {
		d := b.drafts[i]
		if plain := vars.Unshield(d.JSON); !bytes.Equal(plain, d.JSON) {
			d.JSON = plain
			b.restsOn(1, true)
			b.drafts[i], err = d.with(d.content())
		}
	}
	return err
}

var reference = regexp.MustCompile(`\$\{[^${}"]*\}?`)

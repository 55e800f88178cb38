package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render/internal/envsubst"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// postBuilder does Flux's substitution, which works on each object's YAML text.
type postBuilder struct {
	spec     AppSpec
	pool     *worker.Pool
	resolver *trackedResolver
	cluster  *clusterReader
	drafts   *drafts
	notes    *notes
}

var (
	fluxVariableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)
	// mayChange matches an object that has a reference, or a number that Flux rounds.
	mayChange = regexp.MustCompile(`\$|\d{16}`)
	// withoutDefault matches a reference that gives nothing if its variable is not set.
	withoutDefault = regexp.MustCompile(`\$\{([_[:alpha:]]\w*)([^-=:\w]|:[^-=])`)
)

func (p *postBuilder) substitute(ctx context.Context) error {
	if p.spec.Recipe.Substitution == nil {
		return nil
	}
	values, secret, err := p.variables(ctx)
	if err != nil || len(values) == 0 && !p.spec.Recipe.Substitution.Always && !p.cluster.unread {
		return err
	}
	var due []int
	var objects [][]byte
	for i, d := range p.drafts.all {
		if u := d.content(); mayChange.Match(d.object.JSON) && !marker.NoSubstitution(&u) {
			due = append(due, i)
			objects = append(objects, d.object.JSON)
			p.guess(ctx, values, d.object.JSON)
		}
	}
	results, err := envsubst.Substitute(ctx, p.pool, objects, values)
	if err != nil {
		return p.notes.errorAt("postBuild", err)
	}
	for i, result := range results {
		d := &p.drafts.all[due[i]]
		for _, name := range result.Used {
			if secret[name] {
				d.origin.exposed = true
				p.notes.secrets.Add(values[name])
			}
		}
		if err := p.take(d, result); err != nil {
			return err
		}
	}
	return nil
}

// variables also returns the names of those that come from a Secret. As in Flux, no value keeps a line break.
func (p *postBuilder) variables(ctx context.Context) (values map[string]string, secret map[string]bool, err error) {
	values, secret = map[string]string{}, map[string]bool{}
	add := func(data map[string]string, isSecret bool) {
		for name, value := range data {
			values[name] = strings.ReplaceAll(value, "\n", "")
			secret[name] = isSecret
		}
	}
	for _, reference := range p.spec.VarsFrom {
		data, err := p.cluster.data(ctx, "postBuild.substituteFrom", reference)
		if err != nil {
			return nil, nil, err
		}
		add(data, reference.Kind == "Secret")
	}
	add(p.spec.Vars, false)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !fluxVariableName.MatchString(name) {
			return nil, nil, fmt.Errorf("postBuild: %q is no name of a variable; use letters, digits and _", name)
		}
	}
	return values, secret, nil
}

// guess gives a stand-in to each variable of an object that may be in something which could not be read.
func (p *postBuilder) guess(ctx context.Context, values map[string]string, object []byte) {
	if !p.cluster.unread {
		return
	}
	for _, found := range withoutDefault.FindAllSubmatch(object, -1) {
		name := string(found[1])
		if _, defined := values[name]; defined {
			continue
		}
		values[name], _ = consult(ctx, p.resolver, func(_ context.Context, r Resolver) (string, error) {
			if r.StandIn == nil {
				return "${" + name + "}", nil
			}
			return r.StandIn(name), nil
		}, printed)
	}
}

func (p *postBuilder) take(d *draft, result envsubst.Result) (err error) {
	if result.Failure != "" {
		cause := errors.New(result.Failure + "; write $$ for a plain $, or annotate the object kustomize.toolkit.fluxcd.io/substitute: disabled")
		return p.notes.errorAt(fmt.Sprintf("%s: %s %s: postBuild", d.origin.position, d.object.Kind, d.object.Name), cause)
	}
	var u unstructured.Unstructured
	if err := kubejson.Unmarshal(result.JSON, &u.Object); err != nil {
		return fmt.Errorf("%s: %s %s is no object once its variables are in", d.origin.position, d.object.Kind, d.object.Name)
	}
	*d, err = d.with(u)
	return err
}

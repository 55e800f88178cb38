package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// following returns the Resolver as a recipe has it answer: with the App's rights, its keys and its logins. plan may be nil.
func (r Resolver) following(ctx context.Context, plan *recipe.Recipe, files Files) Resolver {
	if plan == nil {
		return r
	}
	if snapshot, hasRevision := files.(interface{ Revision() string }); hasRevision {
		r.revision = snapshot.Revision()
	}
	if plan.StandIns && r.StandIn == nil {
		r.StandIn = func(string) string { return StandInMark }
	}
	r.Read = readingAs(plan, r.Read)
	secrets := secretReader{read: r.Read}
	if own := r.AgeKeys; plan.AgeKeys != nil {
		r.AgeKeys = func() (string, error) { return secrets.ageKeys(ctx, *plan.AgeKeys, own) }
	}
	if plan.Logins != nil {
		r = signingIn(r, func(ctx context.Context, url string) (context.Context, error) {
			return secrets.signIn(ctx, plan.Logins, url)
		})
	}
	return r
}

type readFunc = func(context.Context, Query) ([]byte, error)

// readingAs answers with what the source renders where it can, so that an App need not wait for that to be applied.
func readingAs(plan *recipe.Recipe, read readFunc) readFunc {
	return func(ctx context.Context, query Query) ([]byte, error) {
		// Argo CD gives a chart no cluster to look into.
		if query.Lookup && plan.Tool == recipe.ArgoCD {
			return nil, nil
		}
		if given := givenFor(plan, query); given != nil {
			return given, nil
		}
		if read == nil {
			return nil, errNoCluster
		}
		query.Account = plan.Account
		return read(ctx, query)
	}
}

func givenFor(plan *recipe.Recipe, query Query) []byte {
	for _, given := range plan.Given {
		if !query.Lookup && given.Kind == query.Kind && given.Name == (recipe.Name{Namespace: query.Namespace, Name: query.Name}) {
			return given.JSON
		}
	}
	return nil
}

func signingIn(r Resolver, signIn func(context.Context, string) (context.Context, error)) Resolver {
	given := r
	if given.Repository != nil {
		r.Repository = func(ctx context.Context, url, ref string) (Files, string, error) {
			ctx, err := signIn(ctx, url)
			if err != nil {
				return nil, "", err
			}
			return given.Repository(ctx, url, ref)
		}
	}
	if given.Chart != nil {
		r.Chart = func(ctx context.Context, repository, name, version string) ([]byte, error) {
			ctx, err := signIn(ctx, repository+"/"+name)
			if err != nil {
				return nil, err
			}
			return given.Chart(ctx, repository, name, version)
		}
	}
	if given.Signed != nil {
		r.Signed = func(ctx context.Context, url, ref string, keys []string) (string, error) {
			ctx, err := signIn(ctx, url)
			if err != nil {
				return "", err
			}
			return given.Signed(ctx, url, ref, keys)
		}
	}
	return r
}

// secretReader reads the Secrets that a recipe names for keys and logins. None of their values goes into a render.
type secretReader struct{ read readFunc }

var errAbsent = errors.New("it does not exist")

// data returns nil where there is no cluster, or the Secret is withheld.
func (s secretReader) data(ctx context.Context, name recipe.Name) (map[string][]byte, error) {
	content, err := s.read(ctx, Query{APIVersion: "v1", Kind: "Secret", Namespace: name.Namespace, Name: name.Name})
	if errors.Is(err, errNoCluster) || errors.Is(err, ErrWithheld) {
		return nil, nil
	}
	var secret corev1.Secret
	if err == nil && content == nil {
		err = errAbsent
	} else if err == nil {
		err = json.Unmarshal(content, &secret)
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s of its secretRef: %w", name.Namespace, name.Name, err)
	}
	return secret.Data, nil
}

// ageKeys adds those of a Secret to the operator's own, which may be nil. Either may be missing.
func (s secretReader) ageKeys(ctx context.Context, name recipe.Name, own func() (string, error)) (keys string, ownErr error) {
	if own != nil {
		keys, ownErr = own()
	}
	data, err := s.data(ctx, name)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if strings.HasSuffix(key, ".agekey") {
			keys += "\n" + string(data[key])
		}
	}
	if strings.TrimSpace(keys) != "" {
		return keys, nil
	}
	return "", errors.Join(ownErr, err)
}

// signIn gives a context the login for a URL, if there is one.
func (s secretReader) signIn(ctx context.Context, logins []recipe.Login, url string) (context.Context, error) {
	var login *access.Login
	for _, candidate := range logins {
		if !strings.HasPrefix(url+"/", strings.TrimSuffix(candidate.URL, "/")+"/") {
			continue
		}
		data, err := s.data(ctx, candidate.Secret)
		if err != nil || data == nil {
			return ctx, err
		}
		if login == nil {
			login = &access.Login{URL: candidate.URL}
		}
		if err := recipe.ReadLogin(login, data); err != nil {
			return ctx, fmt.Errorf("the Secret %s/%s of its secretRef: %w", candidate.Secret.Namespace, candidate.Secret.Name, err)
		}
	}
	if login == nil {
		return ctx, nil
	}
	return access.WithLogin(ctx, *login), nil
}

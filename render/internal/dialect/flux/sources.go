package flux

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

const (
	kindGit      = "GitRepository"
	kindOCI      = "OCIRepository"
	kindArtifact = "ExternalArtifact"
)

// remote has the fields that the kinds of source have in common.
type remote struct {
	URL           string          `json:"url"`
	SecretRef     *localReference `json:"secretRef"`
	CertSecretRef *localReference `json:"certSecretRef"`
	Provider      string          `json:"provider"`
	Suspend       bool            `json:"suspend"`

	ProxySecretRef     declared.Unsupported `json:"proxySecretRef"`
	ServiceAccountName declared.Unsupported `json:"serviceAccountName"`
	AccessFrom         declared.Tuning      `json:"accessFrom"`
	Insecure           declared.Tuning      `json:"insecure"`
	Interval           declared.Tuning      `json:"interval"`
	Timeout            declared.Tuning      `json:"timeout"`
}

type gitRepository struct {
	remote `json:",inline"`
	Ref    struct {
		Branch string `json:"branch"`
		Tag    string `json:"tag"`
		SemVer string `json:"semver"`
		Name   string `json:"name"`
		Commit string `json:"commit"`
	} `json:"ref"`
	Ignore  *string `json:"ignore"`
	Include []struct {
		Repository localReference `json:"repository"`
		FromPath   string         `json:"fromPath"`
		ToPath     string         `json:"toPath"`
	} `json:"include"`

	Verify            declared.Unsupported `json:"verify"`
	GitImplementation declared.Tuning      `json:"gitImplementation"`
	RecurseSubmodules declared.Tuning      `json:"recurseSubmodules"`
	SparseCheckout    declared.Tuning      `json:"sparseCheckout"`
}

func (g *gitRepository) ref() string {
	return cmp.Or(g.Ref.Commit, strings.TrimPrefix(g.Ref.Name, "refs/heads/"), asRange(g.Ref.SemVer), g.Ref.Tag, g.Ref.Branch)
}

type ociRepository struct {
	remote `json:",inline"`
	Ref    struct {
		Tag          string               `json:"tag"`
		SemVer       string               `json:"semver"`
		Digest       string               `json:"digest"`
		SemverFilter declared.Unsupported `json:"semverFilter"`
	} `json:"ref"`
	LayerSelector struct {
		MediaType string          `json:"mediaType"`
		Operation declared.Tuning `json:"operation"`
	} `json:"layerSelector"`
	Verify *verification `json:"verify"`
	Ignore *string       `json:"ignore"`
}

type verification struct {
	Provider          string               `json:"provider"`
	SecretRef         *localReference      `json:"secretRef"`
	MatchOIDCIdentity declared.Unsupported `json:"matchOIDCIdentity"`
}

func asRange(text string) string {
	if text == "" || versions.IsRange(text) {
		return text
	}
	return "=" + text
}

func (o *ociRepository) ref() string {
	return cmp.Or(o.Ref.Digest, asRange(o.Ref.SemVer), o.Ref.Tag, "latest")
}

// longestChain bounds how many sources may be made of each other, and so ends a cycle.
const longestChain = 8

// files returns where a source has its files. namespace is that of the object which refers to it.
func (t translation) files(to reference, namespace string) (recipe.Source, error) {
	return t.filesWithin(longestChain, to, namespace)
}

func (t translation) filesWithin(depth int, to reference, namespace string) (from recipe.Source, err error) {
	name := render.ObjectName{Group: sourceGroup, Kind: to.Kind, Namespace: cmp.Or(to.Namespace, namespace), Name: to.Name}
	switch {
	case depth == 0:
		return from, fmt.Errorf("the %s is made of itself, or of more than %d others in a row", name, longestChain)
	case to.Kind == kindArtifact:
		return t.generated(depth-1, name)
	case to.Kind != kindGit && to.Kind != kindOCI:
		return from, declared.Choose("sourceRef.kind", cmp.Or(to.Kind, "none"), kindGit, kindOCI, kindArtifact)
	}
	object := t.reading.Find(name)
	switch {
	case object == nil && name.Name == home:
		return from, nil
	case object == nil:
		return from, undeclared(name)
	case to.Kind == kindGit:
		from, err = t.git(depth-1, object)
	default:
		from, err = t.artifact(object)
	}
	return from, about(object, err)
}

func undeclared(name render.ObjectName) error {
	return fmt.Errorf("it refers to the %s, which no App declares; add that to the repository", name)
}

// about says in which other object an error is. err may be nil.
func about(object *declared.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its %s (%s): %w", object.ObjectName, object.Position, err)
}

// isOwn reports whether a source is the one that is being read. That of Flux's bootstrap is at any ref, and for a folder that has no URL.
func (t translation) isOwn(object *declared.Object, url, ref string) bool {
	own := t.source.Identity
	if object.Namespace == home && object.Name == home {
		return own.Has(url) || own.Nameless
	}
	if !own.Has(url) {
		return false
	}
	// A folder stands for any branch, unless the bootstrap says which one it is.
	if bootstrap := t.bootstrap(); bootstrap != nil && own.Has(bootstrap.URL) {
		return ref == bootstrap.ref() || own.Refs != nil && own.Reads(ref)
	}
	return own.Reads(ref)
}

// bootstrap returns the GitRepository that Flux's bootstrap writes, or nil.
func (t translation) bootstrap() *gitRepository {
	for _, object := range t.reading.Catalog.OfKind(kindGit) {
		if object.Namespace == home && object.Name == home {
			return declared.Peek[gitRepository](object)
		}
	}
	return nil
}

func (t translation) git(depth int, object *declared.Object) (recipe.Source, error) {
	g, err := declared.Spec[gitRepository](t.reading, object)
	if err != nil {
		return recipe.Source{}, err
	}
	t.app.Foreign.Suspended = t.app.Foreign.Suspended || g.Suspend
	from := recipe.Source{Ignore: g.Ignore}
	if t.isOwn(object, g.URL, g.ref()) {
		err = declared.Refuse(g.Verify != nil && !t.source.Verified, "spec.verify", "give the source signingKeyFiles in the Configuration")
	} else {
		from.URL = g.URL
		from.Ref = cmp.Or(g.ref(), "master")
		err = cmp.Or(t.signIn(g.remote, g.URL, object), declared.Refuse(g.Verify != nil, "spec.verify", "make it a source with signingKeyFiles in the Configuration"))
	}
	if err != nil || g.Include == nil {
		return from, err
	}
	whole := recipe.Source{Ignore: g.Ignore, Label: "the " + object.String(), Copies: []recipe.Copy{{Source: from, From: "**"}}}
	for _, include := range g.Include {
		other, err := t.filesWithin(depth, reference{Kind: kindGit, Name: include.Repository.Name}, object.Namespace)
		if err != nil {
			return from, err
		}
		whole.Copies = append(whole.Copies, recipe.Copy{Source: other, From: path.Join(".", include.FromPath, "**"), To: cmp.Or(include.ToPath, include.Repository.Name)})
	}
	return whole, nil
}

// archiveLayers are the media types that are fetched without being asked for.
var archiveLayers = []string{
	"application/vnd.cncf.flux.content.v1.tar+gzip",
	"application/vnd.cncf.helm.chart.content.v1.tar+gzip",
	"application/vnd.oci.image.layer.v1.tar+gzip",
	"application/tar+gzip",
}

func (t translation) artifact(object *declared.Object) (recipe.Source, error) {
	o, err := declared.Spec[ociRepository](t.reading, object)
	if err != nil {
		return recipe.Source{}, err
	}
	t.app.Foreign.Suspended = t.app.Foreign.Suspended || o.Suspend
	if t.isOwn(object, o.URL, o.ref()) {
		return recipe.Source{Ignore: o.Ignore}, declared.Refuse(o.Verify != nil && !t.source.Verified, "spec.verify", "give the source publicKeyFiles in the Configuration")
	}
	keys, err := t.keys(o.Verify, object.Namespace)
	return recipe.Source{URL: o.URL, Ref: o.ref(), Keys: keys, Ignore: o.Ignore}, cmp.Or(
		err,
		t.signIn(o.remote, o.URL[:len(o.URL)-len(path.Base(o.URL))], object),
		declared.Choose("spec.layerSelector.mediaType", o.LayerSelector.MediaType, archiveLayers...),
		declared.Refuse(o.Ref.SemverFilter != nil, "spec.ref.semverFilter", "narrow the range, or name a tag"),
	)
}

// keys returns the Secret of the public keys that a verification names. v may be nil.
func (t translation) keys(v *verification, namespace string) (*recipe.Name, error) {
	if v == nil {
		return nil, nil
	}
	if v.SecretRef == nil {
		return nil, declared.Refuse(true, "verify without a secretRef", "trimtab checks signatures against public keys only, so pin a digest instead")
	}
	return new(t.refer("Secret", namespace, v.SecretRef.Name)), declared.Choose("verify.provider", v.Provider, "cosign")
}

// signIn gives the App the logins of a source, for what lies under a URL.
func (t translation) signIn(r remote, url string, object *declared.Object) error {
	for _, secret := range []*localReference{r.SecretRef, r.CertSecretRef} {
		if secret != nil {
			t.recipe.Logins = append(t.recipe.Logins, recipe.Login{URL: url, Secret: t.refer("Secret", object.Namespace, secret.Name)})
		}
	}
	const remedy = "the operator can give the source credentials for that host"
	return cmp.Or(
		declared.Refuse(cmp.Or(r.Provider, "generic") != "generic", "spec.provider: "+r.Provider, remedy),
		declared.Refuse(r.ProxySecretRef != nil, "spec.proxySecretRef", remedy),
		declared.Refuse(r.ServiceAccountName != nil, "spec.serviceAccountName", remedy),
	)
}

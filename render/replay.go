package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/standin"
)

// recording holds what a Resolver has told a build. The second build is told the
// same, so that it sends no request, least of all one for a stand-in.
type recording struct {
	reads        map[Query]reply
	files        map[string]reply
	charts       map[[3]string]reply
	repositories map[[2]string]reply
	signed       map[[2]string]reply
	revisions    notedRevisions
}

// notedRevisions keep what Revisions have said, by Release.Key.
type notedRevisions struct {
	Revisions
	byKey map[string]Revision
}

func (n notedRevisions) Revision(ctx context.Context, release Release) (Revision, error) {
	revision, err := n.Revisions.Revision(ctx, release)
	n.byKey[release.Key()] = revision
	return revision, err
}

// replayedRevisions say that again. The second build has the first one's indexes, and asks for none.
type replayedRevisions struct{ notedRevisions }

func (r replayedRevisions) Revision(_ context.Context, release Release) (Revision, error) {
	return cmp.Or(r.byKey[release.Key()], FirstRevision), nil
}

func (replayedRevisions) Runs(Release) bool { return true }

func (r replayedRevisions) Version(release Release) string {
	if r.Revisions == nil {
		return ""
	}
	return r.Revisions.Version(release)
}

// reply is content, or for a repository its files and commit.
type reply struct {
	content []byte
	files   Files
	commit  string
	err     error
}

// record has r note its answers.
func record(r *Resolver) *recording {
	given := *r
	answers := &recording{
		reads:        map[Query]reply{},
		files:        map[string]reply{},
		charts:       map[[3]string]reply{},
		repositories: map[[2]string]reply{},
		signed:       map[[2]string]reply{},
		revisions:    notedRevisions{given.Revisions, map[string]Revision{}},
	}
	if given.Revisions != nil {
		r.Revisions = answers.revisions
	}
	if given.Read != nil {
		r.Read = func(ctx context.Context, query Query) ([]byte, error) {
			content, err := given.Read(ctx, query)
			answers.reads[query] = reply{content: content, err: err}
			return content, err
		}
	}
	if given.File != nil {
		r.File = func(ctx context.Context, url string) ([]byte, error) {
			content, err := given.File(ctx, url)
			answers.files[url] = reply{content: content, err: err}
			return content, err
		}
	}
	if given.Chart != nil {
		r.Chart = func(ctx context.Context, repository, name, version string) ([]byte, error) {
			content, err := given.Chart(ctx, repository, name, version)
			answers.charts[[3]string{repository, name, version}] = reply{content: content, err: err}
			return content, err
		}
	}
	if given.Repository != nil {
		r.Repository = func(ctx context.Context, url, ref string) (Files, string, error) {
			files, commit, err := given.Repository(ctx, url, ref)
			answers.repositories[[2]string{url, ref}] = reply{files: files, commit: commit, err: err}
			return files, commit, err
		}
	}
	if given.Signed != nil {
		r.Signed = func(ctx context.Context, url, ref string, keys []string) (string, error) {
			digest, err := given.Signed(ctx, url, ref, keys)
			answers.signed[[2]string{url, ref}] = reply{commit: digest, err: err}
			return digest, err
		}
	}
	return answers
}

var errNotAsked = errors.New("it is not fetched for stand-ins")

func replay[K comparable](replies map[K]reply, question K) reply {
	if found, asked := replies[question]; asked {
		return found
	}
	return reply{err: errNotAsked}
}

// withStandIns returns the Resolver of the second build. It is made from nothing,
// so that it can store nothing.
func (a *recording) withStandIns(given Resolver, app App) Resolver {
	r := Resolver{Cluster: given.Cluster, Vars: given.Vars, AgeKeys: given.AgeKeys, StandIn: given.StandIn, Capabilities: given.Capabilities}
	r.Revisions = replayedRevisions{a.revisions}
	r.revision = given.revision
	r.Signed = func(_ context.Context, url, ref string, _ []string) (string, error) {
		found := replay(a.signed, [2]string{url, ref})
		return found.commit, found.err
	}
	if given.Read != nil {
		r.Read = func(_ context.Context, query Query) ([]byte, error) {
			found := a.reads[query]
			if app.Spec.Recipe != nil && query.Kind == "ConfigMap" && found.content != nil {
				if standIn := givenFor(app.Spec.Recipe, query); standIn != nil {
					return standIn, nil
				}
			}
			if found.content == nil || query.Kind != "Secret" {
				return found.content, found.err
			}
			return secretStandIns(found.content, valuesKeys(app, query))
		}
	}
	if given.File != nil {
		r.File = func(_ context.Context, url string) ([]byte, error) {
			found := replay(a.files, url)
			return found.content, found.err
		}
	}
	if given.Chart != nil {
		r.Chart = func(_ context.Context, repository, name, version string) ([]byte, error) {
			found := replay(a.charts, [3]string{repository, name, version})
			return found.content, found.err
		}
	}
	if given.Repository != nil {
		r.Repository = func(_ context.Context, url, ref string) (Files, string, error) {
			found := replay(a.repositories, [2]string{url, ref})
			return found.files, found.commit, found.err
		}
	}
	return r
}

// valuesKeys returns the keys of a Secret that an App takes for whole values files.
func valuesKeys(app App, query Query) (keys []string) {
	if app.Spec.Helm == nil || query.Lookup {
		return nil
	}
	for _, r := range app.Spec.Helm.ValuesFrom {
		if r.Kind == query.Kind && r.Name == query.Name && r.TargetPath == "" {
			keys = append(keys, cmp.Or(r.ValuesKey, "values.yaml"))
		}
	}
	return keys
}

// secretStandIns takes a Secret or a list of them. The values files keep their keys.
func secretStandIns(content []byte, valuesKeys []string) ([]byte, error) {
	var secret map[string]any
	if err := kubejson.Unmarshal(content, &secret); err != nil {
		return nil, err
	}
	data, _ := secret["data"].(map[string]any)
	files := map[string][]byte{}
	for _, key := range valuesKeys {
		encoded, _ := data[key].(string)
		text, _ := base64.StdEncoding.DecodeString(encoded) // the server has encoded it
		documents, _ := manifest.DecodeGenerated(key, text) // with an error there are none
		for i := range documents {
			documents[i].Value = standin.Value(documents[i].Value)
		}
		if len(documents) > 0 {
			files[key] = encode(documents)
		}
	}
	items, _ := secret["items"].([]any)
	for _, item := range append(items, secret) {
		fields, _ := item.(map[string]any)
		standin.Secret(fields)
	}
	for key, file := range files {
		data[key] = file
	}
	return json.Marshal(secret)
}

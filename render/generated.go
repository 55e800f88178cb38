package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/secret/standin"
	"github.com/trimtab-dev/trimtab/render/internal/drawn"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// chartDraw is a draw of one of the App's releases.
type chartDraw struct {
	helm.Draw
	// release is its key among the memos, and unrecorded is true if there was none.
	release    string
	unrecorded bool
}

// shownIn reports whether the draw can be seen in a value.
func (d chartDraw) shownIn(value string) bool {
	return slices.ContainsFunc(d.Texts(), func(text string) bool { return drawn.Shows(value, text) })
}

// steering is how a build is to differ from the one before it.
type steering struct {
	byRelease map[string]helm.Steering
	// hidden are Secrets that a lookup does not find.
	hidden []types.NamespacedName
}

func (s *steering) of(release string) helm.Steering {
	if s.byRelease == nil {
		s.byRelease = map[string]helm.Steering{}
	}
	if _, found := s.byRelease[release]; !found {
		s.byRelease[release] = helm.Steering{Offered: map[string][]byte{}, Fixed: map[string][]byte{}, Renewed: map[string]bool{}}
	}
	return s.byRelease[release]
}

// secretKey is one key of one Secret.
type secretKey struct {
	types.NamespacedName
	key string
}

func (k secretKey) String() string { return k.NamespacedName.String() + "/" + k.key }

// secretValues are the decoded values of an App's Secrets.
type secretValues map[secretKey]string

func (v secretValues) keys() []secretKey {
	return slices.SortedFunc(maps.Keys(v), func(a, b secretKey) int { return cmp.Compare(a.String(), b.String()) })
}

// secretName returns where a draft goes, if it is a Secret.
func (b *build) secretName(d draft) (name types.NamespacedName, isSecret bool) {
	name = types.NamespacedName{Namespace: cmp.Or(d.Namespace, b.namespace()), Name: d.Name}
	return name, d.GroupKind() == schema.GroupKind{Kind: "Secret"}
}

// secretValues passes over what is malformed, which a sync reports.
func (b *build) secretValues() secretValues {
	values := secretValues{}
	for _, d := range b.drafts {
		name, isSecret := b.secretName(d)
		if !isSecret {
			continue
		}
		var secret struct{ Data, StringData map[string]string }
		_ = json.Unmarshal(d.JSON, &secret)
		for key, encoded := range secret.Data {
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			values[secretKey{name, key}] = string(decoded)
		}
		for key, text := range secret.StringData {
			values[secretKey{name, key}] = text
		}
	}
	return values
}

// keepGenerated finds the keys of Secrets that follow from chance, and sees to it
// that none of them replaces a value that is in use.
func (b *build) keepGenerated(ctx context.Context) error {
	if len(b.draws) == 0 && len(b.lookedUp) == 0 {
		return nil
	}
	random := slices.DeleteFunc(slices.Clone(b.draws), func(d chartDraw) bool { return !d.Random() })
	generated, err := b.following(ctx, random, nil, b.ownLookups())
	if err == nil && len(b.draws) > 0 {
		err = b.yieldToLive(ctx, generated)
	}
	if err != nil {
		return err
	}
	keys := b.secretValues().keys()
	for i := range b.drafts {
		name, isSecret := b.secretName(b.drafts[i])
		for _, key := range keys {
			if !isSecret || key.NamespacedName != name || !generated[key] {
				continue
			}
			b.drafts[i].Generated = append(b.drafts[i].Generated, key.key)
			if slices.Contains(b.redrawn, key) {
				b.drafts[i].Redrawn = append(b.drafts[i].Redrawn, key.key)
			}
		}
	}
	return b.makeLasting()
}

// ownLookups returns the Secrets that a chart has read back and renders again.
// What it would draw without them is generated too.
func (b *build) ownLookups() (own []types.NamespacedName) {
	for _, d := range b.drafts {
		name, isSecret := b.secretName(d)
		if isSecret && slices.Contains(b.lookedUp, name) {
			own = append(own, name)
		}
	}
	return own
}

// following returns the keys whose values follow from some draws, by rendering
// again with others in their place. Those that are held, and all that are timed, stay.
func (b *build) following(ctx context.Context, varied, held []chartDraw, hidden []types.NamespacedName) (map[secretKey]bool, error) {
	values := b.secretValues()
	if len(values) == 0 || len(varied)+len(hidden) == 0 {
		return nil, nil
	}
	probe, err := b.withoutSpareDraws()
	if err != nil {
		return nil, err
	}
	probe.steering.hidden = hidden
	for _, d := range b.draws {
		if d.Timed() {
			probe.steering.of(d.release).Fixed[d.Slot] = d.Value
		}
	}
	for _, d := range held {
		probe.steering.of(d.release).Fixed[d.Slot] = d.Value
	}
	for _, d := range varied {
		probe.steering.of(d.release).Fixed[d.Slot] = d.With([]string{standin.Text(d.Texts()[0])})
	}
	assembled, err := b.try(ctx, probe)
	if err != nil {
		return nil, err
	}
	var others secretValues
	if assembled {
		others = probe.secretValues()
	}
	following := map[secretKey]bool{}
	for key, value := range values {
		if other, found := others[key]; found {
			following[key] = other != value && len(probe.draws) > 0
		} else {
			following[key] = slices.ContainsFunc(varied, func(d chartDraw) bool { return d.shownIn(value) })
		}
	}
	return following, nil
}

// withoutSpareDraws returns a build that draws anew whatever this one has not drawn.
func (b *build) withoutSpareDraws() (*build, error) {
	keys := map[string][]string{}
	for _, d := range b.draws {
		keys[d.release] = append(keys[d.release], d.Key)
	}
	other := b.afresh()
	other.memos.byRelease = map[string]json.RawMessage{}
	for release := range keys {
		memo, err := helm.Only(b.memos.byRelease[release], keys[release])
		if err != nil {
			return nil, err
		}
		other.memos.byRelease[release] = memo
	}
	return other, nil
}

// try assembles another build of the App, and reports whether its charts have
// taken what they were given. The error is one that says nothing of that.
func (b *build) try(ctx context.Context, other *build) (assembled bool, err error) {
	err = other.assemble(ctx)
	if err != nil && (ctx.Err() != nil || other.unreliable || errors.Is(err, worker.ErrAborted)) {
		b.unreliable = b.unreliable || other.unreliable
		return false, err
	}
	return err == nil, nil
}

// credentialField matches, in JSON, a key or an environment variable that is named as a credential, with its value.
var credentialField = regexp.MustCompile(`(?i)"[^"]*(?:pass|pwd|secret|token|key|salt|cookie|credential)[^"]*"(?:,"value")?:"(?:[^"\\]|\\.)*"`)

// makeLasting has every secret that stands in a Secret or as a credential outlive a change, whichever file drew it.
func (b *build) makeLasting() (err error) {
	values := slices.Collect(maps.Values(b.secretValues()))
	for _, d := range b.drafts {
		for _, field := range credentialField.FindAllString(string(d.JSON), -1) {
			if !strings.Contains(field, `Name":`) {
				values = append(values, field)
			}
		}
	}
	isHeld := func(d chartDraw) bool { return slices.ContainsFunc(values, d.shownIn) }
	// An authority stands in no Secret as a rule, and must last as long as what it has signed.
	holdsCertificate := slices.ContainsFunc(b.draws, func(d chartDraw) bool { return d.IsCertificate() && isHeld(d) })
	byRelease := map[string][]string{}
	for _, d := range b.draws {
		if d.IsCertificate() && holdsCertificate || isHeld(d) {
			byRelease[d.release] = append(byRelease[d.release], d.Key)
		}
	}
	for release, keys := range byRelease {
		b.memos.byRelease[release], err = helm.MakeLasting(b.memos.byRelease[release], keys)
		if err != nil {
			return err
		}
	}
	return nil
}

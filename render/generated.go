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
	draw helm.Draw
	// release is its key among the memos, and unrecorded is true if there was none.
	release    string
	unrecorded bool
}

// shownIn reports whether the draw can be seen in a value.
func (d chartDraw) shownIn(value string) bool {
	return slices.ContainsFunc(d.draw.Texts(), func(text string) bool { return drawn.Shows(value, text) })
}

// drawLog is what the charts of a build have left to chance.
type drawLog struct {
	draws []chartDraw
	// lookedUp are the Secrets that a chart's lookup has found.
	lookedUp []types.NamespacedName
}

// steering is how a build is to differ from the one before it.
type steering struct {
	byRelease map[string]helm.Steering
	// hidden are Secrets that a lookup does not find.
	hidden []types.NamespacedName
	// installs has every release rendered as an install.
	installs bool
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
	secret types.NamespacedName
	key    string
}

func (k secretKey) String() string { return k.secret.String() + "/" + k.key }

// secretValues are the decoded values of an App's Secrets.
type secretValues map[secretKey]string

func (v secretValues) keys() []secretKey {
	return slices.SortedFunc(maps.Keys(v), func(a, b secretKey) int { return cmp.Compare(a.String(), b.String()) })
}

// secretName returns where a draft goes, if it is a Secret.
func (s *drafts) secretName(d draft) (name types.NamespacedName, isSecret bool) {
	name = types.NamespacedName{Namespace: cmp.Or(d.object.Namespace, s.namespace), Name: d.object.Name}
	return name, d.object.GroupKind() == schema.GroupKind{Kind: "Secret"}
}

// secretValues passes over what is malformed, which a sync reports.
func (s *drafts) secretValues() secretValues {
	values := secretValues{}
	for _, d := range s.all {
		name, isSecret := s.secretName(d)
		if !isSecret {
			continue
		}
		var secret struct{ Data, StringData map[string]string }
		_ = json.Unmarshal(d.object.JSON, &secret)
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
	if len(b.drawLog.draws) == 0 && len(b.drawLog.lookedUp) == 0 {
		return nil
	}
	random := slices.DeleteFunc(slices.Clone(b.drawLog.draws), func(d chartDraw) bool { return !d.draw.Random() })
	generated, err := b.following(ctx, random, nil, b.drawLog.ownLookups(b.drafts))
	if err != nil {
		return err
	}
	var redrawn []secretKey
	if len(b.drawLog.draws) > 0 {
		redrawn, err = b.yieldToLive(ctx, generated)
		if err != nil {
			return err
		}
	}
	b.drafts.markGenerated(generated, redrawn)
	return b.memos.makeLasting(b.drafts, b.drawLog.draws)
}

// markGenerated gives each Secret its Generated and Redrawn.
func (s *drafts) markGenerated(generated map[secretKey]bool, redrawn []secretKey) {
	keys := s.secretValues().keys()
	for i := range s.all {
		name, isSecret := s.secretName(s.all[i])
		object := &s.all[i].object
		for _, key := range keys {
			if !isSecret || key.secret != name || !generated[key] {
				continue
			}
			object.Generated = append(object.Generated, key.key)
			if slices.Contains(redrawn, key) {
				object.Redrawn = append(object.Redrawn, key.key)
			}
		}
	}
}

// ownLookups returns the Secrets that a chart has read back and renders again.
// What it would draw without them is generated too.
func (l *drawLog) ownLookups(drafts *drafts) (own []types.NamespacedName) {
	for _, d := range drafts.all {
		name, isSecret := drafts.secretName(d)
		if isSecret && slices.Contains(l.lookedUp, name) {
			own = append(own, name)
		}
	}
	return own
}

// following returns the keys whose values follow from some draws, by rendering
// again with others in their place. Those that are held, and all that are timed, stay.
func (b *build) following(ctx context.Context, varied, held []chartDraw, hidden []types.NamespacedName) (map[secretKey]bool, error) {
	values := b.drafts.secretValues()
	if len(values) == 0 || len(varied)+len(hidden) == 0 {
		return nil, nil
	}
	steered := steering{hidden: hidden}
	for _, d := range b.drawLog.draws {
		if d.draw.Timed() {
			steered.of(d.release).Fixed[d.draw.Slot] = d.draw.Value
		}
	}
	for _, d := range held {
		steered.of(d.release).Fixed[d.draw.Slot] = d.draw.Value
	}
	for _, d := range varied {
		steered.of(d.release).Fixed[d.draw.Slot] = d.draw.With([]string{standin.Text(d.draw.Texts()[0])})
	}
	probe, err := b.probe(ctx, steered)
	// Many charts refuse an upgrade in which they do not find their Secret.
	if probe == nil && err == nil && hidden != nil {
		steered.installs = true
		probe, err = b.probe(ctx, steered)
	}
	if err != nil {
		return nil, err
	}
	var others secretValues
	if probe != nil {
		others = probe.drafts.secretValues()
	}
	following := map[secretKey]bool{}
	for key, value := range values {
		if other, found := others[key]; found {
			following[key] = other != value && len(probe.drawLog.draws) > 0
		} else {
			following[key] = slices.ContainsFunc(varied, func(d chartDraw) bool { return d.shownIn(value) })
		}
	}
	return following, nil
}

// probe assembles a build that is steered otherwise. It returns nil if a chart refuses that.
func (b *build) probe(ctx context.Context, steered steering) (*build, error) {
	probe, err := b.withoutSpareDraws()
	if err != nil {
		return nil, err
	}
	probe.steering = steered
	if assembled, err := b.try(ctx, probe); !assembled {
		return nil, err
	}
	return probe, nil
}

// withoutSpareDraws returns a build that draws anew whatever this one has not drawn.
func (b *build) withoutSpareDraws() (*build, error) {
	keys := map[string][]string{}
	for _, d := range b.drawLog.draws {
		keys[d.release] = append(keys[d.release], d.draw.Key)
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
	if err != nil && (ctx.Err() != nil || !other.reliable() || errors.Is(err, worker.ErrAborted)) {
		b.unreliable = b.unreliable || !other.reliable()
		return false, err
	}
	return err == nil, nil
}

// credentialField matches, in JSON, a key or an environment variable that is named as a credential, with its value.
var credentialField = regexp.MustCompile(`(?i)"[^"]*(?:pass|pwd|secret|token|key|salt|cookie|credential)[^"]*"(?:,"value")?:"(?:[^"\\]|\\.)*"`)

// makeLasting has every secret that stands in a Secret or as a credential outlive a change, whichever file drew it.
func (m *memos) makeLasting(drafts *drafts, draws []chartDraw) (err error) {
	values := slices.Collect(maps.Values(drafts.secretValues()))
	for _, d := range drafts.all {
		for _, field := range credentialField.FindAllString(string(d.object.JSON), -1) {
			if !strings.Contains(field, `Name":`) {
				values = append(values, field)
			}
		}
	}
	isHeld := func(d chartDraw) bool { return slices.ContainsFunc(values, d.shownIn) }
	// An authority stands in no Secret as a rule, and must last as long as what it has signed.
	holdsCertificate := slices.ContainsFunc(draws, func(d chartDraw) bool { return d.draw.IsCertificate() && isHeld(d) })
	byRelease := map[string][]string{}
	for _, d := range draws {
		if d.draw.IsCertificate() && holdsCertificate || isHeld(d) {
			byRelease[d.release] = append(byRelease[d.release], d.draw.Key)
		}
	}
	for release, keys := range byRelease {
		m.byRelease[release], err = helm.MakeLasting(m.byRelease[release], keys)
		if err != nil {
			return err
		}
	}
	return nil
}

package render

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/render/internal/drawn"
)

// keptEntry is, among an App's memos, the live values that stand in for what a
// chart renders. The key of a release has slashes.
const keptEntry = "keptValues"

// keptValue is one of them. InPlaceOf is a digest of what the chart rendered when it was taken.
type keptValue struct {
	Value     []byte `json:"value"`
	InPlaceOf []byte `json:"inPlaceOf"`
}

func digestOf(value string) []byte {
	sum := sha256.Sum256([]byte(value))
	return sum[:]
}

// liveKeeper gives a generated key its live value if the draws behind that could not be
// recovered, as from a hash. The memos keep it for as long as the chart renders the key alike.
type liveKeeper struct {
	// dir is the App's folder.
	dir       string
	recovery  *recovery
	generated map[secretKey]bool
	// draws are those of the final build, and following is its method.
	draws     []chartDraw
	following func(ctx context.Context, varied, held []chartDraw, hidden []types.NamespacedName) (map[secretKey]bool, error)

	memos  *memos
	drafts *drafts
	notes  *notes
}

// keep returns the keys that have lost their live value, as the chart renders them differently now.
func (k *liveKeeper) keep(ctx context.Context) (redrawn []secretKey, err error) {
	kept := map[string]keptValue{}
	if stored := k.memos.byRelease[keptEntry]; stored != nil {
		if err := json.Unmarshal(stored, &kept); err != nil {
			return nil, fmt.Errorf("%s: the values that it drew before cannot be read", k.dir)
		}
	}
	if err := k.choose(ctx, kept); err != nil {
		return nil, err
	}
	values := k.drafts.secretValues()
	for _, key := range values.keys() {
		value, isKept := kept[key.String()]
		if !isKept {
			continue
		}
		if !bytes.Equal(value.InPlaceOf, digestOf(values[key])) {
			redrawn = append(redrawn, key)
			continue
		}
		if err := k.setSecretValue(key, value.Value); err != nil {
			return nil, err
		}
	}
	delete(k.memos.byRelease, keptEntry)
	if len(kept) > 0 {
		k.memos.byRelease[keptEntry], _ = json.Marshal(kept) // it is text and bytes
	}
	return redrawn, nil
}

// choose brings kept up to date with the live Secrets.
func (k *liveKeeper) choose(ctx context.Context, kept map[string]keptValue) error {
	r := k.recovery
	values := k.drafts.secretValues()
	unconfirmedFor := map[bool]func() (unconfirmed, error){
		true:  sync.OnceValues(func() (unconfirmed, error) { return k.unconfirmed(ctx, true) }),
		false: sync.OnceValues(func() (unconfirmed, error) { return k.unconfirmed(ctx, false) }),
	}
	for _, key := range values.keys() {
		live := r.inUse(key)
		secret := r.live[key.secret]
		earlier, wasKept := kept[key.String()]
		switch {
		case !k.generated[key] || live == values[key]:
			delete(kept, key.String())
		case live == "" || wasKept && secret.edited(key.key):
		case wasKept && secret.own && live != string(earlier.Value):
			delete(kept, key.String()) // a redrawn one has been approved
		case wasKept:
			kept[key.String()] = keptValue{[]byte(live), earlier.InPlaceOf}
		case r.loses(key, values[key]):
			kept[key.String()] = keptValue{[]byte(live), digestOf(values[key])}
		default:
			d, err := unconfirmedFor[secret.own]()
			if err != nil {
				return err
			}
			if d.following[key] && d.replaces(values[key], live) {
				kept[key.String()] = keptValue{[]byte(live), digestOf(values[key])}
			}
		}
	}
	return nil
}

// loses reports whether a value lacks something random that was found in the live one.
func (r *recovery) loses(key secretKey, value string) bool {
	bare := slices.ContainsFunc(r.draws, func(d chartDraw) bool {
		return d.draw.Random() && drawn.IsAll(r.rendered[key], d.draw.Texts()[0])
	})
	return slices.ContainsFunc(r.expected[key], func(text string) bool { return bare || !strings.Contains(value, text) })
}

// unconfirmed is what a build has drawn although the live Secrets may have something else.
type unconfirmed struct {
	// own is true if it is for the App's own Secrets, whose draws the memo should have.
	own       bool
	draws     []chartDraw
	following map[secretKey]bool
}

func (k *liveKeeper) unconfirmed(ctx context.Context, own bool) (unconfirmed, error) {
	r := k.recovery
	d := unconfirmed{own: own}
	var settled []chartDraw
	for _, each := range k.draws {
		switch {
		case !each.draw.Random():
		case r.settles(each):
			settled = append(settled, each)
		case !own || r.fresh(each) && !r.adds(each):
			d.draws = append(d.draws, each)
		}
	}
	var err error
	d.following, err = k.following(ctx, d.draws, settled, nil)
	return d, err
}

// settles reports whether a draw of the final build is one that is in use.
func (r *recovery) settles(d chartDraw) bool {
	for _, choice := range r.chosen {
		if choice == d.draw.Texts()[0] {
			return true
		}
	}
	return false
}

// fresh reports whether a draw of the final build was in no stored memo.
func (r *recovery) fresh(d chartDraw) bool {
	return d.draw.Fresh || slices.ContainsFunc(r.draws, func(first chartDraw) bool {
		return first.draw.Fresh && first.release == d.release && first.draw.Slot == d.draw.Slot
	})
}

// adds reports whether a draw is for a key that has no value yet, such as a new user's password.
func (r *recovery) adds(d chartDraw) bool {
	for key, value := range r.rendered {
		if r.inUse(key) == "" && d.shownIn(value) {
			return true
		}
	}
	return false
}

// replaces reports whether a value that follows from the unconfirmed draws would take
// the place of a secret in the live one. It may also be a file that gains its first.
func (d unconfirmed) replaces(value, live string) bool {
	bare := slices.ContainsFunc(d.draws, func(each chartDraw) bool { return drawn.IsAll(value, each.draw.Texts()[0]) })
	shown := slices.ContainsFunc(d.draws, func(each chartDraw) bool { return each.shownIn(value) })
	if strings.Contains(strings.TrimSpace(value), "\n") || shown && d.own {
		return bare || drawn.DropsRandom(value, live)
	}
	return bare || drawn.Drops(value, live)
}

func (k *liveKeeper) setSecretValue(key secretKey, value []byte) error {
	k.notes.secrets.Add(string(value))
	for i, d := range k.drafts.all {
		if name, isSecret := k.drafts.secretName(d); !isSecret || name != key.secret {
			continue
		}
		u := d.content()
		unstructured.RemoveNestedField(u.Object, "stringData", key.key)
		if u.Object["data"] == nil {
			u.Object["data"] = map[string]any{}
		}
		if err := unstructured.SetNestedField(u.Object, base64.StdEncoding.EncodeToString(value), "data", key.key); err != nil {
			return fmt.Errorf("%s: Secret %s: data is not a mapping", d.origin.position, d.object.Name)
		}
		changed, err := d.with(u)
		if err != nil {
			return err
		}
		k.drafts.all[i] = changed
		k.notes.notice("%s: Secret %s: the key %s keeps the value that is in use, as what was drawn for it is not known; to change it, set it as a value", d.origin.position, d.object.Name, key.key)
	}
	return nil
}

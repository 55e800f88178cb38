package render

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// A memo belongs to the objects that it was drawn for, whatever their release and App are called now.
// So a release that goes on keeps its passwords, and no other gets them.

// ownersEntry is, among an App's memos, the owners of each of the others.
const ownersEntry = "owners"

// owners identify the objects of a release.
type owners []string

func ownerID(o Object) string {
	sum := sha256.Sum256(fmt.Append(nil, o.GroupKind(), " ", o.Namespace, " ", o.Name))
	return base64.RawStdEncoding.EncodeToString(sum[:6])
}

func ownersOf(objects []Object) (ids owners) {
	for _, o := range objects {
		ids = append(ids, ownerID(o))
	}
	slices.Sort(ids)
	return ids
}

func (ids owners) has(o Object) bool {
	_, found := slices.BinarySearch(ids, ownerID(o))
	return found
}

// estate is the memos of one App.
type estate struct {
	byRelease map[string]json.RawMessage
	// owners lacks the memos that were stored before it was kept.
	owners map[string]owners
}

func estateIn(stored []byte) (e estate, err error) {
	e = estate{byRelease: map[string]json.RawMessage{}, owners: map[string]owners{}}
	if stored != nil {
		err = json.Unmarshal(stored, &e.byRelease)
	}
	if listed := e.byRelease[ownersEntry]; listed != nil {
		err = json.Unmarshal(listed, &e.owners)
	}
	return e, err
}

// claim is how well a memo fits a release.
type claim struct {
	key string
	// shared counts the objects that the two have in common.
	shared int
}

// bestFor returns the claim to the memo that fits a release best. Its key is "" if none does. isNew is true
// if the App has had none of the release's objects, so that a memo with no owners is that of some other.
func (e estate) bestFor(p Printed, isNew bool) (best claim) {
	own := memoKey(p.Release)
	if e.byRelease[own] != nil && len(e.owners[own]) == 0 && !isNew {
		return claim{key: own, shared: len(p.Objects)}
	}
	for _, key := range slices.Sorted(maps.Keys(e.owners)) {
		had := e.owners[key].has
		if !ParseRelease(key).SharesNameWith(p.Release) && !Succeeds(p.Objects, had) {
			continue
		}
		shared := len(p.Objects) - len(slices.DeleteFunc(slices.Clone(p.Objects), had))
		if shared > best.shared || shared > 0 && shared == best.shared && key == own {
			best = claim{key, shared}
		}
	}
	return best
}

// without returns the memos that are not claimed, and none under the key of some
// releases. One that is in the way is set aside, since its objects may return.
func (e estate) without(releases []Printed, claims []claim) map[string]json.RawMessage {
	rest, restOwners := maps.Clone(e.byRelease), maps.Clone(e.owners)
	for _, c := range claims {
		delete(rest, c.key)
	}
	for _, p := range releases {
		key := memoKey(p.Release)
		if rest[key] != nil && len(e.owners[key]) > 0 {
			aside := key + "/" + e.owners[key][0]
			rest[aside], restOwners[aside] = rest[key], e.owners[key]
			rest[ownersEntry], _ = json.Marshal(restOwners) // they are text
		}
		delete(rest, key)
	}
	return rest
}

// settleMemos assembles again if a chart has been given another memo than that of its objects.
func (b *build) settleMemos(ctx context.Context) error {
	if b.memos.asked == nil {
		return nil
	}
	own, err := estateIn(b.memos.stored)
	if err != nil {
		return err
	}
	releases := slices.DeleteFunc(b.printed(), func(p Printed) bool { return !b.memos.asked[memoKey(p.Release)] })
	settled, err := b.memos.settle(ctx, own, releases)
	if err != nil {
		b.resolver.unreliable = true
		return storageError{fmt.Errorf("%s: reading the values that its charts drew in another App: %w", b.dir, err)}
	}
	if maps.EqualFunc(settled, own.byRelease, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) }) {
		return nil
	}
	stored := b.memos.stored
	*b = *b.blank()
	b.memos.byRelease = settled
	b.memos.stored = stored
	return b.assemble(ctx)
}

// settle returns an App's memos with that of each release's objects under the release's key.
func (m *memos) settle(ctx context.Context, own estate, releases []Printed) (map[string]json.RawMessage, error) {
	claims := make([]claim, len(releases))
	isNew := m.resolver.given.IsNew
	for i, p := range releases {
		claims[i] = own.bestFor(p, isNew != nil && isNew(m.app, p.Objects))
	}
	settled := own.without(releases, claims)
	for i, p := range releases {
		key, best := memoKey(p.Release), claims[i]
		// A release that takes a few objects from another does not take its passwords.
		if slices.ContainsFunc(claims, func(other claim) bool { return other.key == best.key && other.shared > best.shared }) {
			best = claim{}
		}
		memo, err := m.bequest(ctx, p, best.shared)
		switch {
		case err != nil:
		case memo != nil:
			settled[key], err = helm.Inherited(memo, own.byRelease[best.key])
		case best.key != "":
			settled[key] = own.byRelease[best.key]
		}
		if err != nil {
			return nil, err
		}
	}
	return settled, nil
}

// bequest returns what a release drew in an App that it moves from, if at least some of its objects, and most, were there.
func (m *memos) bequest(ctx context.Context, p Printed, atLeast int) (memo json.RawMessage, err error) {
	if m.resolver.given.Bequests == nil {
		return nil, nil
	}
	bequests, err := m.resolver.given.Bequests(ctx, m.app, p.Objects)
	for _, stored := range bequests {
		giver, _ := estateIn(stored) // that App tells of its own damage
		if best := giver.bestFor(p, false); best.key != "" && best.shared >= atLeast && 2*best.shared >= len(giver.owners[best.key]) {
			memo, atLeast = giver.byRelease[best.key], best.shared
		}
	}
	return memo, err
}

// noteOwners ties the memos to the objects that they have been drawn for.
func (m *memos) noteOwners(releases []Printed) {
	byKey := map[string]owners{}
	_ = json.Unmarshal(m.byRelease[ownersEntry], &byKey) // it has been read before, unless it is absent
	for _, p := range releases {
		if key := memoKey(p.Release); m.asked[key] {
			byKey[key] = ownersOf(p.Objects)
		}
	}
	maps.DeleteFunc(byKey, func(key string, ids owners) bool { return ids == nil || m.byRelease[key] == nil })
	m.byRelease[ownersEntry], _ = json.Marshal(byKey) // they are text
}

// dropIdle makes room by dropping the memos of the releases that are not rendered.
func (m *memos) dropIdle() {
	maps.DeleteFunc(m.byRelease, func(key string, _ json.RawMessage) bool { return strings.Contains(key, "/") && !m.asked[key] })
}

package render

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/render/internal/drawn"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// recovery takes the values that live Secrets were once rendered from, in place
// of those that a build has drawn.
type recovery struct {
	draws []chartDraw
	// rendered holds the keys that have to do with draws, and live their Secrets.
	rendered secretValues
	live     map[types.NamespacedName]liveSecret

	// chosen says for the text of a draw what it is to be, which may be itself.
	chosen map[string]string
	// expected lists for a key the random texts of its live value, which must stay in it.
	expected map[secretKey][]string
}

// newRecovery starts one for the Secrets that a build has rendered.
func newRecovery(draws []chartDraw, rendered secretValues, generated map[secretKey]bool) *recovery {
	draws = slices.DeleteFunc(slices.Clone(draws), func(d chartDraw) bool { return d.draw.Timed() && !d.unrecorded && !d.draw.Fresh })
	maps.DeleteFunc(rendered, func(key secretKey, value string) bool {
		return !generated[key] && !slices.ContainsFunc(draws, func(d chartDraw) bool { return d.shownIn(value) })
	})
	return &recovery{draws: draws, rendered: rendered, chosen: map[string]string{}, expected: map[secretKey][]string{}}
}

// yieldToLive renders again with the values that are in use, so that all that
// follows from them agrees too. A key for which that fails keeps its live value,
// or is among those returned if it has changed in the source.
func (b *build) yieldToLive(ctx context.Context, generated map[secretKey]bool) (redrawn []secretKey, err error) {
	r := newRecovery(b.drawLog.draws, b.drafts.secretValues(), generated)
	r.live, err = b.resolver.liveSecrets(ctx, b.app.Name, r.rendered.keys())
	if err != nil {
		return nil, storageError{fmt.Errorf("%s: %w", b.dir, err)}
	}
	r.confirm()
	r.locate()
	if err := b.redraw(ctx, r); err != nil {
		return nil, err
	}
	keeper := &liveKeeper{
		dir:       b.dir,
		recovery:  r,
		generated: generated,
		draws:     b.drawLog.draws,
		following: b.following,
		memos:     b.memos,
		drafts:    b.drafts,
		notes:     b.notes,
	}
	redrawn, err = keeper.keep(ctx)
	if err != nil {
		return nil, err
	}
	final := b.drafts.secretValues()
	maps.DeleteFunc(final, func(key secretKey, _ string) bool { return r.rendered[key] == "" })
	for name, secret := range r.live {
		if !secret.own {
			b.resolver.answers = append(b.resolver.answers, untilOwned(b.app.Name, name, secret, final))
		}
	}
	return redrawn, nil
}

// inUse returns the live value of a key, or "".
func (r *recovery) inUse(key secretKey) string {
	return string(r.live[key.secret].data[key.key])
}

// drifted reports whether a key has been edited by hand although the memo knows its draw.
func (r *recovery) drifted(key secretKey, d chartDraw) bool {
	return !d.draw.Fresh && r.live[key.secret].edited(key.key)
}

// confirm settles the draws that are in use as they are, or that a sync is to put back.
func (r *recovery) confirm() {
	for key, value := range r.rendered {
		for _, d := range r.draws {
			for _, text := range d.draw.Texts() {
				if drawn.Shows(value, text) && (drawn.Shows(r.inUse(key), text) || r.drifted(key, d)) {
					r.chosen[text] = text
				}
			}
		}
	}
}

// locate looks for the other draws, first in the keys that hold nothing else.
func (r *recovery) locate() {
	var texts []string
	for _, d := range r.draws {
		texts = append(texts, d.draw.Texts()...)
	}
	var bare, others []secretKey
	for _, key := range r.rendered.keys() {
		switch {
		case r.inUse(key) == "" || r.inUse(key) == r.rendered[key]:
		case slices.ContainsFunc(texts, func(text string) bool { return drawn.IsAll(r.rendered[key], text) }):
			bare = append(bare, key)
		default:
			others = append(others, key)
		}
	}
	for _, key := range slices.Concat(bare, others) {
		found := drawn.Locate(r.rendered[key], r.inUse(key), texts)
		for _, d := range r.draws {
			if !r.drifted(key, d) {
				r.take(key, d, found)
			}
		}
	}
}

func (r *recovery) take(key secretKey, d chartDraw, found map[string]drawn.Find) {
	for _, text := range d.draw.Texts() {
		find, located := found[text]
		choice, settled := r.chosen[text]
		if !located || settled && drawn.Shows(r.inUse(key), choice) {
			continue
		}
		if d.draw.Random() {
			r.expected[key] = append(r.expected[key], strings.TrimSuffix(find.Text, "\n"))
		}
		if !settled && drawn.Harmless(find.Draw) {
			r.chosen[text] = find.Draw
		}
	}
}

// offers returns the draws that have been located, if all their texts are acceptable.
func (r *recovery) offers(drafts []draft, acceptable func(string) bool) (s steering) {
	for _, d := range r.draws {
		texts := d.draw.Texts()
		whole := true
		for i, text := range d.draw.Texts() {
			choice, settled := r.chosen[text]
			if settled && acceptable(choice) {
				texts[i] = choice
			} else if i == 0 || mentioned(drafts, text) {
				whole = false // a certificate may go without its key only if nothing has that
			}
		}
		renews := whole && d.draw.IsCertificate() && !d.unrecorded && helm.IsDue(d.draw.With(texts))
		if whole && !renews && !slices.Equal(texts, d.draw.Texts()) {
			s.of(d.release).Offered[d.draw.Slot] = d.draw.With(texts)
		}
		if d.draw.Random() && slices.ContainsFunc(texts, r.passesOn) && slices.Equal(texts, d.draw.Texts()) {
			s.of(d.release).Renewed[d.draw.Slot] = true
		}
	}
	return s
}

// passesOn reports whether the text of a draw is in use where another draw now stands, and not where it stands itself.
func (r *recovery) passesOn(text string) bool {
	for key, value := range r.rendered {
		if drawn.Shows(value, text) && drawn.Shows(r.inUse(key), text) {
			return false
		}
	}
	for other, choice := range r.chosen {
		if other != text && choice == text {
			return true
		}
	}
	return false
}

// mentioned reports whether a key in PEM stands in any object.
func mentioned(drafts []draft, text string) bool {
	_, body, _ := strings.Cut(text, "\n")
	firstLine, _, _ := strings.Cut(body, "\n")
	return slices.ContainsFunc(drafts, func(d draft) bool {
		return bytes.Contains(d.object.JSON, []byte(firstLine)) || drawn.Shows(string(d.object.JSON), text[:len(text)/3*3-3])
	})
}

// redraw replaces the build by one with the recovered draws. A value that
// breaks a template, or adds fields to its output, is not taken.
func (b *build) redraw(ctx context.Context, r *recovery) error {
	for _, acceptable := range []func(string) bool{drawn.Harmless, drawn.Plain} {
		next := b.afresh()
		next.steering = r.offers(b.drafts.all, acceptable)
		if next.steering.byRelease == nil {
			break
		}
		assembled, err := b.try(ctx, next)
		if err != nil {
			return err
		}
		if assembled && reflect.DeepEqual(outlines(b.drafts.all), outlines(next.drafts.all)) {
			*b = *next
			break
		}
	}
	return nil
}

// outlines counts the drafts by their structure, without their texts.
func outlines(drafts []draft) map[string]int {
	counts := map[string]int{}
	for _, d := range drafts {
		encoded, _ := json.Marshal(outline(d.content().Object)) // it was decoded from JSON
		counts[d.object.Kind+string(encoded)]++
	}
	return counts
}

func outline(node any) any {
	switch node := node.(type) {
	case string:
		return ""
	case int64, float64:
		return 0
	case []any:
		for i, item := range node {
			node[i] = outline(item)
		}
	case map[string]any:
		for key, child := range node {
			node[key] = outline(child)
		}
	}
	return node
}

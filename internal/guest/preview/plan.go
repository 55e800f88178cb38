package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// verb is how a comment words an action.
type verb struct {
	action event.Action
	word   string
}

// verbs are in the order in which a reviewer should see them.
var verbs = []verb{
	{event.Pruned, "delete"}, {event.Recreated, "recreate"}, {event.Held, "hold"},
	{event.Released, "release"}, {event.Adopted, "take over"}, {event.Configured, "change"}, {event.Created, "create"},
}

// losses is how many of verbs, from the start, take something away from somebody.
const losses = 5

func rank(c diff.Change) int {
	return slices.IndexFunc(verbs, func(v verb) bool { return v.action == c.Action })
}

// tally counts changes by their rank.
type tally [7]int

func (t *tally) add(changes []diff.Change) {
	for _, c := range changes {
		t[rank(c)]++
	}
}

func (t tally) String() string {
	var parts []string
	for i, n := range t {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, verbs[i].word))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no object changes")
}

func (p clusterPlan) title() string {
	if p.plan.App == "" {
		return "The source"
	}
	if p.cluster == "" {
		return code(p.plan.App)
	}
	return code(p.plan.App) + " in " + code(p.cluster)
}

// text is the plan of a comment, in at most limit bytes, or empty if there is nothing to say.
// What does not fit is the diffs first, and the deletions last.
func (r *review) text(limit int) string {
	if r.written != "" || r.plans == nil && r.away == nil {
		return r.written
	}
	const lastWords = 300
	out := &page{limit: (limit - lastWords) / 2}
	out.add("**What merging would do**\n\n")
	for _, cluster := range r.away {
		out.add("⏳ The cluster " + code(cluster) + " could not be asked yet.\n\n")
	}
	if r.conflicts != nil {
		out.add("⚠️ These files conflict with the base branch, and are taken as the pull request has them:\n\n" + block("", cut(strings.Join(r.conflicts, "\n"), 1000)))
	}
	left := r.writeLosses(out)
	out.limit = limit - lastWords
	for _, p := range r.plans {
		if p.plan.Err != nil && !out.add("❌ "+p.title()+" would fail:\n\n"+block("", cut(p.plan.Err.Error(), 2000))) {
			left++
		}
	}
	var counts []string
	for _, p := range r.plans {
		var t tally
		t.add(p.plan.Changes)
		if p.plan.Err == nil || p.plan.Changes != nil {
			counts = append(counts, "- "+p.title()+": "+t.String()+"\n")
		}
	}
	if counts != nil && out.add("In all:\n\n") {
		shown := min(len(counts), 100)
		out.add(strings.Join(counts[:shown], "") + "\n")
		left += len(counts) - shown
	}
	left += r.writeDiffs(out)
	r.written = out.String()
	if left > 0 {
		r.written += fmt.Sprintf("✂️ To fit the forge's limit, %d diffs or lines are left out. `trimtab diff` on the branch shows them.", left)
	}
	return r.written
}

// writeLosses lists what would go, and returns how much found no room.
func (r *review) writeLosses(out *page) (left int) {
	lines := make([][]string, losses)
	for _, p := range r.plans {
		for _, c := range p.plan.Changes {
			if i := rank(c); i < losses {
				line := fmt.Sprintf("- %s %s of %s", verbs[i].word, code(c.Object.String()), p.title())
				if c.Reason != "" {
					line += ": " + code(c.Reason)
				}
				lines[i] = append(lines[i], line+"\n")
			}
		}
	}
	all := slices.Concat(lines...)
	if len(all) == 0 {
		return 0
	}
	out.add("⚠️ **What would go, be held back or be taken over**\n\n")
	defer out.text.WriteString("\n")
	for i, line := range all {
		if !out.add(line) {
			return len(all) - i
		}
	}
	return 0
}

// objectBytes is the most that one object's diff takes, and comparedBytes the largest object that is compared.
const objectBytes, comparedBytes = 8_000, 512 << 10

// writeDiffs shares the room among the Apps, so that a large change hides no small
// one. It returns how many objects found none.
func (r *review) writeDiffs(out *page) (left int) {
	const least = 2000
	texts := make([]string, len(r.plans))
	order := make([]int, len(r.plans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.plans[a].size() - r.plans[b].size() })
	room := out.limit - out.text.Len()
	for done, i := range order {
		text, more := r.plans[i].diff(min(room, max(least, room/(len(order)-done))))
		texts[i] = text
		room -= len(text)
		left += more
	}
	out.add(strings.Join(texts, ""))
	return left
}

func (p clusterPlan) size() (bytes int) {
	for _, c := range p.plan.Changes {
		bytes += len(c.Before) + len(c.After)
	}
	return bytes
}

// diff gives at most limit bytes, and how many objects found no room.
func (p clusterPlan) diff(limit int) (text string, left int) {
	// The names of Apps and clusters have only letters, digits, - and dots.
	head := "<details open><summary><code>" + strings.TrimSuffix(p.plan.App+" in "+p.cluster, " in ") + "</code></summary>\n\n"
	tail := "</details>\n\n"
	const fences = 100
	body := page{limit: limit - len(head) - len(tail) - fences}
	for _, notice := range p.plan.Notices[:min(len(p.plan.Notices), 10)] {
		body.add("# " + cut(strings.Join(strings.Fields(visible(notice)), " "), 500) + "\n")
	}
	for _, c := range slices.SortedStableFunc(slices.Values(p.plan.Changes), func(a, b diff.Change) int { return rank(a) - rank(b) }) {
		if left > 20 || !body.add(diffOf(c)) {
			left++
		}
	}
	if body.text.Len() == 0 {
		return "", left
	}
	text = head + block("diff", body.String()) + tail
	if len(text) > limit {
		return "", len(p.plan.Changes)
	}
	return text, left
}

func diffOf(c diff.Change) string {
	title := strings.TrimSuffix(fmt.Sprintf("# %s %s: %s", verbs[rank(c)].word, c.Object, c.Reason), ": ")
	text := "# it is too large to be compared here\n"
	if len(c.Before)+len(c.After) <= comparedBytes {
		_, text, _ = strings.Cut(udiff.Unified("", "", c.Before, c.After), "+++ \n")
	}
	text = visible(text)
	if len(text) > objectBytes {
		kept := cut(text, objectBytes)
		text = kept + "\n# " + wording.Count(strings.Count(text, "\n")-strings.Count(kept, "\n"), "more line") + "\n"
	}
	return cut(strings.Join(strings.Fields(visible(title)), " "), 600) + "\n" + text
}

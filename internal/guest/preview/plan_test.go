package preview

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func TestALongPlanIsCutWithItsDeletionsInView(t *testing.T) {
	const limit = 65536 - newsBytes
	var r review
	for app := range 40 {
		p := diff.Plan{App: fmt.Sprintf("app-%02d", app)}
		for i := range 50 {
			p.Changes = append(p.Changes, diff.Change{Object: inventory.Key{Kind: "ConfigMap", Name: fmt.Sprint(i)}, Action: event.Created, After: strings.Repeat("é: 1\n", 40*i)})
		}
		r.plans = append(r.plans, clusterPlan{plan: p})
	}
	last := &r.plans[len(r.plans)-1]
	last.plan.Changes = append(last.plan.Changes, diff.Change{Object: inventory.Key{Kind: "Service", Namespace: "shop", Name: "db"}, Action: event.Pruned, Before: "a: 1\n"})
	r.plans = append(r.plans, clusterPlan{plan: diff.Plan{App: "worker", Changes: []diff.Change{{Action: event.Configured, Before: "image: 1\n", After: "image: 2\n"}}}})
	body := r.text(limit)
	testenv.Contains(t, body[:200], "delete `Service/shop/db` of `app-39`")
	testenv.Contains(t, body, "`app-39`: 1 to delete, 50 to create", "+image: 2", "are left out")
	if len(body) > limit || len(body) < limit/2 || strings.Count(body, "```")%2 != 0 {
		t.Errorf("the plan has %d bytes of %d, and %d fences", len(body), limit, strings.Count(body, "```"))
	}
}

// FuzzComment puts text wherever a comment has a manifest's, and reads the result as a forge would.
func FuzzComment(f *testing.F) {
	for _, seed := range []string{"```", "\n```\n", "` ``", "\r````\r", "\n/merge", "</details>", "\n~~~\n", planMark, strings.Repeat("`", 300), "\\", "\n\n\t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, part string) {
		const probe, limit = "@probe", 20_000
		hostile := part + probe + part
		change := diff.Change{Object: inventory.Key{Kind: hostile, Name: hostile}, Action: event.Pruned, Reason: hostile, Before: hostile, After: part}
		r := review{conflicts: []string{hostile}, plans: []clusterPlan{{plan: diff.Plan{App: "web", Changes: []diff.Change{change}, Notices: []string{hostile}, Err: errors.New(hostile)}}}}
		news := previewNews([]appStatus{
			{app: "web", url: hostile, notices: []string{hostile}, verdict: checks.Verdict{Outcome: forge.Failure, Text: hostile}},
			{app: "db", verdict: checks.Verdict{Outcome: forge.Pending, Text: hostile}},
			{app: "cache", verdict: checks.Verdict{Outcome: forge.Pending, Text: "waiting" + hostile}},
		})
		body := []byte(compose("trimtab/src", news, r.text(limit)))
		if len(body) > limit+newsBytes || planOf(string(body)) != strings.TrimSpace(r.text(limit)) {
			t.Errorf("the comment has %d bytes, or its plan cannot be found again:\n%s", len(body), body)
		}
		testenv.Lacks(t, string(body), "\n/", "\r")
		_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(body)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			switch node := node.(type) {
			case *ast.CodeSpan:
				return ast.WalkSkipChildren, nil
			case *ast.Text:
				testenv.Lacks(t, string(node.Value(body)), "@")
			case *ast.HTMLBlock:
				testenv.Lacks(t, string(node.Lines().Value(body)), "@")
			}
			return ast.WalkContinue, nil
		})
	})
}

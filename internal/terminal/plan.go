package terminal

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

var actionColours = map[event.Action]colour{
	event.Created: green, event.Pruned: red, event.Recreated: red,
	event.Held: yellow, event.Notice: yellow, event.Failure: red, event.Status: bold,
}

// Event writes one line of progress.
func (s Screen) Event(e event.Event) {
	var words []string
	if e.App != "" {
		words = append(words, e.App)
	}
	if e.Object.Name != "" {
		words = append(words, e.Object.String()+" "+string(e.Action))
	} else if e.Action != event.Status {
		words = append(words, string(e.Action))
	}
	if e.Detail != "" {
		words = append(words, indented(e.Detail, 4))
	}
	s.line(actionColours[e.Action], "%s", strings.Join(words, ": "))
}

// Changes writes a plan with one line for each object.
func (s Screen) Changes(plan diff.Plan) {
	for _, c := range plan.Changes {
		s.line(actionColours[c.Action], "%s", foretold(plan.App, c))
	}
}

func foretold(app string, c diff.Change) string {
	return strings.TrimSuffix(app+": "+c.Object.String()+" would be "+string(c.Action)+": "+c.Reason, ": ")
}

// Remarks writes a plan's notices and its error.
func (s Screen) Remarks(plan diff.Plan) {
	for _, notice := range plan.Notices {
		s.Event(event.Event{App: plan.App, Action: event.Notice, Detail: notice})
	}
	if plan.Err != nil {
		s.Event(event.Event{App: plan.App, Action: event.Failure, Detail: plan.Err.Error()})
	}
}

// Diff writes a plan as a unified diff, each object under a comment that says
// what would become of it.
func (s Screen) Diff(plan diff.Plan) {
	for _, c := range plan.Changes {
		tint := bold
		if c.Action == event.Held {
			tint = yellow
		}
		s.line(tint, "# %s", foretold(plan.App, c))
		label := func(side, content string) string {
			if content == "" {
				return "/dev/null"
			}
			return side + "/" + c.Object.String()
		}
		for line := range strings.Lines(udiff.Unified(label("live", c.Before), label("wanted", c.After), c.Before, c.After)) {
			s.line(map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]], "%s", strings.TrimSuffix(line, "\n"))
		}
	}
}

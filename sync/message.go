package sync

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// maxText keeps a status within one screen and its record within one object.
const maxText = 2000

// explainWait prefers the problem's message, which has the pod's own reason.
func (p *pass) explainWait(status *inventory.Status) string {
	if problem, found := p.awaited(status); found {
		before, _, _ := strings.Cut(p.waiting.text, p.waiting.on.String())
		return before + problem.String() + ": " + problem.Message
	}
	return p.waiting.text
}

func (p *pass) healthMessage(status inventory.Status) string {
	if len(status.Problems) == 0 {
		return ""
	}
	return status.Problems[0].String() + ": " + status.Problems[0].Message
}

func (p *pass) pinMessage() string {
	if pin := p.draft.Rollout.Pin; pin.To != "" {
		return "rolled back " + pin.Reason
	}
	return ""
}

func (p *pass) heldMessage() string {
	held := (&inventory.Record{Entries: p.sortedEntries()}).Held()
	if len(held) == 0 {
		return ""
	}
	noun := "deletion"
	if slices.ContainsFunc(held, func(entry inventory.Entry) bool { return !entry.Hold.Deletes() }) {
		noun = "change"
	}
	what := fmt.Sprintf("the %s of %s is held", noun, held[0].Key)
	if len(held) > 1 {
		what = fmt.Sprintf("%d %ss are held, first %s", len(held), noun, held[0].Key)
	}
	return fmt.Sprintf("%s: %s; to go ahead, run trimtab approve %s/%s", what, held[0].Hold.Reason, p.name, p.app)
}

// emptyMessage explains an empty render that looks like a mistake.
func (p *pass) emptyMessage() string {
	if len(p.target.bundle.objects) > 0 {
		return ""
	}
	empty := "the path " + p.target.app.Spec.Path + " holds no objects"
	if p.target.app.Spec.Path == "." {
		empty = p.settings.Location + " holds no objects"
	}
	switch {
	case p.heldMessage() != "" || len(p.entries) > 0 && !p.world.settled:
		return fmt.Sprintf("%s, so nothing was deleted; restore them, or to delete on purpose, run trimtab approve %s/%s", empty, p.name, p.app)
	case p.target.app.Position == "" && len(p.draft.Outputs) == 0:
		return empty + "; check the path, and that the manifests end in .yaml, .yml or .json"
	}
	return ""
}

// safe makes text from the cluster fit to be stored and shown.
func (p *pass) safe(text string) string { return truncate(p.scrubbed(text)) }

func (p *pass) scrubbed(text string) string {
	var current *bundle
	if p.target != nil {
		current = p.target.bundle
	}
	return p.clean(current, text)
}

// clean masks the values of the App's Secrets, old and new.
func (p *pass) clean(b *bundle, text string) string {
	for _, b := range []*bundle{b, p.stored} {
		if b != nil && text != "" {
			text = b.secrets().Scrub(text)
		}
	}
	for _, values := range p.earlierSecrets {
		text = values.Scrub(text)
	}
	return text
}

// scrub is clean for what the server says of a step, which may quote the live Secret.
func (p *pass) scrub(s *step, text string) string { return p.clean(s.bundle, s.liveSecret.Scrub(text)) }

func truncate(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText/2]+" … "+text[len(text)-maxText/2:], "")
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return truncate(err.Error())
}

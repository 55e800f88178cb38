package checks

import (
	"context"
	"maps"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/wording"
)

// maxRewordings bounds how often a status is posted again with the same outcome.
// A forge takes only so many for a commit, and a cause may name one pod after another.
const maxRewordings = 10

// Poster posts a status only if it differs from the one on the forge. It belongs to one goroutine.
type Poster struct {
	Forge forge.Forge

	commits map[string]map[string]posted
}

type posted struct {
	status     forge.Status
	rewordings int
}

// on returns the statuses of a commit, which it reads once.
func (p *Poster) on(ctx context.Context, commit string) (map[string]posted, error) {
	if known := p.commits[commit]; known != nil {
		return known, nil
	}
	statuses, err := p.Forge.Statuses(ctx, commit)
	if err != nil {
		return nil, err
	}
	if p.commits == nil {
		p.commits = map[string]map[string]posted{}
	}
	p.commits[commit] = map[string]posted{}
	for _, s := range statuses {
		p.commits[commit][s.Name] = posted{status: s}
	}
	return p.commits[commit], nil
}

// Post never takes a status that has ended back to pending: a restart, or a pod
// that is replaced, says nothing new of the commit.
func (p *Poster) Post(ctx context.Context, commit, name string, v Verdict, url string) error {
	known, err := p.on(ctx, commit)
	if err != nil {
		return err
	}
	limits := p.Forge.Limits()
	next := posted{status: forge.Status{Name: shorten(name, limits.Name), Outcome: v.Outcome, Description: shorten(v.Text, limits.Description), URL: url}}
	before, exists := known[next.status.Name]
	if before.status.Outcome == next.status.Outcome {
		next.rewordings = before.rewordings + 1
	}
	if before.status == next.status || exists && next.status.Outcome == forge.Pending || next.rewordings > maxRewordings {
		return nil
	}
	if err = p.Forge.SetStatus(ctx, commit, next.status); err == nil {
		known[next.status.Name] = next
	} else {
		delete(p.commits, commit) // it may have been stored all the same
	}
	return err
}

// Retract takes the link and the words from a success that is no longer so.
func (p *Poster) Retract(ctx context.Context, commit, name, text string) error {
	known, err := p.on(ctx, commit)
	if err != nil || known[shorten(name, p.Forge.Limits().Name)].status.Outcome != forge.Success {
		return err
	}
	return p.Post(ctx, commit, name, Verdict{forge.Success, text}, "")
}

// Keep forgets the other commits.
func (p *Poster) Keep(wanted func(commit string) bool) {
	maps.DeleteFunc(p.commits, func(commit string, _ map[string]posted) bool { return !wanted(commit) })
}

// shorten makes one line of at most limit bytes. It cuts the middle, as a message
// starts with its place and ends with its cause.
func shorten(text string, limit int) string {
	// GitHub keeps no character of four bytes, and what is read back must compare equal.
	text = strings.Map(func(r rune) rune { return min(r, '\uFFFD') }, strings.Join(strings.Fields(wording.Printable(text)), " "))
	if len(text) <= limit {
		return text
	}
	half := (limit - len("…")) / 2
	return strings.ToValidUTF8(text[:half], "") + "…" + strings.ToValidUTF8(text[len(text)-half:], "")
}

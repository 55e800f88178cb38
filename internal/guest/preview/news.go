package preview

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// A comment has its news, of previews or of the merge, and below that the plan.
const (
	planMark = "\n<!-- plan -->\n"
	// endedMark is in the news of a merge that is no longer followed.
	endedMark = "\n<!-- ended -->\n"
	// newsBytes is the room of all but the plan.
	newsBytes = 12_000

	closedNews     = "This pull request is closed, and has no previews.\n"
	unaffectedPlan = "Merging would change no App."
)

// appStatus is one line of a comment: how an App's preview, or its deployment, stands.
type appStatus struct {
	app, namespace, url string
	// public is true if url is under the previews' domain.
	public  bool
	expires time.Time
	notices []string
	// inPlan is true if the plan has the same error.
	inPlan bool
	// verdict has no Outcome in a remark.
	verdict checks.Verdict
}

// remark is the status of a preview that is not meant to follow the head.
func remark(app, markdown string) appStatus {
	return appStatus{app: app, verdict: checks.Verdict{Text: markdown}}
}

func compose(name, news, plan string) string {
	return strings.TrimSpace("### " + code(name) + "\n\n" + news + planMark + "\n" + plan)
}

func newsOf(comment string) string {
	news, _, _ := strings.Cut(comment+"\n", planMark)
	return news
}

func planOf(comment string) string {
	_, plan, _ := strings.Cut(comment+"\n", planMark)
	return strings.TrimSpace(plan)
}

func approvalNews(head string, labelled bool, unverified error) string {
	news := fmt.Sprintf("This pull request comes from a fork, so its commit %.12s has not been read. To have it compared and previewed, "+
		"a maintainer who has read it adds the label %s.\n\n", head, code(approvalOf(head)))
	switch {
	case unverified != nil:
		news += "The label is there, but trimtab cannot find out whether a maintainer added it. Its log says why.\n\n"
	case labelled:
		news += "The label is there, but was added by somebody who may not push.\n\n"
	}
	return news
}

func previewNews(previews []appStatus) string {
	if previews == nil {
		return ""
	}
	return "**Previews**\n\n" + list(previews)
}

func mergeNews(commit string, outcome forge.Outcome, apps []appStatus, ended bool) string {
	verb := map[forge.Outcome]string{forge.Success: "and deployed", forge.Pending: "and not yet deployed", forge.Failure: "but not deployed"}[outcome]
	news := fmt.Sprintf("**Merged as %.12s, %s.** It has no previews any more. Below the outcome is the plan from before the merge.\n\n%s", commit, verb, list(apps))
	if ended {
		news += endedMark
	}
	return news
}

var signs = map[forge.Outcome]string{forge.Success: "✅", forge.Pending: "⏳", forge.Failure: "❌"}

func list(all []appStatus) string {
	out := page{limit: newsBytes - 1000}
	for i, s := range all {
		if !out.add(s.String()) {
			return out.String() + fmt.Sprintf("And %d more; `trimtab list` shows them.\n", len(all)-i)
		}
	}
	return out.String()
}

func (s appStatus) String() string {
	text := cmp.Or(signs[s.verdict.Outcome], "➖") + " " + code(s.app)
	switch {
	case s.inPlan:
		text += " has failed, as below."
	case s.verdict.Outcome == forge.Failure:
		text += " has failed."
	case s.verdict.Outcome == "":
		text += " " + s.verdict.Text + "."
	case plainWords.MatchString(s.verdict.Text):
		text += " is " + s.verdict.Text + "."
	default:
		text += ": " + code(s.verdict.Text)
	}
	if s.namespace != "" {
		text += " It runs in the namespace " + code(s.namespace)
		if !s.expires.IsZero() {
			text += s.expires.Format(" until 2006-01-02 15:04 MST")
		}
		text += "."
	}
	switch {
	case s.public:
		text += "\nOpen it at " + s.url // whose host trimtab has made
	case s.url != "":
		text += "\nInside the cluster it is at " + code(s.url)
	}
	text += "\n\n"
	if s.verdict.Outcome == forge.Failure && !s.inPlan {
		text += block("", cut(s.verdict.Text, 1000))
	}
	if s.notices != nil {
		text += "<details><summary>How the preview differs</summary>\n\n" + block("", cut(strings.Join(s.notices, "\n"), 1500)) + "</details>\n\n"
	}
	return text
}

// plainWords matches text in which no forge finds a mention, reference or link.
var plainWords = regexp.MustCompile(`^(applied|being|waiting|removed|suspended|drained|deleting)[a-z ,;]*( [0-9]{1,4} [a-z ,;]*)?$`)

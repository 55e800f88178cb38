package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// StartGitLab serves team/apps/src as GitLab does, until the test ends. Of
// the quick actions, it carries out /close.
func StartGitLab(t testing.TB) *Server {
	const (
		project = " /api/v4/projects/{project}"
		request = project + "/merge_requests/{number}"
	)
	s := &Server{kind: "gitlab", name: "team/apps/src"}
	g := gitlab{s}
	return s.start(t, dialect{
		endpoints: map[string]endpoint{
			"GET /api/v4/user": func(*http.Request) answer { return found(gitlabUser(Bot)) },
			"GET" + project + "/repository/branches/{branch}":            g.getBranch,
			"GET" + project + "/repository/merge_base":                   g.mergeBase,
			"GET" + project + "/merge_requests":                          g.listPulls,
			"GET" + request:                                              s.onPull(func(_ *http.Request, p *pull) answer { return found(gitlabPull(p)) }),
			"GET" + project + "/repository/commits/{sha}/merge_requests": g.commitPulls,
			"GET" + request + "/resource_label_events":                   s.onPull(g.listEvents),
			"GET" + project + "/members/all/{user}":                      g.member,
			"GET" + request + "/notes":                                   s.onPull(g.listNotes),
			"POST" + request + "/notes":                                  s.onPull(g.createNote),
			"PUT" + request + "/notes/{id}":                              s.onPull(g.updateNote),
			"GET" + project + "/repository/commits/{sha}/statuses":       g.listStatuses,
			"POST" + project + "/statuses/{sha}":                         g.setStatus,
		},
		named: func(r *http.Request) bool { return cmp.Or(r.PathValue("project"), s.name) == s.name },
		link: func(header http.Header, _ *http.Request, a answer) {
			header.Set("X-Next-Page", "")
			if a.next != 0 {
				header.Set("X-Next-Page", strconv.Itoa(a.next))
			}
		},
	})
}

type gitlab struct{ server *Server }

func gitlabUser(a Account) object {
	return object{"id": accountIDs[a], "username": a, "state": "active"}
}

func gitlabState(p *pull) string {
	if p.state == forge.StateOpen {
		return "opened"
	}
	return string(p.state)
}

func gitlabPull(p *pull) object {
	o := object{
		"id": 5000 + p.number, "iid": p.number, "state": gitlabState(p), "labels": append([]string{}, p.labels...),
		"target_branch": p.base, "source_branch": "change", "sha": p.head(), "merge_commit_sha": nil, "squash_commit_sha": nil,
		"project_id": repositoryID, "target_project_id": repositoryID, "source_project_id": orNull(p.source),
	}
	if p.merge != p.head() {
		o["merge_commit_sha"] = orNull(p.merge)
	}
	return o
}

func (g gitlab) listPulls(r *http.Request) answer {
	state := cmp.Or(r.URL.Query().Get("state"), "all")
	base := r.URL.Query().Get("target_branch")
	pulls := g.server.pullsWhere(func(p *pull) bool {
		return (state == "all" || state == gitlabState(p)) && (base == "" || base == p.base)
	})
	return page(g.server, r, ordered(r, "sort", pulls), gitlabPull)
}

func (g gitlab) commitPulls(r *http.Request) answer {
	return page(g.server, r, g.server.pullsWith(r.PathValue("sha")), gitlabPull)
}

func (g gitlab) listEvents(r *http.Request, p *pull) answer {
	return page(g.server, r, p.events, func(e labelEvent) object {
		o := object{"id": e.id, "user": gitlabUser(e.by), "resource_type": "MergeRequest", "action": "remove", "label": object{"name": e.label}}
		if e.added {
			o["action"] = "add"
		}
		return o
	})
}

func (gitlab) member(r *http.Request) answer {
	const reporter, developer = 20, 30
	for account, level := range map[Account]int{Team: developer, Reader: reporter} {
		if fmt.Sprint(accountIDs[account]) == r.PathValue("user") {
			member := gitlabUser(account)
			member["access_level"] = level
			return found(member)
		}
	}
	return notFound()
}

func gitlabNote(c Comment) object {
	return object{"id": c.ID, "body": c.Body, "author": gitlabUser(c.By), "system": false}
}

func (g gitlab) listNotes(r *http.Request, p *pull) answer {
	return page(g.server, r, ordered(r, "sort", g.server.commentsOn(p)), gitlabNote)
}

// closeAction is found in code blocks too, where GitLab would leave it, since
// its versions differ on where a block ends.
var closeAction = regexp.MustCompile(`(?mi)^/close *$\n?`)

func withGitLabBody(r *http.Request, p *pull, put func(body string) answer) answer {
	body := strings.ReplaceAll(fields(r)["body"], "\r", "")
	if strings.TrimSpace(body) == "" || longer(body, 1_000_000) {
		return refuse(http.StatusBadRequest, "400 Bad request - Note is blank or too long")
	}
	if closeAction.MatchString(body) && p.state == forge.StateOpen {
		p.state = forge.StateClosed
	}
	body = strings.TrimRight(closeAction.ReplaceAllString(body, ""), " \t\n")
	if body == "" {
		return answer{status: http.StatusAccepted, body: object{"commands_changes": object{"state_event": "close"}}}
	}
	return put(body)
}

func (g gitlab) createNote(r *http.Request, p *pull) answer {
	return withGitLabBody(r, p, func(body string) answer { return created(gitlabNote(g.server.addComment(Bot, p, body))) })
}

func (g gitlab) updateNote(r *http.Request, p *pull) answer {
	c := g.server.commentIn(r)
	switch {
	case c == nil || c.pull != p.number:
		return notFound()
	case c.By != Bot:
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	return withGitLabBody(r, p, func(body string) answer {
		c.Body = body
		return found(gitlabNote(c.Comment))
	})
}

func gitlabStatus(s status) object {
	o := object{"id": s.id, "sha": s.commit, "name": s.Name, "status": s.Outcome, "description": orNull(s.Description), "target_url": orNull(s.URL)}
	if s.Outcome == forge.Failure {
		o["status"] = "failed"
	}
	return o
}

func (g gitlab) listStatuses(r *http.Request) answer {
	return page(g.server, r, g.server.latestStatuses(r.PathValue("sha")), gitlabStatus)
}

var gitlabOutcomes = map[string]forge.Outcome{"pending": forge.Pending, "success": forge.Success, "failed": forge.Failure}

func (g gitlab) setStatus(r *http.Request) answer {
	f := fields(r)
	commit := r.PathValue("sha")
	s := forge.Status{Name: cmp.Or(f["name"], f["context"], "default"), Outcome: gitlabOutcomes[f["state"]], Description: f["description"], URL: f["target_url"]}
	latest := g.server.latestStatuses(commit)
	onlyInFork := slices.ContainsFunc(g.server.pullsWith(commit), func(p *pull) bool { return p.source != repositoryID && p.state != forge.StateMerged })
	pending := slices.ContainsFunc(latest, func(old status) bool { return old.Name == s.Name && old.Outcome == forge.Pending })
	switch {
	case s.Outcome == "":
		return refuse(http.StatusBadRequest, "state does not have a valid value")
	case longer(s.Name, 255) || longer(s.Description, 255) || longer(s.URL, 255):
		return refuse(http.StatusBadRequest, "is too long (maximum is 255 characters)")
	case onlyInFork && f["ref"] == "" && len(latest) == 0: // an earlier status has left a pipeline, which has a reference
		return refuse(http.StatusNotFound, "404 References for commit Not Found")
	case pending && s.Outcome == forge.Pending:
		return refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
	}
	return created(gitlabStatus(g.server.addStatus(commit, s)))
}

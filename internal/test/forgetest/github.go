package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// StartGitHub serves team/src as a GitHub Enterprise Server does, until the
// test ends. Bot is an App's installation.
func StartGitHub(t testing.TB) *Server {
	const repo = " /api/v3/repos/{owner}/{repo}"
	s := &Server{kind: "github", name: "team/src"}
	g := github{s}
	return s.start(t, dialect{
		endpoints: map[string]endpoint{
			"GET /api/v3/user": func(*http.Request) answer {
				return refuse(http.StatusForbidden, "Resource not accessible by integration")
			},
			"GET" + repo + "/git/ref/heads/{branch...}":       g.getRef,
			"GET" + repo + "/compare/{basehead}":              g.compare,
			"POST /api/graphql":                               g.viewer,
			"GET" + repo + "/pulls":                           g.listPulls,
			"GET" + repo + "/pulls/{number}":                  s.onPull(g.getPull),
			"GET" + repo + "/commits/{sha}/pulls":             g.commitPulls,
			"GET" + repo + "/issues/{number}/events":          s.onPull(g.listEvents),
			"GET" + repo + "/collaborators/{user}/permission": g.permission,
			"GET" + repo + "/issues/{number}/comments":        s.onPull(g.listComments),
			"POST" + repo + "/issues/{number}/comments":       s.onPull(g.createComment),
			"PATCH" + repo + "/issues/comments/{id}":          g.updateComment,
			"GET" + repo + "/commits/{sha}/status":            g.combinedStatus,
			"POST" + repo + "/statuses/{sha}":                 g.createStatus,
		},
		named: func(r *http.Request) bool {
			return r.PathValue("owner") == "" || strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), s.name)
		},
		link: func(header http.Header, r *http.Request, a answer) {
			// The reference promises no link with a 304. A client can do without
			// it only if pages are as large as it asked for, as they are on GitHub.
			if a.next != 0 && (a.status == http.StatusOK || s.pageSize < 100) {
				query := r.URL.Query()
				query.Set("page", strconv.Itoa(a.next))
				header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
			}
		},
	})
}

type github struct{ server *Server }

func invalid(reason string) answer {
	return answer{status: http.StatusUnprocessableEntity, body: object{"message": "Validation Failed", "errors": []object{{"code": "custom", "message": reason}}}}
}

func githubUser(a Account) object {
	if a == Bot {
		return object{"id": accountIDs[a], "login": a + "[bot]", "type": "Bot"}
	}
	return object{"id": accountIDs[a], "login": a, "type": "User"}
}

func (github) viewer(r *http.Request) answer {
	if strings.Join(strings.Fields(fields(r)["query"]), "") != "{viewer{databaseId}}" {
		return found(object{"errors": []object{{"message": "This server knows one query"}}})
	}
	return found(object{"data": object{"viewer": object{"databaseId": accountIDs[Bot]}}})
}

func githubState(p *pull) string {
	if p.state == forge.StateOpen {
		return "open"
	}
	return "closed"
}

// githubPull is a pull request as a list has it, without the field merged.
func githubPull(p *pull) object {
	labels := []object{}
	for _, name := range p.labels {
		labels = append(labels, object{"name": name})
	}
	head := object{"ref": "change", "sha": p.head(), "repo": nil}
	if p.source != 0 {
		head["repo"] = object{"id": p.source}
	}
	o := object{
		"id": 5000 + p.number, "number": p.number, "state": githubState(p), "labels": labels, "head": head,
		"base":      object{"ref": p.base, "repo": object{"id": repositoryID}},
		"merged_at": nil, "merge_commit_sha": fmt.Sprintf("%040x", p.number), // a trial merge
	}
	if p.state == forge.StateMerged {
		o["merged_at"] = "2026-01-01T00:00:00Z"
		o["merge_commit_sha"] = p.merge
	}
	return o
}

func (g github) listPulls(r *http.Request) answer {
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	base := r.URL.Query().Get("base")
	pulls := g.server.pullsWhere(func(p *pull) bool {
		return (state == "all" || state == githubState(p)) && (base == "" || base == p.base)
	})
	return page(g.server, r, ordered(r, "direction", pulls), githubPull)
}

func (github) getPull(_ *http.Request, p *pull) answer {
	o := githubPull(p)
	o["merged"] = p.state == forge.StateMerged
	return found(o)
}

func (g github) commitPulls(r *http.Request) answer {
	return page(g.server, r, g.server.pullsWith(r.PathValue("sha")), githubPull)
}

func (g github) listEvents(r *http.Request, p *pull) answer {
	return page(g.server, r, p.events, func(e labelEvent) object {
		o := object{"id": e.id, "actor": githubUser(e.by), "event": "unlabeled", "label": object{"name": e.label}}
		if e.added {
			o["event"] = "labeled"
		}
		return o
	})
}

func (github) permission(r *http.Request) answer {
	switch Account(r.PathValue("user")) {
	case Team:
		return found(object{"permission": "write", "role_name": "maintain", "user": githubUser(Team)})
	case Reader:
		return found(object{"permission": "read", "role_name": "triage", "user": githubUser(Reader)})
	}
	return notFound()
}

func githubComment(c Comment) object {
	return object{"id": c.ID, "body": c.Body, "user": githubUser(c.By)}
}

func (g github) listComments(r *http.Request, p *pull) answer {
	return page(g.server, r, g.server.commentsOn(p), githubComment)
}

func withGitHubBody(r *http.Request, put func(body string) answer) answer {
	body := fields(r)["body"]
	switch {
	case strings.TrimSpace(body) == "":
		return invalid("Body cannot be blank")
	case longer(body, 65536):
		return invalid("Body is too long (maximum is 65536 characters)")
	}
	return put(body)
}

func (g github) createComment(r *http.Request, p *pull) answer {
	return withGitHubBody(r, func(body string) answer { return created(githubComment(g.server.addComment(Bot, p, body))) })
}

// updateComment edits anybody's comment, as write access allows.
func (g github) updateComment(r *http.Request) answer {
	c := g.server.commentIn(r)
	if c == nil {
		return notFound()
	}
	return withGitHubBody(r, func(body string) answer {
		c.Body = body
		return found(githubComment(c.Comment))
	})
}

func githubStatus(s status) object {
	return object{"id": s.id, "context": s.Name, "state": s.Outcome, "description": orNull(s.Description), "target_url": orNull(s.URL)}
}

func (g github) combinedStatus(r *http.Request) answer {
	latest := g.server.latestStatuses(r.PathValue("sha"))
	a := page(g.server, r, latest, githubStatus)
	a.body = object{"sha": r.PathValue("sha"), "total_count": len(latest), "statuses": a.body}
	return a
}

func (g github) createStatus(r *http.Request) answer {
	f := fields(r)
	commit := r.PathValue("sha")
	s := forge.Status{Name: cmp.Or(f["context"], "default"), Outcome: forge.Outcome(f["state"]), Description: f["description"], URL: f["target_url"]}
	earlier := slices.DeleteFunc(g.server.statusesOn(commit), func(old forge.Status) bool { return !strings.EqualFold(old.Name, s.Name) })
	switch {
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, f["state"]):
		return invalid("state is not included in the list")
	case longer(s.Name, 255):
		return invalid("context is too long (maximum is 255 characters)")
	case longer(s.Description, 140):
		return invalid("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(s.Description, func(r rune) bool { return r > 0xFFFF }):
		return invalid("description doesn't accept 4-byte Unicode")
	case s.URL != "" && !strings.HasPrefix(s.URL, "http"):
		return invalid("target_url must use http(s) scheme")
	case len(earlier) >= 1000:
		return invalid("This SHA and context has reached the maximum number of statuses.")
	}
	return created(githubStatus(g.server.addStatus(commit, s)))
}

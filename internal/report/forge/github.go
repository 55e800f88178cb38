package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v93/github"
)

const githubScopes = `write access to "Pull requests" and "Commit statuses", or as a classic token the scope repo`

type githubForge struct {
	owner, name string
	graphQL     string
	client      *github.Client
	self        identity
}

func newGitHub(web *url.URL, o Options) (Forge, error) {
	rest, graphQL := githubAPI(web)
	t := newTransport(rest, o, githubScopes)
	client, err := github.NewClient(github.WithTransport(t), github.WithURLs(new(rest.String()), nil), github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, err
	}
	g := &githubForge{client: client, graphQL: graphQL.String()}
	g.owner, g.name, _ = strings.Cut(o.Repository, "/")
	g.self.transport = t
	g.self.ask = g.viewer
	return g, nil
}

// githubAPI finds the APIs: on a host of their own where GitHub runs the
// service, and under /api on an Enterprise Server.
func githubAPI(web *url.URL) (rest, graphQL *url.URL) {
	host := strings.TrimPrefix(strings.TrimPrefix(web.Hostname(), "www."), "api.")
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		rest = &url.URL{Scheme: "https", Host: "api." + host, Path: "/"}
		return rest, rest.JoinPath("graphql")
	}
	return web.JoinPath("api/v3/"), web.JoinPath("api/graphql")
}

func (*githubForge) Limits() Limits {
	return Limits{Comment: 65536, Name: 255, Description: 140}
}

// githubList reads a whole list. A full page is never taken for the last: its
// ETag, and with it the cached lack of a link, outlives the start of another.
func githubList[Wire, Item any](fetch func(github.ListOptions) ([]*Wire, *github.Response, error), read func(*Wire) (Item, bool)) ([]Item, error) {
	return collect(func(page int) ([]*Wire, bool, error) {
		items, response, err := fetch(github.ListOptions{Page: page, PerPage: pageSize})
		return items, err == nil && (response.NextPage != 0 || len(items) >= pageSize), err
	}, read)
}

func (g *githubForge) Open(ctx context.Context, branch string) ([]PullRequest, error) {
	pulls, err := githubList(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
			State: "open", Base: branch, Sort: "created", Direction: "asc", ListOptions: page,
		})
	}, githubPull)
	return openInto(branch, pulls), err
}

func (g *githubForge) PullRequest(ctx context.Context, number int64) (PullRequest, error) {
	wire, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, int(number))
	return one(wire, err, githubPull)
}

func (g *githubForge) Merged(ctx context.Context, commit string) (PullRequest, error) {
	if err := checkCommit(commit); err != nil {
		return PullRequest{}, err
	}
	pulls, err := githubList(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.ListPullRequestsWithCommit(ctx, g.owner, g.name, commit, &page)
	}, githubPull)
	if err != nil && !refused(err, http.StatusUnprocessableEntity, "No commit found") {
		return PullRequest{}, err
	}
	listed, err := mergedAs(commit, pulls...)
	if err != nil {
		return PullRequest{}, err
	}
	// A fork also lists the pull requests of its parent, whose numbers mean others here.
	own, err := g.PullRequest(ctx, listed.Number)
	if err != nil {
		return PullRequest{}, err
	}
	return mergedAs(commit, own)
}

func githubPull(w *github.PullRequest) (PullRequest, bool) {
	source := w.GetHead().GetRepo().GetID() // zero once a fork is deleted
	p := PullRequest{
		Number: int64(w.GetNumber()), Base: w.GetBase().GetRef(), Head: w.GetHead().GetSHA(),
		Ref:  fmt.Sprintf("refs/pull/%d/head", w.GetNumber()),
		Fork: source == 0 || source != w.GetBase().GetRepo().GetID(),
	}
	switch {
	case w.MergedAt != nil:
		// Until then, merge_commit_sha is a trial merge that is on no branch.
		p.State = StateMerged
		p.Merge = w.GetMergeCommitSHA()
	case w.GetState() == "open":
		p.State = StateOpen
	case w.GetState() == "closed":
		p.State = StateClosed
	}
	for _, label := range w.Labels {
		p.Labels = append(p.Labels, label.GetName())
	}
	return p, p.sound()
}

func (g *githubForge) Vouched(ctx context.Context, number int64, label string) (bool, error) {
	history, err := githubList(func(page github.ListOptions) ([]*github.IssueEvent, *github.Response, error) {
		return g.client.Issues.ListIssueEvents(ctx, g.owner, g.name, int(number), &page)
	}, func(w *github.IssueEvent) (event, bool) {
		by := account{w.GetActor().GetID(), w.GetActor().GetLogin()}
		return event{id: w.GetID(), label: w.GetLabel().GetName(), added: w.GetEvent() == "labeled", by: by}, w.GetEvent() != ""
	})
	by, ok := labeller(label, history)
	if err != nil || !ok {
		return false, err
	}
	wire, _, err := g.client.Repositories.GetPermissionLevel(ctx, g.owner, g.name, url.PathEscape(by.name))
	if errors.Is(err, ErrNotFound) {
		return false, nil // not a user
	}
	return one(wire, err, func(w *github.RepositoryPermissionLevel) (bool, bool) {
		// The role maintain is given as write, and triage as read.
		return w.GetPermission() == "write" || w.GetPermission() == "admin", w.GetPermission() != ""
	})
}

// viewer asks GraphQL, which answers for every kind of token. GET /user
// refuses the token of an App's installation.
func (g *githubForge) viewer(ctx context.Context) (int64, error) {
	request, err := g.client.NewRequest(ctx, http.MethodPost, g.graphQL, map[string]string{"query": "{viewer{databaseId}}"})
	if err != nil {
		return 0, err
	}
	var answer struct {
		Data struct{ Viewer struct{ DatabaseID int64 } }
	}
	if _, err := g.client.Do(request, &answer); err != nil {
		return 0, safe(err)
	}
	if id := answer.Data.Viewer.DatabaseID; id > 0 {
		return id, nil
	}
	// GraphQL reports a rate limit with a 200.
	return 0, cmp.Or(g.self.transport.throttle.check(), errShape)
}

func (g *githubForge) Comment(ctx context.Context, number int64, marker string) (Comment, error) {
	comments, err := githubList(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return g.client.Issues.ListComments(ctx, g.owner, g.name, int(number), &github.IssueListCommentsOptions{ListOptions: page})
	}, githubComment)
	if err != nil {
		return Comment{}, inconclusive(err)
	}
	return g.self.first(ctx, marker, comments)
}

func (g *githubForge) PutComment(ctx context.Context, number int64, c Comment) (int64, error) {
	err := g.Limits().checkComment(c)
	if err != nil {
		return 0, err
	}
	var wire *github.IssueComment
	if body := (github.IssueCommentRequest{Body: c.Body}); c.ID == 0 {
		wire, _, err = g.client.Issues.CreateComment(ctx, g.owner, g.name, int(number), body)
	} else {
		wire, _, err = g.client.Issues.UpdateComment(ctx, g.owner, g.name, c.ID, body)
	}
	put, err := one(wire, err, githubComment)
	return put.comment.ID, err
}

func githubComment(w *github.IssueComment) (signed, bool) {
	return signed{Comment{ID: w.GetID(), Body: w.GetBody()}, w.GetUser().GetID()}, w.GetID() > 0
}

func (g *githubForge) Statuses(ctx context.Context, commit string) ([]Status, error) {
	if err := checkCommit(commit); err != nil {
		return nil, err
	}
	history, err := githubList(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, response, err := g.client.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, &page)
		return combined.GetStatuses(), response, err
	}, githubStatus)
	return latest(history), err
}

func (g *githubForge) SetStatus(ctx context.Context, commit string, s Status) error {
	if err := g.Limits().checkStatus(commit, s); err != nil {
		return err
	}
	status := github.RepoStatus{State: new(string(s.Outcome)), Context: &s.Name, Description: new(threeByte(s.Description))}
	if s.URL != "" {
		status.TargetURL = &s.URL
	}
	wire, _, err := g.client.Repositories.CreateStatus(ctx, g.owner, g.name, commit, status)
	if refused(err, http.StatusUnprocessableEntity, "maximum number of statuses") {
		return fmt.Errorf("GitHub takes 1000 statuses of one name on a commit, and %s has had them; the next commit starts afresh", s.Name)
	}
	_, err = one(wire, err, githubStatus)
	return err
}

// threeByte replaces the characters of four bytes, such as emoji, for which GitHub refuses a description.
func threeByte(text string) string {
	return strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return '?'
		}
		return r
	}, text)
}

func githubStatus(w *github.RepoStatus) (posted, bool) {
	p := posted{Status{Name: w.GetContext(), Outcome: outcome(w.GetState()), Description: w.GetDescription(), URL: w.GetTargetURL()}, w.GetID()}
	return p, p.sound()
}

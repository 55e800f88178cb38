package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"
)

const (
	gitlabScopes = "api, and the role Developer or, for a status on a protected branch, a role that may merge into it"
	// gitlabURLBytes is the longest link that a status may have.
	gitlabURLBytes = 255
)

type gitlabForge struct {
	project string
	client  *gitlab.Client
	self    identity
}

func newGitLab(web *url.URL, o Options) (Forge, error) {
	t := newTransport(web, o, gitlabScopes)
	client, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithBaseURL(web.JoinPath("api/v4").String()), gitlab.WithHTTPClient(&http.Client{Transport: t}),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)), // either would sleep
	)
	if err != nil {
		return nil, err
	}
	g := &gitlabForge{project: o.Repository, client: client}
	g.self.transport = t
	g.self.ask = g.currentUser
	return g, nil
}

func (*gitlabForge) Limits() Limits {
	return Limits{Comment: 1_000_000, Name: 255, Description: 255}
}

// gitlabList reads a whole list. It goes by X-Next-Page, as a page in the
// middle may be short. A full page is never taken for the last, as its headers
// may have come from the cache.
func gitlabList[Wire, Item any](ctx context.Context, fetch func(...gitlab.RequestOptionFunc) ([]*Wire, *gitlab.Response, error), read func(*Wire) (Item, bool)) ([]Item, error) {
	return collect(func(page int) ([]*Wire, bool, error) {
		paging := fmt.Sprintf("?page=%d&per_page=%d", page, pageSize)
		items, response, err := fetch(gitlab.WithContext(ctx), gitlab.WithKeysetPaginationParameters(paging))
		return items, err == nil && (response.NextPage != 0 || len(items) >= pageSize), err
	}, read)
}

func (g *gitlabForge) Open(ctx context.Context, branch string) ([]PullRequest, error) {
	pulls, err := gitlabList(ctx, func(page ...gitlab.RequestOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return g.client.MergeRequests.ListProjectMergeRequests(g.project, &gitlab.ListProjectMergeRequestsOptions{
			State: new("opened"), TargetBranch: &branch, OrderBy: new("created_at"), Sort: new("asc"),
		}, page...)
	}, gitlabPull)
	return openInto(branch, pulls), err
}

func (g *gitlabForge) PullRequest(ctx context.Context, number int64) (PullRequest, error) {
	wire, _, err := g.client.MergeRequests.GetMergeRequest(g.project, number, nil, gitlab.WithContext(ctx))
	return one(wire, err, func(w *gitlab.MergeRequest) (PullRequest, bool) { return gitlabPull(&w.BasicMergeRequest) })
}

func (g *gitlabForge) Merged(ctx context.Context, commit string) (PullRequest, error) {
	if err := checkCommit(commit); err != nil {
		return PullRequest{}, err
	}
	pulls, err := g.containing(ctx, commit)
	if err != nil {
		return PullRequest{}, err
	}
	return mergedAs(commit, pulls...)
}

func (g *gitlabForge) containing(ctx context.Context, commit string) ([]PullRequest, error) {
	return gitlabList(ctx, func(page ...gitlab.RequestOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return g.client.Commits.ListMergeRequestsByCommit(g.project, commit, page...)
	}, gitlabPull)
}

func gitlabPull(w *gitlab.BasicMergeRequest) (PullRequest, bool) {
	p := PullRequest{
		Number: w.IID, Base: w.TargetBranch, Head: w.SHA, Ref: fmt.Sprintf("refs/merge-requests/%d/head", w.IID),
		Fork:   w.SourceProjectID == 0 || w.SourceProjectID != w.TargetProjectID,
		Labels: append([]string(nil), w.Labels...),
	}
	switch w.State {
	case "opened", "locked": // locked is the moment of merging, which may yet fail
		p.State = StateOpen
	case "closed":
		p.State = StateClosed
	case "merged":
		// A fast-forward makes no merge commit: it leaves the squashed commit, or the head.
		p.State = StateMerged
		p.Merge = cmp.Or(w.MergeCommitSHA, w.SquashCommitSHA, w.SHA)
	}
	return p, p.sound()
}

func (g *gitlabForge) Vouched(ctx context.Context, number int64, label string) (bool, error) {
	history, err := gitlabList(ctx, func(page ...gitlab.RequestOptionFunc) ([]*gitlab.LabelEvent, *gitlab.Response, error) {
		return g.client.ResourceLabelEvents.ListMergeRequestsLabelEvents(g.project, number, nil, page...)
	}, func(w *gitlab.LabelEvent) (event, bool) {
		return event{id: w.ID, label: w.Label.Name, added: w.Action == "add", by: account{w.User.ID, w.User.Username}}, w.ID > 0
	})
	by, ok := labeller(label, history)
	if err != nil || !ok {
		return false, err
	}
	wire, _, err := g.client.ProjectMembers.GetInheritedProjectMember(g.project, by.id, gitlab.WithContext(ctx))
	if errors.Is(err, ErrNotFound) {
		return false, nil // not a member
	}
	return one(wire, err, func(w *gitlab.ProjectMember) (bool, bool) {
		return w.AccessLevel >= gitlab.DeveloperPermissions && w.State == "active", w.ID == by.id
	})
}

func (g *gitlabForge) currentUser(ctx context.Context) (int64, error) {
	wire, _, err := g.client.Users.CurrentUser(gitlab.WithContext(ctx))
	return one(wire, err, func(w *gitlab.User) (int64, bool) { return w.ID, w.ID > 0 })
}

func (g *gitlabForge) Comment(ctx context.Context, number int64, marker string) (Comment, error) {
	comments, err := gitlabList(ctx, func(page ...gitlab.RequestOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		return g.client.Notes.ListMergeRequestNotes(g.project, number, &gitlab.ListMergeRequestNotesOptions{
			OrderBy: new("created_at"), Sort: new("asc"),
		}, page...)
	}, gitlabComment)
	if err != nil {
		return Comment{}, inconclusive(err)
	}
	return g.self.first(ctx, marker, comments)
}

func (g *gitlabForge) PutComment(ctx context.Context, number int64, c Comment) (int64, error) {
	err := g.Limits().checkComment(c)
	if err != nil {
		return 0, err
	}
	var wire *gitlab.Note
	if c.ID == 0 {
		wire, _, err = g.client.Notes.CreateMergeRequestNote(g.project, number, &gitlab.CreateMergeRequestNoteOptions{Body: &c.Body}, gitlab.WithContext(ctx))
	} else {
		wire, _, err = g.client.Notes.UpdateMergeRequestNote(g.project, number, c.ID, &gitlab.UpdateMergeRequestNoteOptions{Body: &c.Body}, gitlab.WithContext(ctx))
	}
	put, err := one(wire, err, gitlabComment)
	return put.comment.ID, err
}

func gitlabComment(w *gitlab.Note) (signed, bool) {
	c := signed{comment: Comment{ID: w.ID, Body: w.Body}}
	// GitLab writes a system note, in the name of the account whose action it records.
	if !w.System {
		c.author = w.Author.ID
	}
	return c, w.ID > 0
}

func (g *gitlabForge) Statuses(ctx context.Context, commit string) ([]Status, error) {
	if err := checkCommit(commit); err != nil {
		return nil, err
	}
	history, err := gitlabList(ctx, func(page ...gitlab.RequestOptionFunc) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return g.client.Commits.GetCommitStatuses(g.project, commit, nil, page...)
	}, gitlabStatus)
	return latest(history), err
}

func (g *gitlabForge) SetStatus(ctx context.Context, commit string, s Status) error {
	if err := g.Limits().checkStatus(commit, s); err != nil {
		return err
	}
	err := g.postStatus(ctx, commit, nil, s)
	if !refused(err, http.StatusNotFound, "References") {
		return err
	}
	// A status needs a reference, and a fork's commit is on no branch here. The
	// fork's name for its branch will not do: it could be that of one of ours.
	pulls, err := g.containing(ctx, commit)
	if err != nil {
		return err
	}
	if len(pulls) == 0 {
		return fmt.Errorf("a branch or merge request with commit %s: %w", commit, ErrNotFound)
	}
	first := slices.MinFunc(pulls, func(a, b PullRequest) int { return cmp.Compare(a.Number, b.Number) })
	return g.postStatus(ctx, commit, &first.Ref, s)
}

func (g *gitlabForge) postStatus(ctx context.Context, commit string, ref *string, s Status) error {
	options := &gitlab.SetCommitStatusOptions{State: gitlab.BuildStateValue(s.Outcome), Ref: ref, Name: &s.Name, Description: &s.Description}
	if s.Outcome == Failure {
		options.State = gitlab.Failed
	}
	if s.URL != "" && len(s.URL) <= gitlabURLBytes {
		options.TargetURL = &s.URL
	}
	wire, _, err := g.client.Commits.SetCommitStatus(g.project, commit, options, gitlab.WithContext(ctx))
	if s.Outcome == Pending && refused(err, http.StatusBadRequest, "Cannot transition status") {
		// It is pending already. Only ending it would make room for the new
		// words, and that would fail or pass the commit's pipeline.
		return nil
	}
	_, err = one(wire, err, gitlabStatus)
	return err
}

func gitlabStatus(w *gitlab.CommitStatus) (posted, bool) {
	p := posted{Status{Name: w.Name, Outcome: outcome(w.Status), Description: w.Description, URL: w.TargetURL}, w.ID}
	return p, p.sound()
}

package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"
)

const giteaScopes = "write:repository, write:issue and read:user, on an account that may write to the repository"

// giteaForge is Gitea, or Forgejo, whose API is the same in all that is used here.
type giteaForge struct {
	web         *url.URL
	owner, name string
	http        *http.Client
	self        identity
}

func newGitea(web *url.URL, o Options) (Forge, error) {
	t := newTransport(web, o, giteaScopes)
	g := &giteaForge{web: web, http: &http.Client{Transport: t}}
	g.owner, g.name, _ = strings.Cut(o.Repository, "/")
	g.self.transport = t
	g.self.ask = g.currentUser
	return g, nil
}

// Limits are not the server's, which sets none of its own. They fit the
// columns of every database that it runs on.
func (*giteaForge) Limits() Limits {
	return Limits{Comment: 65535, Name: 255, Description: 255}
}

// client makes a client for one call, as the SDK binds a context to a client.
func (g *giteaForge) client(ctx context.Context) *gitea.Client {
	// Only the check of the server's version can fail, and the empty version turns it off.
	client, _ := gitea.NewClient(g.web.String(), gitea.SetGiteaVersion(""), gitea.SetHTTPClient(g.http), gitea.SetContext(ctx))
	return client
}

// get reads a path of the repository that the SDK cannot.
func (g *giteaForge) get(ctx context.Context, path string, query url.Values, result any) (http.Header, error) {
	address := g.web.JoinPath("api/v1/repos", g.owner, g.name, path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := g.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response.Header, json.NewDecoder(response.Body).Decode(result)
}

// giteaTally finds the end of a list. The server cuts pages to a size of its
// own, so a short page proves nothing: only the total or an empty page does.
type giteaTally struct{ seen int }

func (t *giteaTally) more(items int, header http.Header) bool {
	t.seen += items
	total, err := strconv.Atoi(header.Get("X-Total-Count"))
	return items > 0 && (err != nil || t.seen < total)
}

func giteaPage(page int) url.Values {
	return url.Values{"page": {strconv.Itoa(page)}, "limit": {strconv.Itoa(pageSize)}}
}

func (g *giteaForge) Open(ctx context.Context, branch string) ([]PullRequest, error) {
	var tally giteaTally
	pulls, err := collect(func(page int) ([]*gitea.PullRequest, bool, error) {
		items, response, err := g.client(ctx).ListRepoPullRequests(g.owner, g.name, gitea.ListPullRequestsOptions{
			ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}, State: gitea.StateOpen, Sort: "oldest",
		})
		return items, err == nil && tally.more(len(items), response.Header), err
	}, giteaPull)
	return openInto(branch, pulls), err
}

func (g *giteaForge) PullRequest(ctx context.Context, number int64) (PullRequest, error) {
	wire, _, err := g.client(ctx).GetPullRequest(g.owner, g.name, number)
	return one(wire, err, giteaPull)
}

func (g *giteaForge) Merged(ctx context.Context, commit string) (PullRequest, error) {
	if err := checkCommit(commit); err != nil {
		return PullRequest{}, err
	}
	wire, _, err := g.client(ctx).GetCommitPullRequest(g.owner, g.name, commit)
	pull, err := one(wire, err, giteaPull)
	if err != nil {
		return PullRequest{}, err
	}
	return mergedAs(commit, pull)
}

func giteaPull(w *gitea.PullRequest) (PullRequest, bool) {
	if w.Base == nil || w.Head == nil {
		return PullRequest{}, false
	}
	p := PullRequest{Number: w.Index, Base: w.Base.Ref, Head: w.Head.Sha, Ref: fmt.Sprintf("refs/pull/%d/head", w.Index)}
	// Whoever can read can push an AGit pull request. Its head lies in the
	// repository itself, but on no branch.
	branchless := w.Head.Name == "" || w.Head.Ref == p.Ref
	p.Fork = branchless || w.Head.RepoID <= 0 || w.Head.RepoID != w.Base.RepoID
	switch {
	case w.HasMerged:
		p.State = StateMerged
		if w.MergedCommitID != nil {
			p.Merge = *w.MergedCommitID
		}
	case w.State == gitea.StateOpen:
		p.State = StateOpen
	case w.State == gitea.StateClosed:
		p.State = StateClosed
	}
	for _, label := range w.Labels {
		if label != nil {
			p.Labels = append(p.Labels, label.Name)
		}
	}
	return p, p.sound()
}

func (g *giteaForge) currentUser(ctx context.Context) (int64, error) {
	wire, _, err := g.client(ctx).GetMyUserInfo()
	return one(wire, err, giteaUser)
}

func giteaUser(w *gitea.User) (int64, bool) { return w.ID, w.ID > 0 }

func (g *giteaForge) Comment(ctx context.Context, number int64, marker string) (Comment, error) {
	var tally giteaTally
	comments, err := collect(func(page int) ([]*gitea.Comment, bool, error) {
		items, response, err := g.client(ctx).ListIssueComments(g.owner, g.name, number, gitea.ListIssueCommentOptions{
			ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize},
		})
		// The server gives all comments for any page, so without a total there is no end to wait for.
		return items, err == nil && response.Header.Get("X-Total-Count") != "" && tally.more(len(items), response.Header), err
	}, giteaComment)
	if err != nil {
		return Comment{}, inconclusive(err)
	}
	return g.self.first(ctx, marker, comments)
}

func (g *giteaForge) PutComment(ctx context.Context, number int64, c Comment) (int64, error) {
	err := g.Limits().checkComment(c)
	if err != nil {
		return 0, err
	}
	var wire *gitea.Comment
	if c.ID == 0 {
		wire, _, err = g.client(ctx).CreateIssueComment(g.owner, g.name, number, gitea.CreateIssueCommentOption{Body: c.Body})
	} else {
		wire, _, err = g.client(ctx).EditIssueComment(g.owner, g.name, c.ID, gitea.EditIssueCommentOption{Body: c.Body})
	}
	put, err := one(wire, err, giteaComment)
	return put.comment.ID, err
}

func giteaComment(w *gitea.Comment) (signed, bool) {
	c := signed{comment: Comment{ID: w.ID, Body: w.Body}}
	// A migrated comment is somebody else's, under the account that migrated it.
	if w.Poster != nil && w.OriginalAuthor == "" {
		c.author = w.Poster.ID
	}
	return c, w.ID > 0
}

func (g *giteaForge) Statuses(ctx context.Context, commit string) ([]Status, error) {
	if err := checkCommit(commit); err != nil {
		return nil, err
	}
	var tally giteaTally
	history, err := collect(func(page int) (items []*gitea.Status, more bool, err error) {
		// The SDK cannot choose the order, and the default, by the second, has ties that pages may split.
		query := giteaPage(page)
		query.Set("sort", "highestindex")
		header, err := g.get(ctx, "commits/"+commit+"/statuses", query, &items)
		return items, tally.more(len(items), header), err
	}, giteaStatus)
	return latest(history), err
}

func (g *giteaForge) SetStatus(ctx context.Context, commit string, s Status) error {
	if err := g.Limits().checkStatus(commit, s); err != nil {
		return err
	}
	wire, _, err := g.client(ctx).CreateStatus(g.owner, g.name, commit, gitea.CreateStatusOption{
		State: gitea.StatusState(s.Outcome), Context: s.Name, Description: s.Description, TargetURL: s.URL,
	})
	_, err = one(wire, err, giteaStatus)
	return err
}

func giteaStatus(w *gitea.Status) (posted, bool) {
	p := posted{Status{Name: w.Context, Outcome: outcome(string(w.State)), Description: w.Description, URL: w.TargetURL}, w.ID}
	return p, p.sound()
}

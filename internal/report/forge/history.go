package forge

import (
	"cmp"
	"context"

	"code.gitea.io/sdk/gitea"
	"github.com/google/go-github/v93/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func asCommit(id string) (string, bool) { return id, commitID.MatchString(id) }

func (g *githubForge) Ancestor(ctx context.Context, p PullRequest, tip string) (string, error) {
	wire, _, err := g.client.Repositories.CompareCommits(ctx, g.owner, g.name, tip, p.Head, &github.ListOptions{PerPage: 1})
	return one(wire, err, func(w *github.CommitsComparison) (string, bool) { return asCommit(w.GetMergeBaseCommit().GetSHA()) })
}

func (g *githubForge) Tip(ctx context.Context, branch string) (string, error) {
	wire, _, err := g.client.Git.GetRef(ctx, g.owner, g.name, "heads/"+branch)
	return one(wire, err, func(w *github.Reference) (string, bool) { return asCommit(w.GetObject().GetSHA()) })
}

func (g *gitlabForge) Ancestor(ctx context.Context, p PullRequest, tip string) (string, error) {
	wire, _, err := g.client.Repositories.MergeBase(g.project, &gitlab.MergeBaseOptions{Ref: &[]string{tip, p.Head}}, gitlab.WithContext(ctx))
	return one(wire, err, func(w *gitlab.Commit) (string, bool) { return asCommit(w.ID) })
}

func (g *gitlabForge) Tip(ctx context.Context, branch string) (string, error) {
	wire, _, err := g.client.Branches.GetBranch(g.project, branch, gitlab.WithContext(ctx))
	return one(wire, err, func(w *gitlab.Branch) (string, bool) {
		if w.Commit == nil {
			return "", false
		}
		return asCommit(w.Commit.ID)
	})
}

// Ancestor is Gitea's own last finding, which may lag a push by a moment. An
// older ancestor merges to the same result, unless that is a conflict.
func (g *giteaForge) Ancestor(ctx context.Context, p PullRequest, _ string) (string, error) {
	wire, _, err := g.client(ctx).GetPullRequest(g.owner, g.name, p.Number)
	return one(wire, err, func(w *gitea.PullRequest) (string, bool) { return asCommit(w.MergeBase) })
}

func (g *giteaForge) Tip(ctx context.Context, branch string) (string, error) {
	// The branch endpoint answers from a table that is filled after the push.
	wire, _, err := g.client(ctx).GetRepoRefs(g.owner, g.name, "heads/"+branch)
	for _, ref := range wire {
		if ref != nil && ref.Ref == "refs/heads/"+branch && ref.Object != nil {
			return one(ref, err, func(w *gitea.Reference) (string, bool) { return asCommit(w.Object.SHA) })
		}
	}
	return "", cmp.Or(safe(err), ErrNotFound)
}

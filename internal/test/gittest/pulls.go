package gittest

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Grant gives user the permission read, write or admin on repo. Here and
// below, repo is owner/name.
func (g *Gitea) Grant(repo, user, permission string) {
	g.t.Helper()
	g.API(http.MethodPut, "/repos/"+repo+"/collaborators/"+user, map[string]any{"permission": permission}, nil)
}

// Fork forks repo, which this user must be able to read, and returns the fork's owner/name.
func (g *Gitea) Fork(repo string) string {
	g.t.Helper()
	var fork struct {
		FullName string `json:"full_name"`
	}
	g.API(http.MethodPost, "/repos/"+repo+"/forks", map[string]any{}, &fork)
	return fork.FullName
}

// PushBranch commits files on branch in the work tree of r, pushes it to repo
// and returns the commit. A new branch starts at the work tree's main, which
// is checked out again afterwards.
func (g *Gitea) PushBranch(r *Repo, repo, branch string, files map[string]string) string {
	g.t.Helper()
	if r.Git("branch", "--list", branch) == "" {
		r.Git("branch", branch, "main")
	}
	r.Git("switch", branch)
	WriteFiles(g.t, r.Work, files)
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", "Change "+branch)
	r.Git("switch", "main")
	r.Git("push", g.Remote(repo), branch)
	return r.Git("rev-parse", branch)
}

// OpenPull opens a pull request and returns its number. Head is a branch of
// repo, or owner:branch for a fork.
func (g *Gitea) OpenPull(repo, head, base string) int64 {
	g.t.Helper()
	var pull struct{ Number int64 }
	g.API(http.MethodPost, "/repos/"+repo+"/pulls", map[string]any{"title": "Change", "head": head, "base": base}, &pull)
	return pull.Number
}

// Label puts a label on a pull request, and first adds it to repo if need be.
// The user must be able to write.
func (g *Gitea) Label(repo string, number int64, label string) {
	g.t.Helper()
	g.API(http.MethodPost, fmt.Sprintf("/repos/%s/issues/%d/labels", repo, number), map[string]any{"labels": []int64{g.labelID(repo, label)}}, nil)
}

// Unlabel takes a label off a pull request.
func (g *Gitea) Unlabel(repo string, number int64, label string) {
	g.t.Helper()
	g.API(http.MethodDelete, fmt.Sprintf("/repos/%s/issues/%d/labels/%d", repo, number, g.labelID(repo, label)), nil, nil)
}

func (g *Gitea) labelID(repo, name string) int64 {
	g.t.Helper()
	type label struct {
		ID   int64
		Name string
	}
	labels := list[label](g, "/repos/"+repo+"/labels?")
	if i := slices.IndexFunc(labels, func(l label) bool { return l.Name == name }); i >= 0 {
		return labels[i].ID
	}
	var created label
	g.API(http.MethodPost, "/repos/"+repo+"/labels", map[string]any{"name": name, "color": "#888888"}, &created)
	return created.ID
}

// MergePull merges a pull request with a merge commit, and returns that. A
// work tree must pull before it next pushes to the base branch.
func (g *Gitea) MergePull(repo string, number int64) string {
	g.t.Helper()
	path := fmt.Sprintf("/repos/%s/pulls/%d", repo, number)
	testenv.Eventually(g.t, "Gitea has checked the pull request for conflicts", func() bool {
		err := g.try(http.MethodPost, path+"/merge", map[string]any{"Do": "merge"}, nil)
		if err != nil && strings.Contains(err.Error(), "try again later") {
			return false
		}
		testenv.Check(g.t, err)
		return true
	})
	var pull struct {
		Merge string `json:"merge_commit_sha"`
	}
	g.API(http.MethodGet, path, nil, &pull)
	return pull.Merge
}

// ClosePull closes a pull request without merging it.
func (g *Gitea) ClosePull(repo string, number int64) {
	g.t.Helper()
	g.API(http.MethodPatch, fmt.Sprintf("/repos/%s/pulls/%d", repo, number), map[string]any{"state": "closed"}, nil)
}

// Comment is a comment on a pull request.
type Comment struct {
	ID   int64
	Body string
	User struct{ Login string }
}

// Comment adds a comment to a pull request, and returns its ID.
func (g *Gitea) Comment(repo string, number int64, body string) int64 {
	g.t.Helper()
	var comment Comment
	g.API(http.MethodPost, fmt.Sprintf("/repos/%s/issues/%d/comments", repo, number), map[string]any{"body": body}, &comment)
	return comment.ID
}

// Comments lists the comments on a pull request, oldest first.
func (g *Gitea) Comments(repo string, number int64) (comments []Comment) {
	g.t.Helper()
	g.API(http.MethodGet, fmt.Sprintf("/repos/%s/issues/%d/comments", repo, number), nil, &comments)
	return comments
}

// Status is a status on a commit.
type Status struct {
	Name        string `json:"context"`
	State       string `json:"status"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
}

// Statuses lists every status that was ever put on commit, oldest first.
func (g *Gitea) Statuses(repo, commit string) []Status {
	g.t.Helper()
	return list[Status](g, "/repos/"+repo+"/commits/"+commit+"/statuses?sort=highestindex&")
}

// list reads every page of path, which ends where a parameter may follow.
func list[Item any](g *Gitea, path string) (all []Item) {
	g.t.Helper()
	for page := 1; ; page++ {
		var items []Item
		g.API(http.MethodGet, fmt.Sprintf("%spage=%d", path, page), nil, &items)
		if len(items) == 0 {
			return all
		}
		all = append(all, items...)
	}
}

// Markdown returns the HTML that Gitea makes of a comment in repo.
func (g *Gitea) Markdown(repo, text string) string {
	g.t.Helper()
	var html bytes.Buffer
	g.API(http.MethodPost, "/markdown", map[string]any{"Text": text, "Mode": "comment", "Context": "/" + repo}, &html)
	return html.String()
}

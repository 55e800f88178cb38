package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"code.gitea.io/sdk/gitea"
)

func (g *giteaForge) Vouched(ctx context.Context, number int64, label string) (bool, error) {
	history, err := g.timeline(ctx, number)
	by, ok := labeller(label, history)
	if err != nil || !ok {
		return false, err
	}
	wire, _, err := g.client(ctx).CollaboratorPermission(g.owner, g.name, by.name)
	if refused(err, http.StatusForbidden, "admins") {
		return false, errors.New("the forge tells only a repository's administrators who may push; make the token's account one")
	}
	mode, err := one(wire, err, func(w *gitea.CollaboratorPermissionResult) (gitea.AccessMode, bool) {
		return w.Permission, w.Permission != ""
	})
	if err != nil || giteaWrites(mode) {
		return err == nil, err
	}
	return g.inPushingTeam(ctx, by)
}

func giteaWrites(mode gitea.AccessMode) bool {
	return mode == gitea.AccessModeWrite || mode == gitea.AccessModeAdmin || mode == gitea.AccessModeOwner
}

// inPushingTeam looks where an account's permission does not: that leaves out
// what a team may do with each part of a repository, such as its code.
func (g *giteaForge) inPushingTeam(ctx context.Context, who account) (bool, error) {
	teams, err := collect(func(int) ([]*gitea.Team, bool, error) {
		items, _, err := g.client(ctx).GetRepoTeams(g.owner, g.name)
		return items, false, err
	}, func(w *gitea.Team) (*gitea.Team, bool) { return w, w.ID > 0 })
	if refused(err, http.StatusMethodNotAllowed, "organization") {
		return false, nil // a user's repository has no teams
	}
	for _, team := range teams {
		// The permission does show the members of a team of owners or administrators.
		if team.Permission == gitea.AccessModeOwner || team.Permission == gitea.AccessModeAdmin || !giteaWrites(gitea.AccessMode(team.UnitsMap["repo.code"])) {
			continue
		}
		members, failure := g.members(ctx, team.ID)
		switch {
		case slices.Contains(members, who.id):
			return true, nil
		case refused(failure, http.StatusForbidden, "") || errors.Is(failure, ErrNotFound):
			err = fmt.Errorf("the forge does not show whether %s is in a team that may push; give the token the scope read:organization, and put its account in each such team", who.name)
		case failure != nil:
			return false, failure
		}
	}
	return false, err
}

func (g *giteaForge) members(ctx context.Context, team int64) ([]int64, error) {
	var tally giteaTally
	return collect(func(page int) ([]*gitea.User, bool, error) {
		items, response, err := g.client(ctx).ListTeamMembers(team, gitea.ListTeamMembersOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}})
		return items, err == nil && tally.more(len(items), response.Header), err
	}, giteaUser)
}

// giteaEvent stands in for the SDK's type, which takes the label for a list
// and so fails on every timeline that has one.
type giteaEvent struct {
	ID    int64       `json:"id"`
	Type  string      `json:"type"`
	Body  string      `json:"body"`
	User  gitea.User  `json:"user"`
	Label gitea.Label `json:"label"`
}

// timeline reads a pull request's history. The server drops review comments
// from a page after cutting it, so a page in the middle can look like the end.
// Page 0 avoids that where it means the whole list; elsewhere it is page 1.
func (g *giteaForge) timeline(ctx context.Context, number int64) ([]event, error) {
	return collect(func(page int) (items []*giteaEvent, more bool, err error) {
		if page == 1 {
			page = 0
		}
		_, err = g.get(ctx, fmt.Sprintf("issues/%d/timeline", number), giteaPage(page), &items)
		if items == nil {
			items = []*giteaEvent{} // this list alone is null when it is empty
		}
		return items, len(items) > 0, err
	}, func(w *giteaEvent) (event, bool) {
		e := event{id: w.ID, by: account{w.User.ID, w.User.UserName}}
		if w.Type == "label" {
			e.label = w.Label.Name
			e.added = w.Body == "1"
		}
		return e, w.ID > 0
	})
}

package forgetest

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"sync"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
)

// Token is what a Server takes as Bot's.
const Token = "a-forge-token"

// Server stands in for GitHub or GitLab, with one repository. It holds no git
// objects: a commit that no pull request has is taken to be on a branch.
type Server struct {
	t          testing.TB
	front      *Front
	kind, name string

	mu       sync.Mutex
	git      *gittest.Repo
	pageSize int
	spent    int
	lastID   int64
	pulls    []*pull
	comments []comment
	statuses []status
}

var _ Repository = (*Server)(nil)

var accountIDs = map[Account]int64{Team: 11, Reader: 12, Bot: 13}

// The ids of the repository and of Reader's fork.
const (
	repositoryID = 100
	forkID       = 200
)

type pull struct {
	number      int64
	state       forge.State
	base, merge string
	commits     []string
	// source is the id of the repository that has the head, or zero if that was deleted.
	source int64
	labels []string
	events []labelEvent
}

func (p *pull) head() string { return p.commits[len(p.commits)-1] }

type labelEvent struct {
	id    int64
	by    Account
	label string
	added bool
}

type comment struct {
	Comment
	pull int64
}

type status struct {
	forge.Status
	id     int64
	commit string
}

// Options lead to the repository as Bot.
func (s *Server) Options() forge.Options {
	return forge.Options{Type: s.kind, URL: s.front.URL, Repository: s.name, Token: func(context.Context) (string, error) { return Token, nil }}
}

// Front is the server's address.
func (s *Server) Front() *Front { return s.front }

// SetPageSize caps the pages of every list. It starts at 2.
func (s *Server) SetPageSize(size int) {
	defer s.lock()()
	s.pageSize = size
}

// Spent counts the requests that were not answered with 304, as GitHub's rate limit does.
func (s *Server) Spent() int {
	defer s.lock()()
	return s.spent
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) pull(number int64) *pull {
	s.t.Helper()
	if number < 1 || number > int64(len(s.pulls)) {
		s.t.Fatalf("there is no pull request %d", number)
	}
	return s.pulls[number-1]
}

func newCommit() string {
	var id [20]byte
	_, _ = rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// Open is OpenAt with a made-up commit.
func (s *Server) Open(by Account, base string) (number int64, head string) {
	head = newCommit()
	return s.OpenAt(by, base, head), head
}

// OpenAt opens a pull request into any base, from a fork if by is Reader. Numbers count from 1.
func (s *Server) OpenAt(by Account, base, head string) (number int64) {
	defer s.lock()()
	p := &pull{number: int64(len(s.pulls) + 1), state: forge.StateOpen, base: base, commits: []string{head}, source: repositoryID}
	if by == Reader {
		p.source = forkID
	}
	s.pulls = append(s.pulls, p)
	return p.number
}

// Push is PushAt with a made-up commit.
func (s *Server) Push(number int64) (head string) {
	head = newCommit()
	s.PushAt(number, head)
	return head
}

// PushAt moves a pull request to head.
func (s *Server) PushAt(number int64, head string) {
	defer s.lock()()
	p := s.pull(number)
	p.commits = append(p.commits, head)
}

// Merge is MergeAt with a made-up commit.
func (s *Server) Merge(number int64) (commit string) {
	commit = newCommit()
	s.MergeAt(number, commit)
	return commit
}

// MergeAt merges a pull request as commit. If that is its head, it is a fast-forward.
func (s *Server) MergeAt(number int64, commit string) {
	defer s.lock()()
	p := s.pull(number)
	p.state = forge.StateMerged
	p.merge = commit
}

// Close closes a pull request without merging it.
func (s *Server) Close(number int64) {
	defer s.lock()()
	s.pull(number).state = forge.StateClosed
}

// DeleteFork deletes the fork behind Reader's pull requests.
func (s *Server) DeleteFork() {
	defer s.lock()()
	for _, p := range s.pulls {
		if p.source == forkID {
			p.source = 0
		}
	}
}

// Label puts a label on a pull request, unless it is there.
func (s *Server) Label(by Account, number int64, label string) {
	defer s.lock()()
	if p := s.pull(number); !slices.Contains(p.labels, label) {
		p.labels = append(p.labels, label)
		p.events = append(p.events, labelEvent{s.nextID(), by, label, true})
	}
}

// Unlabel takes a label off, as Team.
func (s *Server) Unlabel(number int64, label string) {
	defer s.lock()()
	p := s.pull(number)
	if i := slices.Index(p.labels, label); i >= 0 {
		p.labels = slices.Delete(p.labels, i, i+1)
		p.events = append(p.events, labelEvent{s.nextID(), Team, label, false})
	}
}

// Comment adds a comment to a pull request.
func (s *Server) Comment(by Account, number int64, body string) (id int64) {
	defer s.lock()()
	return s.addComment(by, s.pull(number), body).ID
}

func (s *Server) addComment(by Account, p *pull, body string) Comment {
	c := Comment{ID: s.nextID(), By: by, Body: body}
	s.comments = append(s.comments, comment{c, p.number})
	return c
}

// DeleteComment deletes a comment.
func (s *Server) DeleteComment(id int64) {
	defer s.lock()()
	s.comments = slices.DeleteFunc(s.comments, func(c comment) bool { return c.ID == id })
}

// Comments lists a pull request's comments, oldest first.
func (s *Server) Comments(number int64) []Comment {
	defer s.lock()()
	return s.commentsOn(s.pull(number))
}

func (s *Server) commentsOn(p *pull) (comments []Comment) {
	for _, c := range s.comments {
		if c.pull == p.number {
			comments = append(comments, c.Comment)
		}
	}
	return comments
}

// Statuses lists every status that commit was given, oldest first.
func (s *Server) Statuses(commit string) []forge.Status {
	defer s.lock()()
	return s.statusesOn(commit)
}

func (s *Server) statusesOn(commit string) (statuses []forge.Status) {
	for _, st := range s.statuses {
		if st.commit == commit {
			statuses = append(statuses, st.Status)
		}
	}
	return statuses
}

func (s *Server) addStatus(commit string, st forge.Status) status {
	s.statuses = append(s.statuses, status{st, s.nextID(), commit})
	return s.statuses[len(s.statuses)-1]
}

func (s *Server) latestStatuses(commit string) (latest []status) {
	for _, st := range s.statuses {
		if st.commit == commit {
			latest = append(slices.DeleteFunc(latest, func(old status) bool { return old.Name == st.Name }), st)
		}
	}
	return latest
}

func (s *Server) pullsWhere(keep func(*pull) bool) []*pull {
	return slices.DeleteFunc(slices.Clone(s.pulls), func(p *pull) bool { return !keep(p) })
}

func (s *Server) pullsWith(commit string) []*pull {
	return s.pullsWhere(func(p *pull) bool { return p.merge == commit || slices.Contains(p.commits, commit) })
}

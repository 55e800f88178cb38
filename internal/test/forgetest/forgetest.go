// Package forgetest gives tests a repository on each forge, on loopback: a
// real Gitea, and servers that follow the API references of GitHub and GitLab.
package forgetest

import "github.com/trimtab-dev/trimtab/internal/report/forge"

// Account is somebody on the forge.
type Account string

// The accounts that every Repository has.
const (
	// Team may push and merge.
	Team Account = "team"
	// Reader may fork, comment and label, but not push.
	Reader Account = "reader"
	// Bot is the account behind the token in Options.
	Bot Account = "trimtab"
)

// Repository is what people do on a forge while the code under test uses its
// API. None of it counts as a request, or meets a fault.
type Repository interface {
	// Options lead to the repository through its Front.
	Options() forge.Options
	Front() *Front

	// Open opens a pull request into base, which is main or release. Team's
	// comes from a branch and Reader's from a fork.
	Open(by Account, base string) (number int64, head string)
	Push(number int64) (head string)
	Merge(number int64) (commit string)
	Close(number int64)
	// DeleteFork deletes the fork behind Reader's pull requests.
	DeleteFork()

	Label(by Account, number int64, label string)
	Unlabel(number int64, label string)

	Comment(by Account, number int64, body string) (id int64)
	DeleteComment(id int64)
	// Comments lists a pull request's comments, oldest first.
	Comments(number int64) []Comment
	// Statuses lists every status that commit was given, oldest first.
	Statuses(commit string) []forge.Status
}

// Comment is a comment on a pull request.
type Comment struct {
	ID   int64
	By   Account
	Body string
}

package forge_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const (
	team   = forgetest.Team
	reader = forgetest.Reader
	bot    = forgetest.Bot
	marker = "<!-- trimtab -->"
)

// fixture is a repository with four open pull requests. The behaviours share
// it, as Gitea takes a second to open one.
type fixture struct {
	forgetest.Repository
	// The first three are into main, and so fill more than a page.
	branch, fork, third, release opened
}

type opened struct {
	number int64
	head   string
}

func newFixture(r forgetest.Repository) fixture {
	open := func(by forgetest.Account, base string) (o opened) {
		o.number, o.head = r.Open(by, base)
		return o
	}
	return fixture{r, open(team, "main"), open(reader, "main"), open(team, "main"), open(team, "release")}
}

// behaviours may run alone or in this order. Only the last ones end pull requests.
var behaviours = []struct {
	name string
	test func(*testing.T, fixture, forge.Forge)
}{
	{"lists the open pull requests into a branch", listsOpenPullRequests},
	{"takes a label for vouched only from who may push", vouches},
	{"finds its own comment and nobody else's", findsItsOwnComment},
	{"edits a comment in place until it is deleted", editsAComment},
	{"gives the latest status of each name", givesLatestStatuses},
	{"puts a status on a fork's commit", putsAStatusOnAFork},
	{"takes all that its limits allow and sends no more", keepsToItsLimits},
	{"fails on a reply that is not the forge's", failsOnAStrangeReply},
	{"fails rather than shorten a list", failsOnALaterPage},
	{"sends nothing while it is rate limited", staysQuietWhenLimited},
	{"says what to do about a refusal", explainsRefusals},
	{"asks for the token every time", followsTheToken},
	{"keeps the token from other hosts", keepsTheTokenHome},
	{"stops when its context ends", stopsWithItsContext},
	{"follows a pull request to its merge", followsAMerge},
	{"reads a closed pull request whose fork is gone", readsADeletedFork},
}

func conform(t *testing.T, fx fixture, in func(*testing.T) forgetest.Repository) {
	for _, b := range behaviours {
		t.Run(b.name, func(t *testing.T) {
			fx.Repository = in(t)
			defer fx.Front().Inject(nil)
			b.test(t, fx, connect(t, fx.Options()))
		})
	}
}

func TestGitHubConforms(t *testing.T) { serverConforms(t, forgetest.StartGitHub(t)) }
func TestGitLabConforms(t *testing.T) { serverConforms(t, forgetest.StartGitLab(t)) }

func serverConforms(t *testing.T, s *forgetest.Server) {
	conform(t, newFixture(s), func(*testing.T) forgetest.Repository { return s })
}

func connect(t *testing.T, o forge.Options) forge.Forge {
	t.Helper()
	f, err := forge.New(o)
	testenv.Check(t, err)
	return f
}

func withToken(o forge.Options, token string) forge.Options {
	o.Token = func(context.Context) (string, error) { return token, nil }
	return o
}

// result lets a call with two results be checked in one expression.
type result[T any] struct {
	value T
	err   error
}

func call[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) ok(t *testing.T) T {
	t.Helper()
	testenv.Check(t, r.err)
	return r.value
}

func (r result[T]) is(t *testing.T, want T) {
	t.Helper()
	equal(t, r.ok(t), want)
}

func (r result[T]) isNotFound(t *testing.T) {
	t.Helper()
	if !errors.Is(r.err, forge.ErrNotFound) {
		t.Errorf("got %+v and the error %v; want ErrNotFound", r.value, r.err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func (fx fixture) expect(o opened, base string) forge.PullRequest {
	ref := "refs/pull/%d/head"
	if fx.Options().Type == "gitlab" {
		ref = "refs/merge-requests/%d/head"
	}
	return forge.PullRequest{Number: o.number, State: forge.StateOpen, Base: base, Head: o.head, Ref: fmt.Sprintf(ref, o.number), Fork: o == fx.fork}
}

func listsOpenPullRequests(t *testing.T, fx fixture, f forge.Forge) {
	fx.Label(team, fx.third.number, "needs review")
	defer fx.Unlabel(fx.third.number, "needs review")
	want := []forge.PullRequest{fx.expect(fx.branch, "main"), fx.expect(fx.fork, "main"), fx.expect(fx.third, "main")}
	want[2].Labels = []string{"needs review"}

	call(f.Open(t.Context(), "main")).is(t, want)
	call(f.Open(t.Context(), "release")).is(t, []forge.PullRequest{fx.expect(fx.release, "release")})
	equal(t, len(call(f.Open(t.Context(), "other")).ok(t)), 0)
	for _, p := range want {
		call(f.PullRequest(t.Context(), p.Number)).is(t, p)
	}
	call(f.PullRequest(t.Context(), 999)).isNotFound(t)
}

func vouches(t *testing.T, fx fixture, f forge.Forge) {
	number := fx.fork.number
	vouched := func(want bool) {
		t.Helper()
		call(f.Vouched(t.Context(), number, "preview")).is(t, want)
	}
	vouched(false)
	fx.Label(team, number, "preview")
	vouched(true)
	fx.Unlabel(number, "preview")
	vouched(false)
	fx.Label(reader, number, "preview")
	fx.Label(team, number, "other")
	vouched(false)
	fx.Unlabel(number, "preview")
	fx.Label(team, number, "preview")
	fx.Unlabel(number, "other")
	fx.Label(reader, number, "other")
	vouched(true)
}

func findsItsOwnComment(t *testing.T, fx fixture, f forge.Forge) {
	number := fx.fork.number
	fx.Comment(reader, number, marker+" forged")
	fx.Comment(team, number, marker+" copied")
	fx.Comment(bot, number, "It quotes "+marker)
	call(f.Comment(t.Context(), number, marker)).isNotFound(t)

	own := forge.Comment{Body: marker + "\nA diff: `é` <b>&</b>"}
	own.ID = call(f.PutComment(t.Context(), number, own)).ok(t)
	fx.Comment(bot, number, marker+" later")
	call(connect(t, fx.Options()).Comment(t.Context(), number, marker)).is(t, own)
	call(f.Comment(t.Context(), fx.release.number, marker)).isNotFound(t)
}

func editsAComment(t *testing.T, fx fixture, f forge.Forge) {
	number := fx.branch.number
	id := call(f.PutComment(t.Context(), number, forge.Comment{Body: "one"})).ok(t)
	call(f.PutComment(t.Context(), number, forge.Comment{ID: id, Body: "two"})).is(t, id)
	equal(t, fx.Comments(number), []forgetest.Comment{{ID: id, By: bot, Body: "two"}})

	fx.DeleteComment(id)
	call(f.PutComment(t.Context(), number, forge.Comment{ID: id, Body: "three"})).isNotFound(t)
	equal(t, fx.Comments(number), nil)
}

func givesLatestStatuses(t *testing.T, fx fixture, f forge.Forge) {
	commit := fx.branch.head
	call(f.Statuses(t.Context(), commit)).is(t, nil)
	history := []forge.Status{
		{Name: "trimtab/c", Outcome: forge.Pending, Description: "Syncing"},
		{Name: "trimtab/a", Outcome: forge.Failure, Description: "Failed"},
		{Name: "trimtab/b", Outcome: forge.Success, Description: "Synced"},
		{Name: "trimtab/a", Outcome: forge.Success, Description: "Synced", URL: "https://git.example/status?app=a"},
		{Name: "trimtab/b", Outcome: forge.Pending},
		{Name: "trimtab/c", Outcome: forge.Failure, Description: "Failed"},
	}
	for _, s := range history {
		testenv.Check(t, f.SetStatus(t.Context(), commit, s))
	}
	equal(t, fx.Statuses(commit), history)
	call(f.Statuses(t.Context(), commit)).is(t, history[3:])

	testenv.Check(t, f.SetStatus(t.Context(), commit, history[4]))
	call(f.Statuses(t.Context(), commit)).is(t, history[3:])
}

func putsAStatusOnAFork(t *testing.T, fx fixture, f forge.Forge) {
	for _, outcome := range []forge.Outcome{forge.Pending, forge.Success} {
		s := forge.Status{Name: "trimtab/diff", Outcome: outcome}
		testenv.Check(t, f.SetStatus(t.Context(), fx.fork.head, s))
		call(f.Statuses(t.Context(), fx.fork.head)).is(t, []forge.Status{s})
	}
}

func keepsToItsLimits(t *testing.T, fx fixture, f forge.Forge) {
	ctx, limits, on := t.Context(), f.Limits(), fx.third
	body := strings.Repeat("x", limits.Comment)
	s := forge.Status{Name: strings.Repeat("n", limits.Name), Outcome: forge.Success, Description: strings.Repeat("d", limits.Description)}
	id := call(f.PutComment(ctx, on.number, forge.Comment{Body: body})).ok(t)
	defer fx.DeleteComment(id)
	equal(t, len(call(f.Comment(ctx, on.number, "x")).ok(t).Body), limits.Comment)
	testenv.Check(t, f.SetStatus(ctx, on.head, s))
	call(f.Statuses(ctx, on.head)).is(t, []forge.Status{s})

	before := fx.Front().Requests()
	testenv.Fails(t, call(f.PutComment(ctx, on.number, forge.Comment{Body: body + "x"})).err, "the forge takes")
	testenv.Fails(t, call(f.PutComment(ctx, on.number, forge.Comment{Body: "\n"})).err, "empty")
	testenv.Fails(t, f.SetStatus(ctx, on.head, forge.Status{Name: s.Name + "n", Outcome: forge.Success}), "name has")
	testenv.Fails(t, f.SetStatus(ctx, on.head, forge.Status{Name: "n", Outcome: forge.Success, Description: s.Description + "d"}), "description has")
	testenv.Fails(t, f.SetStatus(ctx, on.head, forge.Status{Outcome: forge.Success}), "no name")
	testenv.Fails(t, f.SetStatus(ctx, on.head, forge.Status{Name: "n"}), "unknown outcome")
	testenv.Fails(t, f.SetStatus(ctx, "main", s), "full id")
	testenv.Fails(t, call(f.Statuses(ctx, "../x")).err, "full id")
	testenv.Fails(t, call(f.Merged(ctx, "")).err, "full id")
	equal(t, fx.Front().Requests(), before)
}

func followsAMerge(t *testing.T, fx fixture, f forge.Forge) {
	want := fx.expect(fx.third, "main")
	call(f.PullRequest(t.Context(), want.Number)).is(t, want)
	want.Head = fx.Push(want.Number)
	call(f.PullRequest(t.Context(), want.Number)).is(t, want)
	call(f.Merged(t.Context(), want.Head)).isNotFound(t)
	tip := call(f.Tip(t.Context(), "main")).ok(t)
	call(f.Ancestor(t.Context(), want, tip)).is(t, tip)

	want.State, want.Merge = forge.StateMerged, fx.Merge(want.Number)
	call(f.Tip(t.Context(), "main")).is(t, want.Merge)
	call(f.Ancestor(t.Context(), fx.expect(fx.branch, "main"), want.Merge)).is(t, tip)
	call(f.PullRequest(t.Context(), want.Number)).is(t, want)
	call(f.Merged(t.Context(), want.Merge)).is(t, want)
	call(f.Merged(t.Context(), want.Head)).isNotFound(t)
	call(f.Merged(t.Context(), strings.Repeat("a", 40))).isNotFound(t)
	equal(t, isListed(t, f, want.Number), false)
}

func readsADeletedFork(t *testing.T, fx fixture, f forge.Forge) {
	equal(t, isListed(t, f, fx.fork.number), true)
	fx.Close(fx.fork.number)
	fx.DeleteFork()
	got, want := call(f.PullRequest(t.Context(), fx.fork.number)).ok(t), fx.expect(fx.fork, "main")
	want.State, want.Labels = forge.StateClosed, got.Labels
	equal(t, got, want)
	equal(t, isListed(t, f, fx.fork.number), false)
}

func isListed(t *testing.T, f forge.Forge, number int64) bool {
	t.Helper()
	return slices.ContainsFunc(call(f.Open(t.Context(), "main")).ok(t), func(p forge.PullRequest) bool { return p.Number == number })
}

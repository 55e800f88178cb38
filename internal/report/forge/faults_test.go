package forge_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// tryAll makes every call of a Forge, and returns the errors by the call's name.
func tryAll(ctx context.Context, fx fixture, f forge.Forge) map[string]error {
	on := fx.release
	return map[string]error{
		"Open":          call(f.Open(ctx, "main")).err,
		"PullRequest":   call(f.PullRequest(ctx, on.number)).err,
		"Merged":        call(f.Merged(ctx, on.head)).err,
		"Vouched":       call(f.Vouched(ctx, on.number, "preview")).err,
		"Comment":       call(f.Comment(ctx, on.number, marker)).err,
		"a new comment": call(f.PutComment(ctx, on.number, forge.Comment{Body: "text"})).err,
		"an edit":       call(f.PutComment(ctx, on.number, forge.Comment{ID: 999, Body: "text"})).err,
		"Statuses":      call(f.Statuses(ctx, on.head)).err,
		"SetStatus":     f.SetStatus(ctx, on.head, forge.Status{Name: "trimtab", Outcome: forge.Pending}),
	}
}

// inconclusive fails unless err is an error from which nothing follows.
func inconclusive(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || errors.Is(err, forge.ErrNotFound) {
		t.Fatalf("%s: got %v; want an error other than ErrNotFound", what, err)
	}
}

func failsOnAStrangeReply(t *testing.T, fx fixture, f forge.Forge) {
	const private = `{"created_at":"Sign in"}` // the error of decoding a time quotes it
	faults := map[string]forgetest.Fault{"503": forgetest.Unavailable(), "HTML": forgetest.HTML(), "an unasked 304": forgetest.Reply(http.StatusNotModified, "")}
	for _, body := range []string{"", "null", "{}", "[null]", "[{}]", `"Sign in"`, `[{"id":1`, private, "[" + private + "]"} {
		faults["200 with "+body] = forgetest.Reply(http.StatusOK, body)
	}
	for fault, inject := range faults {
		fx.Front().Inject(inject)
		before := fx.Front().Requests()
		errs := tryAll(t.Context(), fx, f)
		for name, err := range errs {
			inconclusive(t, name+" on "+fault, err)
			testenv.Lacks(t, err.Error(), "Sign in", "upstream")
		}
		equal(t, fx.Front().Requests()-before, len(errs)) // so none was retried
	}
	fx.Front().Inject(nil)
	equal(t, len(call(f.Open(t.Context(), "main")).ok(t)), 3)
}

func failsOnALaterPage(t *testing.T, fx fixture, f forge.Forge) {
	call(f.Open(t.Context(), "main")).ok(t) // what is cached must not stand in
	for _, fault := range []forgetest.Fault{forgetest.Unavailable(), forgetest.HTML(), forgetest.Reply(http.StatusOK, "null"), forgetest.Reply(http.StatusNotFound, "{}")} {
		fx.Front().Inject(fault.OnPage(2))
		pulls, err := f.Open(t.Context(), "main")
		inconclusive(t, "Open", err)
		equal(t, pulls, nil)
	}
}

func staysQuietWhenLimited(t *testing.T, fx fixture, f forge.Forge) {
	fx.Front().Inject(forgetest.RateLimited(30 * time.Minute))
	before, start := fx.Front().Requests(), time.Now()
	for name, err := range tryAll(t.Context(), fx, f) {
		limit, ok := errors.AsType[*forge.RateLimitError](err)
		if !ok || limit.Until.Before(start.Add(30*time.Minute)) || time.Until(limit.Until) > 30*time.Minute {
			t.Errorf("%s: got %v; want a rate limit of half an hour", name, err)
		}
	}
	equal(t, fx.Front().Requests()-before, 1)
}

func explainsRefusals(t *testing.T, fx fixture, f forge.Forge) {
	for _, err := range tryAll(t.Context(), fx, connect(t, withToken(fx.Options(), "a-revoked-token"))) {
		testenv.Fails(t, err, "401", "the token is wrong")
		testenv.Lacks(t, err.Error(), "a-revoked-token")
	}

	misnamed := fx.Options()
	misnamed.Repository = "team/missing"
	errs := tryAll(t.Context(), fx, connect(t, misnamed))
	testenv.Fails(t, errs["Open"], "404", "repository's name")
	inconclusive(t, "Comment", errs["Comment"])

	fx.Front().Inject(forgetest.Reply(http.StatusForbidden, `{"message":"an echo of the request"}`))
	for _, err := range tryAll(t.Context(), fx, f) {
		testenv.Fails(t, err, "403", "scopes")
		testenv.Lacks(t, err.Error(), "echo")
	}

	// Not knowing who it is must not pass for having no comment, which would add one each time.
	for _, path := range []string{"/user", "/graphql"} {
		if (path == "/graphql") == (fx.Options().Type == "github") {
			fx.Front().Inject(forgetest.Reply(http.StatusNotFound, "{}").OnPath(path))
		}
	}
	inconclusive(t, "Comment", call(f.Comment(t.Context(), fx.release.number, marker)).err)
}

func followsTheToken(t *testing.T, fx fixture, _ forge.Forge) {
	o := fx.Options()
	right := call(o.Token(t.Context())).ok(t)
	var next result[string]
	o.Token = func(context.Context) (string, error) { return next.value, next.err }
	f := connect(t, o)
	try := func(token string, err error) error {
		next = call(token, err)
		return call(f.PullRequest(t.Context(), fx.release.number)).err
	}
	testenv.Check(t, try(right, nil))
	testenv.Fails(t, try("expired", nil), "401")
	testenv.Fails(t, try("", errors.New("no such file")), "token: no such file")
	testenv.Fails(t, try("", nil), "token is empty")
	testenv.Check(t, try(right, nil))
}

func redirect(status int, to func(*http.Request) string) forgetest.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, to(r), status)
		return true
	}
}

func keepsTheTokenHome(t *testing.T, fx fixture, f forge.Forge) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	fx.Front().Inject(redirect(http.StatusTemporaryRedirect, func(*http.Request) string { return other.URL + "/login?ticket=private" }))
	for _, err := range tryAll(t.Context(), fx, f) {
		testenv.Fails(t, err, "redirects to "+other.URL)
		testenv.Lacks(t, err.Error(), "ticket")
	}
	equal(t, reached.Load(), false)

	// A renamed repository is read at its new address, but a write must not turn into a read.
	moved := redirect(http.StatusMovedPermanently, func(r *http.Request) string { return strings.Replace(r.RequestURI, "old", "src", 1) })
	fx.Front().Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/old") && moved(w, r)
	})
	o := fx.Options()
	o.Repository = strings.Replace(o.Repository, "src", "old", 1)
	errs := tryAll(t.Context(), fx, connect(t, o))
	testenv.Check(t, errs["Open"])
	testenv.Fails(t, errs["an edit"], "use its new name")
}

func stopsWithItsContext(t *testing.T, fx fixture, f forge.Forge) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fx.Front().Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	for name, err := range tryAll(ctx, fx, f) {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v; want it to be cancelled", name, err)
		}
	}
}

package forge_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// inMemory answers requests without a network, so that time can be simulated.
type inMemory func(*http.Request) (*http.Response, error)

func (f inMemory) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func respond(status int, body string, header ...string) (*http.Response, error) {
	response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	for _, line := range header {
		name, value, _ := strings.Cut(line, ": ")
		response.Header.Add(name, value)
	}
	return response, nil
}

func through(t *testing.T, kind string, transport inMemory) forge.Forge {
	t.Helper()
	return connect(t, withToken(forge.Options{Type: kind, URL: "https://git.example", Repository: "team/src", Transport: transport}, "token"))
}

func TestARateLimitLastsAsLongAsTheForgeSays(t *testing.T) {
	// The forge's clock is years from ours, and its reset ten minutes later.
	const date, reset = "Date: Thu, 01 Jan 2026 00:00:00 GMT", "RateLimit-Reset: 1767226200"
	for _, c := range []struct {
		name, kind string
		status     int
		body       string
		header     []string
		waits      []time.Duration
	}{
		{"primary", "github", 403, "{}", []string{date, "X-RateLimit-Remaining: 0", "X-" + reset}, []time.Duration{10 * time.Minute}},
		{"secondary", "github", 403, "{}", []string{date, "Retry-After: 20", "X-RateLimit-Remaining: 9", "X-" + reset}, []time.Duration{20 * time.Second}},
		{"secondary with no time", "github", 403, `{"message":"You have exceeded a secondary rate limit"}`,
			[]string{date, "X-RateLimit-Remaining: 9", "X-" + reset}, []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}},
		{"a reset", "gitlab", 429, "Retry later", []string{date, reset}, []time.Duration{10 * time.Minute}},
		{"a date", "gitea", 429, "", []string{date, "Retry-After: Thu, 01 Jan 2026 00:05:00 GMT"}, []time.Duration{5 * time.Minute}},
		{"in the past", "gitea", 429, "", []string{"Retry-After: -5"}, []time.Duration{time.Second}},
		{"beyond belief", "gitlab", 429, "", []string{"Retry-After: 99999999"}, []time.Duration{time.Hour}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				requests := 0
				f := through(t, c.kind, func(*http.Request) (*http.Response, error) {
					requests++
					if requests > len(c.waits) {
						return respond(http.StatusOK, "[]")
					}
					return respond(c.status, c.body, c.header...)
				})
				for _, wait := range c.waits {
					until := time.Now().Add(wait)
					limitedUntil(t, f, until)
					time.Sleep(wait - time.Millisecond)
					limitedUntil(t, f, until)
					time.Sleep(time.Millisecond)
				}
				call(f.Open(t.Context(), "main")).ok(t)
				equal(t, requests, len(c.waits)+1)
			})
		})
	}
}

func limitedUntil(t *testing.T, f forge.Forge, until time.Time) {
	t.Helper()
	_, err := f.Open(t.Context(), "main")
	if limit, ok := errors.AsType[*forge.RateLimitError](err); !ok || !limit.Until.Equal(until) {
		t.Fatalf("got %v; want a rate limit until %s", err, until)
	}
}

func TestTheLastRequestOfAQuotaSucceedsAndTheNextIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		until, requests := time.Now().Add(time.Minute), 0
		f := through(t, "github", func(*http.Request) (*http.Response, error) {
			requests++
			return respond(http.StatusOK, "[]", "X-RateLimit-Remaining: 0", fmt.Sprint("X-RateLimit-Reset: ", until.Unix()))
		})
		call(f.Open(t.Context(), "main")).ok(t)
		limitedUntil(t, f, until)
		equal(t, requests, 1)
	})
}

func TestASilentForgeIsGivenUpOn(t *testing.T) {
	for _, kind := range []string{"github", "gitlab", "gitea"} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			f := through(t, kind, func(r *http.Request) (*http.Response, error) {
				<-r.Context().Done()
				return nil, r.Context().Err()
			})
			testenv.Fails(t, call(f.Open(t.Context(), "main")).err, "did not answer within 30s")
			equal(t, time.Since(start), 30*time.Second)
		})
	}
}

func TestAnOversizeReplyIsRefused(t *testing.T) {
	f := through(t, "gitea", func(*http.Request) (*http.Response, error) {
		return respond(http.StatusOK, "[]"+strings.Repeat(" ", 32<<20))
	})
	testenv.Fails(t, call(f.Open(t.Context(), "main")).err, "larger than 32 MiB")
}

const openPull = `{"number":1,"state":"open","base":{"ref":"main"},"head":{}}`

func TestAnEndlessListIsRefused(t *testing.T) {
	f := through(t, "gitea", func(*http.Request) (*http.Response, error) { return respond(http.StatusOK, "["+openPull+"]") })
	testenv.Fails(t, call(f.Open(t.Context(), "main")).err, "more than 200 pages")
}

func TestAFullCacheForgetsWhatWasAskedForLeastRecently(t *testing.T) {
	var conditional bool
	f := through(t, "github", func(r *http.Request) (*http.Response, error) {
		conditional = r.Header.Get("If-None-Match") == `"1"`
		if conditional {
			return respond(http.StatusNotModified, "")
		}
		return respond(http.StatusOK, openPull+strings.Repeat(" ", 6<<20), `ETag: "1"`)
	})
	var known []bool
	for _, number := range []int64{1, 2, 1, 3, 1, 2} {
		call(f.PullRequest(t.Context(), number)).ok(t)
		known = append(known, conditional)
	}
	equal(t, known, []bool{false, false, true, false, true, false})
}

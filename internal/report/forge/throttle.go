package forge

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

// longestWait is the longest window of any forge's rate limit. A header that
// asks for more is not believed.
const longestWait = time.Hour

// guessBackoff is for the waits that the forge leaves open. They double, as GitHub asks.
var guessBackoff = await.Backoff(time.Minute, longestWait)

// throttle holds requests back for as long as the forge has asked.
type throttle struct {
	mu    sync.Mutex
	until time.Time
	// guesses counts the waits that the forge has left open since a request last got through.
	guesses int
}

func (t *throttle) check() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().Before(t.until) {
		return &RateLimitError{Until: t.until}
	}
	return nil
}

// observe notes what r says of the rate limit, and fails if that is why r was refused.
func (t *throttle) observe(r reply) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	wait, stated := r.wait(now)
	switch {
	case !r.limited():
		t.guesses = 0
		if stated && r.spent() {
			t.hold(now, wait)
		}
		return nil
	case stated:
		t.hold(now, wait)
	case !now.Before(t.until):
		t.guesses++
		t.hold(now, await.Pause(guessBackoff, t.guesses))
	}
	return &RateLimitError{Until: t.until}
}

func (t *throttle) hold(now time.Time, wait time.Duration) {
	if until := now.Add(min(max(wait, time.Second), longestWait)); until.After(t.until) {
		t.until = until
	}
}

// limited reports whether r is a refusal for the rate of requests. GitHub may
// say so with a 403, and for a secondary limit in the message alone.
func (r reply) limited() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusForbidden &&
		(r.spent() || r.header.Get("Retry-After") != "" || bytes.Contains(r.body, []byte("secondary rate limit")))
}

func (r reply) spent() bool {
	return r.quota("Remaining") == "0"
}

// quota reads a header under GitHub's name for it, or GitLab's.
func (r reply) quota(field string) string {
	return cmp.Or(r.header.Get("X-RateLimit-"+field), r.header.Get("RateLimit-"+field))
}

// wait is how long r asks for. Times are read against the forge's own clock.
func (r reply) wait(now time.Time) (wait time.Duration, stated bool) {
	if date, err := http.ParseTime(r.header.Get("Date")); err == nil {
		now = date
	}
	if seconds, err := strconv.ParseInt(r.header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(r.header.Get("Retry-After")); err == nil {
		return date.Sub(now), true
	}
	// While requests remain, the reset is that of some other limit than the one that was hit.
	if reset, err := strconv.ParseInt(r.quota("Reset"), 10, 64); err == nil && (r.spent() || r.quota("Remaining") == "") {
		return time.Unix(reset, 0).Sub(now), true
	}
	return 0, false
}

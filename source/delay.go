package source

import (
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

// pollDelay spaces the polls of a remote: sooner after a failure, and from there back to the interval.
type pollDelay struct{ failures int }

func (d *pollDelay) next(interval time.Duration, failed bool) time.Duration {
	if !failed {
		d.failures = 0
		return interval
	}
	d.failures++
	return await.Pause(await.Backoff(min(time.Second, interval), interval), d.failures)
}

package source

import (
	"cmp"
	"time"
)

// pace spaces the polls of a remote: sooner after a failure, and from there back to the interval.
type pace struct{ retry time.Duration }

func (p *pace) next(interval time.Duration, failed bool) time.Duration {
	if !failed {
		p.retry = 0
		return interval
	}
	wait := cmp.Or(p.retry, time.Second)
	if wait >= interval {
		return interval
	}
	p.retry = 2 * wait
	return wait
}

package source

import (
	"testing"
	"time"
)

func TestPollsComeSoonerAfterAFailureAndNeverLaterThanTheInterval(t *testing.T) {
	const interval = 5 * time.Second
	var delay pollDelay
	for i, step := range []struct {
		failed bool
		want   time.Duration
	}{
		{false, interval},
		{true, time.Second},
		{true, 2 * time.Second},
		{true, 4 * time.Second},
		{true, interval},
		{true, interval},
		{false, interval},
		{true, time.Second},
	} {
		if got := delay.next(interval, step.failed); got != step.want {
			t.Errorf("poll %d: waits %s, want %s", i, got, step.want)
		}
	}
	if got := new(pollDelay).next(time.Millisecond, true); got != time.Millisecond {
		t.Errorf("a failure stretches a short interval to %s", got)
	}
}

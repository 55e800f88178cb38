package await

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestPausesDoubleUpToTheLongest(t *testing.T) {
	backoff := Backoff(time.Second, 5*time.Second)
	var got []time.Duration
	for _, failures := range []int{0, 1, 2, 3, 4, 1 << 30} {
		got = append(got, Pause(backoff, failures))
	}
	if fmt.Sprint(got) != "[0s 1s 2s 4s 5s 5s]" {
		t.Errorf("got %v", got)
	}
}

func TestABroadcastReachesSubscribersAndWaiters(t *testing.T) {
	var broadcast Broadcast[int]
	var received []int
	stop := broadcast.Subscribe(func(n int) { received = append(received, n) })
	before := broadcast.Next()
	broadcast.Send(1)
	<-before
	after := broadcast.Next()
	select {
	case <-after:
		t.Error("a waiter was woken by an earlier value")
	default:
	}
	stop()
	broadcast.Send(2)
	<-after
	if !slices.Equal(received, []int{1}) {
		t.Errorf("the subscriber got %v", received)
	}
}

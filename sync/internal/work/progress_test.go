package work

import (
	"sync"
	"testing"
	"time"
)

func TestConcurrentStepsGetTheEarliestPassThatAnyAsksFor(t *testing.T) {
	var next Deadline
	next.Within(24 * time.Hour)
	var steps sync.WaitGroup
	for hours := range 8 {
		steps.Go(func() { next.Within(time.Duration(hours) * time.Hour) })
	}
	steps.Wait()
	if time.Until(next.Time()) > 0 {
		t.Errorf("the next pass is at %s", next.Time())
	}
}

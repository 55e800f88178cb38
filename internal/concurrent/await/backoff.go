package await

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Backoff returns pauses that double from first up to longest.
func Backoff(first, longest time.Duration) wait.Backoff {
	return wait.Backoff{Duration: first, Factor: 2, Steps: math.MaxInt, Cap: longest}
}

// Jittered returns a backoff whose pauses are each longer by a random part, up to a fraction of themselves.
func Jittered(backoff wait.Backoff, fraction float64) wait.Backoff {
	backoff.Jitter = fraction
	return backoff
}

// Pause returns the pause that follows a number of failures in a row, which is none after none.
func Pause(backoff wait.Backoff, failures int) (pause time.Duration) {
	// Any pause has reached its cap after as many doublings as a duration has bits.
	for range min(failures, 64) {
		pause = backoff.Step()
	}
	return pause
}

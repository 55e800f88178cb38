package daemon

import (
	"context"
	"runtime"
	"runtime/debug"
	gometrics "runtime/metrics"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

// tidyMemory gives back what a burst of work has left, once the daemon is quiet.
// By itself, Go would collect only after two minutes, and keep room for as much again.
func tidyMemory(ctx context.Context) {
	const every, quiet, burst = 3 * time.Second, 1 << 20, 32 << 20
	allocated := []gometrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for last, tidied := uint64(0), uint64(0); await.Sleep(ctx, every); last = allocated[0].Value.Uint64() {
		gometrics.Read(allocated)
		if allocated[0].Value.Uint64()-last < quiet && last-tidied > burst {
			runtime.GC() // what is in a sync.Pool outlasts one collection
			debug.FreeOSMemory()
			tidied = last
		}
	}
}

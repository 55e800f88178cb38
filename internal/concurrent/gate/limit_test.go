package gate

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// crowd sends callers that stay until ctx ends, and counts those that are inside.
func crowd(ctx context.Context, l *Limit, party string, callers int, inside *atomic.Int32) {
	for range callers {
		go func() {
			leave, err := l.Enter(ctx, party)
			if err != nil {
				return
			}
			inside.Add(1)
			<-ctx.Done()
			inside.Add(-1)
			leave()
		}()
	}
	synctest.Wait()
}

func TestALimitHoldsHoweverLongCallersStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimit(16)
		var inside atomic.Int32
		for party := range 10 {
			crowd(t.Context(), l, fmt.Sprint(party), 20, &inside)
		}
		time.Sleep(time.Hour)
		if inside.Load() != 16 {
			t.Errorf("%d callers are inside, want 16", inside.Load())
		}
	})
}

func TestAStuckPartyLeavesRoomAndGivesAllBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimit(16)
		var stuck, others atomic.Int32
		ctx, release := context.WithCancel(t.Context())
		crowd(ctx, l, "stuck", 100, &stuck)
		crowd(t.Context(), l, "other", 100, &others)
		if stuck.Load() != 12 || others.Load() != 3 {
			t.Errorf("%d and %d callers are inside, want 12 and 3", stuck.Load(), others.Load())
		}
		release()
		synctest.Wait()
		if others.Load() != 12 {
			t.Errorf("%d callers are inside once the others have left, want 12", others.Load())
		}
	})
}

package storage_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
)

type countingStore struct {
	storage.OutputStore
	reads int
}

func (s *countingStore) Output(ctx context.Context, ref inventory.OutputRef) (inventory.Output, error) {
	s.reads++
	return s.OutputStore.Output(ctx, ref)
}

func TestAMoveReadsOutputsOnlyIfARollbackCouldUseThem(t *testing.T) {
	scenario.Run(t, "reads.yaml", func(t *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		store := &countingStore{OutputStore: w.Outputs}
		testenv.Check(t, storage.Outputs{App: a, Store: store}.Receive(t.Context(), w.Plan(a).Steps))
		return fmt.Sprintln(store.reads, "reads")
	})
}

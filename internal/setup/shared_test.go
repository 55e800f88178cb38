package setup

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/trimtab-dev/trimtab/source"
)

// scriptedSource reports each error that it is sent as a result of its watch.
type scriptedSource struct {
	source.Source
	results chan error
}

func (s scriptedSource) Watch(ctx context.Context, found func(*source.Snapshot, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-s.results:
			found(nil, err)
		}
	}
}

func (scriptedSource) Close() error { return nil }

func TestASlowWatcherSkipsToTheNewestResultAndDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := make(chan error)
		shared := share(scriptedSource{results: results})
		defer shared.Close()
		var fast, slow []string
		resume := make(chan struct{})
		go shared.Watch(t.Context(), func(_ *source.Snapshot, err error) {
			fast = append(fast, err.Error())
		})
		go shared.Watch(t.Context(), func(_ *source.Snapshot, err error) {
			slow = append(slow, err.Error())
			<-resume
		})
		for _, result := range []string{"first", "second", "third"} {
			results <- errors.New(result)
			synctest.Wait()
		}
		close(resume)
		synctest.Wait()
		if !slices.Equal(fast, []string{"first", "second", "third"}) || !slices.Equal(slow, []string{"first", "third"}) {
			t.Errorf("the fast watcher got %q, and the slow one %q", fast, slow)
		}
	})
}

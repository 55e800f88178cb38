package sync

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/charttest"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
)

// Test runs the tests of the charts that an App last applied whole, with the App's rights. It tells
// ended of each, with "" for one that has passed. It stops at the first that fails, which is an error too.
func (c *Cluster) Test(ctx context.Context, record *inventory.Record, ended func(test inventory.Key, failure string)) error {
	if err := charttest.Check(record); err != nil {
		return err
	}
	client, err := c.clientFor(record.Declaration.ServiceAccount, "")
	if err != nil {
		return err
	}
	runner := charttest.Runner{Client: client, Owner: marker.Owner{Origin: c.options.Origin, Source: record.Source, App: record.App}, Ended: ended}
	runner.Bundle, err = storage.ReadBundle(ctx, c.store, desired.Builder{StateNamespace: c.options.StateNamespace}, record.Outputs[0])
	if err != nil {
		return err
	}
	return runner.Run(ctx)
}

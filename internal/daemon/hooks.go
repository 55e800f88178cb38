package daemon

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/web/server"
)

// startHooks serves the webhooks of all sources, since a Service sends each to any replica.
func (d *daemon) startHooks(ctx context.Context, s setup.Setup) map[string]*server.Hook {
	wanted := map[string]task[*server.Hook]{}
	for _, source := range s.Config.Sources {
		if source.WebhookSecretFile == "" {
			continue
		}
		delivered := await.NewSignal()
		wanted[source.Name] = task[*server.Hook]{source.WebhookSecretFile, server.NewHook(source.WebhookSecretFile, delivered.Send), func(ctx context.Context) {
			for {
				select {
				case <-ctx.Done():
					return
				case <-delivered:
					d.refresh(ctx, source.Name)
				}
			}
		}}
	}
	d.hooks.set(ctx, wanted)
	return d.hooks.handles()
}

// refresh has a source looked at, through its clusters if another replica syncs it.
func (d *daemon) refresh(ctx context.Context, name string) {
	if refresh := d.refreshers.Get(name); refresh != nil {
		refresh()
		if d.stream.Has(name) { // else it waits for another writer's Lease
			return
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	p := d.inForce.Load()
	var asking sync.WaitGroup
	defer asking.Wait()
	for _, source := range p.setup.Config.Sources {
		for _, c := range p.setup.Destinations(&source) {
			if cluster := p.links[c.Name].cluster(); source.Name == name && cluster != nil {
				asking.Go(func() {
					if err := cluster.Inventory().Refresh(ctx, name); err != nil {
						slog.Warn("a webhook could not be passed on; the next poll finds the push", "source", name, "error", err)
					}
				})
			}
		}
	}
}

package rendering

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/helmrelease"
)

// GuestLife tells one render of a guest where its releases stand. They move on when their chart or values change.
type GuestLife struct {
	Store         *inventory.Store
	Source, Guest string
	// Adopter is set if the guest may take a release over from helm, and reads that.
	Adopter *kube.Client

	isRead bool
	record *inventory.Record
	key    desired.Digester
}

// Revision implements render.Resolver.Revision.
func (g *GuestLife) Revision(ctx context.Context, release render.Release) (render.Revision, error) {
	if err := g.read(ctx); err != nil {
		return render.Revision{}, err
	}
	if standing, known := desired.StandingIn(g.record, release.Key()); known {
		return standing.For(g.key.Of(release.Chart)), nil
	}
	if g.Adopter == nil {
		return render.FirstRevision, nil
	}
	adopted, err := helmrelease.Read(ctx, g.Adopter, release.Namespace, release.Name)
	if adopted == nil {
		return render.FirstRevision, err
	}
	return adopted.Next, nil
}

func (g *GuestLife) read(ctx context.Context) (err error) {
	if g.isRead {
		return nil
	}
	g.record, err = g.Store.Record(ctx, g.Source, g.Guest)
	if g.record != nil {
		g.key, err = g.Store.State().Key(ctx)
	}
	g.isRead = err == nil
	return err
}

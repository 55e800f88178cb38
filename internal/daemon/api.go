package daemon

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/trimtab-dev/trimtab/internal/api"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/server"
	"github.com/trimtab-dev/trimtab/internal/setup"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// api works through the clusters as a command does, so that any replica can answer.
func (d *daemon) api(settings v1alpha1.Server) (_ http.Handler, err error) {
	if settings.TokenFile == "" && *settings.Address != "" {
		if settings.TokenFile, err = server.GenerateToken(d.dir.Path); err != nil {
			return nil, fmt.Errorf("the API's token: %w", err)
		}
		slog.Info("the API takes the token in a file", "file", settings.TokenFile)
	}
	return api.New(api.Backend{Setup: d.connected, Right: func(r *http.Request) (api.Right, error) {
		// A token that is in both files only reads.
		if settings.ReadTokenFile != "" {
			if reads, _ := server.Bears(r, settings.ReadTokenFile); reads { // the other still works
				return api.Read, nil
			}
		}
		writes, err := server.Bears(r, settings.TokenFile)
		if writes {
			return api.Write, nil
		}
		return api.None, err
	}}), nil
}

// connected returns the Setup in force, with the daemon's own connections.
func (d *daemon) connected() (setup.Setup, bool) {
	p := d.plan.Load()
	if p == nil {
		return setup.Setup{}, false
	}
	s := p.Setup
	s.Connected = func(c v1alpha1.Cluster) (*trimsync.Cluster, error) {
		if cluster := p.links[c.Name].cluster(); cluster != nil {
			return cluster, nil
		}
		_, state, _ := p.links[c.Name].current()
		return nil, fmt.Errorf("it is %s: %s", state.State, cmp.Or(state.Message, "the daemon is starting"))
	}
	return s, true
}

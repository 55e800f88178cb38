package rendering

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/kube"
)

// permitLasts is how long it is taken for granted that a source may act as a service account.
const permitLasts = time.Minute

// permits has, by service account, when the source was last seen to be allowed to act as it.
type permits = shared.Map[time.Time]

// clientAs returns the one with the rights of an App's own service account, or for "" with the source's.
func (r *Resolver) clientAs(account string) (*kube.Client, error) {
	if account == "" {
		return r.Client, nil
	}
	return r.As(account)
}

// mayActAs keeps an App within the rights of a source that has a service account, which must itself be allowed to act as the App's.
func (r *Resolver) mayActAs(ctx context.Context, account string) error {
	own := r.Source.ServiceAccount
	if own == "" || own == account || time.Since(r.permits.Get(account)) < permitLasts {
		return nil
	}
	namespace, name, _ := strings.Cut(account, "/")
	allowed, err := r.Client.MayImpersonate(ctx, namespace, name)
	switch {
	case err != nil:
		return err
	case !allowed:
		return fmt.Errorf("the source runs as %s, which may not impersonate it; the operator can grant that", own)
	}
	r.permits.Set(account, time.Now())
	return nil
}

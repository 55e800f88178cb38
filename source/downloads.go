package source

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// downloadIntervals spares public servers, which limit their rate.
const downloadIntervals = 4

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// File returns a file that is served over HTTP. It must not be changed.
func (r *Remotes) File(ctx context.Context, url string) ([]byte, error) {
	to := r.via(use{place: url}).routeTo(url, access.Login{})
	if err := to.check(); err != nil && to.mirrored {
		return nil, to.explain(err)
	}
	found, err := to.get(ctx, "file "+to.url, func(policy *access.Policy) fetcher {
		file := &download.File{Client: policy.Client(), URL: to.url, Limit: limit.FileBytes}
		return fetcher{intervals: downloadIntervals, fetch: func(ctx context.Context) (fetched, error) {
			content, err := file.Fetch(access.For(ctx, to.url))
			return fetched{content: content, digest: digestOf(content)}, err
		}}
	})
	return found.content, to.explain(err)
}

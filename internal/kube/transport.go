package kube

import (
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/trimtab-dev/trimtab/internal/gate"
)

// requestTimeout is just past the API server's own, whose message says more.
const requestTimeout = 70 * time.Second

// Bounded returns a configuration whose clients together have at most
// concurrency requests under way, watches aside, each with a deadline. That
// takes the place of client-go's default of five requests a second.
func Bounded(config *rest.Config, concurrency int) *rest.Config {
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		config.QPS = -1
	} else if config.QPS > 0 && config.RateLimiter == nil {
		// Else each client would get that rate to itself.
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, cmp.Or(config.Burst, int(math.Ceil(float64(config.QPS)))))
	}
	slots := gate.New(concurrency, 2*time.Second)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bounded{next, slots} })
	return config
}

type bounded struct {
	next  http.RoundTripper
	slots *gate.Gate
}

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		return b.next.RoundTrip(request)
	}
	leave, err := b.slots.Enter(request.Context())
	if err != nil {
		return nil, err
	}
	defer leave()
	if request.Method != http.MethodGet {
		if err := checkFence(request.Context()); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	response, err := b.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

func (b bounded) WrappedRoundTripper() http.RoundTripper { return b.next }

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}

type fenceKey struct{}

// WithFence returns a context whose writes are sent only while check passes. A
// process that was paused sees from it that its Lease has run out before any
// timer could tell it.
func WithFence(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, fenceKey{}, func() error { return cmp.Or(check(), checkFence(ctx)) })
}

func checkFence(ctx context.Context) error {
	if check, ok := ctx.Value(fenceKey{}).(func() error); ok {
		return check()
	}
	return nil
}

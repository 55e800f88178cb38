package sync

import (
	"context"
)

// warnings hands the API server's warnings to the App whose request drew them,
// which alone can mask its Secrets in them.
type warnings struct{}

type warnKey struct{}

func (warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warn, ok := ctx.Value(warnKey{}).(func(string)); ok {
		warn(text)
	}
}

func (p *pass) withWarnings(ctx context.Context, s *step) context.Context {
	return context.WithValue(ctx, warnKey{}, func(text string) {
		p.warnOnce(Event{App: p.app, Action: Notice, Detail: s.describe(p.clean(s.bundle, s.liveSecret.Clean(text)))})
	})
}

func (p *pass) warnOnce(event Event) {
	const remembered = 100
	p.lock.Lock()
	defer p.lock.Unlock()
	if !p.warned[event.Detail] {
		if len(p.warned) >= remembered {
			clear(p.warned)
		}
		p.warned[event.Detail] = true
		p.emit(event)
	}
}

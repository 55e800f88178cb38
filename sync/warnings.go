package sync

import (
	"context"
	"strings"
	gosync "sync"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/sync/event"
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

func onWarning(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, warnKey{}, warn)
}

// withWarnings has the warnings about a step told, unless somebody listens for them already.
func (p *pass) withWarnings(ctx context.Context, s *step) context.Context {
	if ctx.Value(warnKey{}) != nil {
		return ctx
	}
	public := gosync.OnceValue(func() string {
		_, warned := tryStandIn(ctx, p, s)
		return p.scrub(s, strings.Join(warned, "\n"))
	})
	return onWarning(ctx, func(text string) {
		text = p.scrub(s, text)
		if holdsSecrets(s.object) {
			text = mask.Text(text, public())
		}
		if text == redact.Mask {
			text = "the server warns of it, in words that may quote a secret value"
		}
		p.warnOnce(event.Event{App: p.app, Action: event.Notice, Detail: s.describe(text)})
	})
}

func (p *pass) warnOnce(ev event.Event) {
	const remembered = 100
	p.lock.Lock()
	defer p.lock.Unlock()
	if !p.warned[ev.Detail] {
		if len(p.warned) >= remembered {
			clear(p.warned)
		}
		p.warned[ev.Detail] = true
		p.emit(ev)
	}
}

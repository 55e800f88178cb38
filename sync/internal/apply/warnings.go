package apply

import (
	"context"
	"strings"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// Warnings hands the API server's warnings to the App whose request drew them,
// which alone can mask its Secrets in them.
type Warnings struct{}

type warnKey struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (Warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warn, ok := ctx.Value(warnKey{}).(func(string)); ok {
		warn(text)
	}
}

func onWarning(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, warnKey{}, warn)
}

// withWarnings has the warnings about a step told, unless somebody listens for them already.
func (c *Checker) withWarnings(ctx context.Context, s *plan.Step) context.Context {
	if ctx.Value(warnKey{}) != nil {
		return ctx
	}
	public := sync.OnceValue(func() string {
		_, warned := c.tryStandIn(ctx, s)
		return c.scrub(s, strings.Join(warned, "\n"))
	})
	return onWarning(ctx, func(text string) {
		text = c.scrub(s, text)
		if s.Object.HoldsSecrets() {
			text = mask.Text(text, public())
		}
		if text == redact.Mask {
			text = "the server warns of it, in words that may quote a secret value"
		}
		c.Log.Once(event.Notice, s.Describe(text))
	})
}

package terminal

import (
	"context"
	"log/slog"

	"github.com/trimtab-dev/trimtab/sync/event"
)

// Level says how much an event matters.
func Level(e event.Event) slog.Level {
	switch e.Action {
	case event.Failure:
		return slog.LevelError
	case event.Notice, event.Held:
		return slog.LevelWarn
	case event.Applied:
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}

// Log writes an event to the log.
func Log(e event.Event, source, cluster string) {
	var attributes []slog.Attr
	if e.App != "" {
		attributes = append(attributes, slog.String("app", e.App))
	}
	if e.Object.Name != "" {
		attributes = append(attributes, slog.String("object", e.Object.String()))
	}
	if e.Detail != "" {
		attributes = append(attributes, slog.String("detail", e.Detail))
	}
	slog.LogAttrs(context.Background(), Level(e), string(e.Action), append(attributes, slog.String("source", source), slog.String("cluster", cluster))...)
}

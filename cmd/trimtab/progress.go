package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/trimtab-dev/trimtab/internal/show"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func levelOf(e trimsync.Event) slog.Level {
	switch e.Action {
	case trimsync.Failure:
		return slog.LevelError
	case trimsync.Notice, trimsync.Held:
		return slog.LevelWarn
	default:
		return slog.LevelInfo
	}
}

// logEvent is the daemon's progress.
func logEvent(e trimsync.Event) {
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
	slog.LogAttrs(context.Background(), levelOf(e), string(e.Action), attributes...)
}

// progress is a one-shot command's: plain lines, unless JSON was asked for.
func (g *globalFlags) progress() func(trimsync.Event) {
	if g.logFormat == "json" {
		return logEvent
	}
	screen := show.On(os.Stderr)
	return func(e trimsync.Event) {
		if levelOf(e) >= g.logLevel {
			screen.Event(e)
		}
	}
}

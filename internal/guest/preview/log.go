package preview

import (
	"context"
	"log/slog"
	"maps"
	"time"
)

// logEvery is how long an error that has been logged is not logged again.
const logEvery = 10 * time.Minute

// errorLog keeps an error that lasts from filling the log.
type errorLog struct {
	source string
	// logged holds when each error was last logged.
	logged map[string]time.Time
}

func (l *errorLog) warn(ctx context.Context, err error) {
	text := err.Error()
	if time.Since(l.logged[text]) <= logEvery || ctx.Err() != nil {
		return
	}
	maps.DeleteFunc(l.logged, func(_ string, at time.Time) bool { return time.Since(at) > logEvery })
	l.logged[text] = time.Now()
	slog.Warn("pull requests are not up to date, and syncing goes on", "source", l.source, "error", err)
}

// Package window says whether the time has come for a change.
package window

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
)

// Window opens on a schedule, and stays open for a time.
type Window struct {
	schedule cron.Schedule
	zone     *time.Location
	length   time.Duration
	deny     bool
}

// New parses a window.
func New(schedule, zone string, length time.Duration, deny bool) (w Window, err error) {
	w = Window{length: length, deny: deny}
	w.zone, err = time.LoadLocation(cmp.Or(zone, "UTC"))
	if err != nil || zone == "Local" {
		return w, fmt.Errorf("%q is not a time zone such as Europe/Berlin", zone)
	}
	if strings.Contains(schedule, "TZ=") || strings.HasPrefix(schedule, "@every") {
		return w, errors.New("cron must be five fields; the zone goes in timeZone")
	}
	w.schedule, err = cron.ParseStandard(schedule)
	if err != nil {
		return w, fmt.Errorf("cron: %w", err)
	}
	switch {
	case w.schedule.Next(time.Now()).IsZero():
		return w, errors.New("cron names a day that never comes")
	case length <= 0:
		return w, errors.New("duration must be above zero")
	}
	return w, nil
}

// at reports whether the window is open, and when that may next change.
func (w Window) at(now time.Time) (open bool, until time.Time) {
	start := w.schedule.Next(now.Add(-w.length).In(w.zone))
	if start.After(now) {
		return false, start
	}
	return true, start.Add(w.length)
}

// Next returns the first moment from now on at which a change may start: in one
// of the windows that allow, if there is any, and in none that denies. It looks
// only so far, and then returns found as false with the time that it has reached.
func Next(windows []Window, now time.Time) (at time.Time, found bool) {
	for range 10_000 {
		var opens, ends time.Time
		allowed := false
		for _, w := range windows {
			open, until := w.at(now)
			switch {
			case w.deny && open && until.After(ends):
				ends = until
			case !w.deny && open:
				allowed = true
			case !w.deny && (opens.IsZero() || until.Before(opens)):
				opens = until
			}
		}
		switch {
		case !ends.IsZero():
			now = ends
		case !allowed && !opens.IsZero():
			now = opens
		default:
			return now, true
		}
	}
	return now, false
}

package window

import (
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAChangeStartsInAWindowThatAllowsAndNoneThatDenies(t *testing.T) {
	office, err := New("0 9 * * MON-FRI", "Europe/Berlin", 8*time.Hour, false)
	testenv.Check(t, err)
	freeze, err := New("0 0 24 12 *", "", 72*time.Hour, true)
	testenv.Check(t, err)
	for now, want := range map[string]string{
		"2026-03-27 08:00": "2026-03-27 08:00", // it has just opened
		"2026-03-27 07:59": "2026-03-27 08:00",
		"2026-03-27 16:00": "2026-03-30 07:00", // over a weekend, into summer time
		"2026-12-24 10:00": "2026-12-28 08:00",
	} {
		const layout = "2006-01-02 15:04"
		at, _ := time.Parse(layout, now)
		if got, found := Next([]Window{office, freeze}, at); !found || got.UTC().Format(layout) != want {
			t.Errorf("from %s: %s, %v; want %s", now, got.UTC(), found, want)
		}
	}
	always, err := New("* * * * *", "", time.Hour, true)
	testenv.Check(t, err)
	if at, found := Next([]Window{always}, time.Now()); found {
		t.Errorf("a window that always denies ends at %s", at)
	}
}

func TestABadWindowSaysWhy(t *testing.T) {
	for want, w := range map[string][2]string{"not a time zone": {"0 9 * * *", "Berlin"}, "5 fields": {"9 * * *", ""}, "never comes": {"0 0 30 2 *", ""}, "goes in timeZone": {"TZ=UTC", ""}} {
		_, err := New(w[0], w[1], time.Hour, false)
		testenv.Fails(t, err, want)
	}
}

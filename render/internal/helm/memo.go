package helm

import (
	"encoding/json"
	"maps"
	"slices"
)

// memo is stored, and so must be read by every later release.
type memo struct {
	// Release is the Digest of what was rendered. If there are no Files, it is a digest of the whole Release.
	Release string `json:"release"`
	// Files is a digest of the rest of the chart, as it was when the draws were made.
	Files string          `json:"files,omitempty"`
	Draws map[string]draw `json:"draws,omitempty"`
	// Absent lists the lookups that found nothing, and Apps the names that the App has had since.
	Absent []string `json:"absent,omitempty"`
	Apps   []string `json:"apps,omitempty"`
	// Upgrade is the revision that was rendered, or 0 for the install.
	Upgrade int `json:"upgrade,omitempty"`

	// Earlier are the last renders at other revisions, with their fleeting draws. Since not every
	// render is applied, one of them may be what runs.
	Earlier []memo `json:"earlier,omitempty"`
	// From is a digest of another App's memo, if this one goes on from that.
	From string `json:"from,omitempty"`
}

// maxEarlier is enough for the revision that runs, the next, and the install that a release is first taken for after a move.
const maxEarlier = 2

type draw struct {
	Value json.RawMessage `json:"value"`
	// Lasting ones outlive a change of the release.
	Lasting bool `json:"lasting,omitempty"`
}

// follow makes a new memo the successor of another, and returns what still holds of that.
// runs is true if the new one is for the revision that runs.
func (m *memo) follow(last memo, runs bool) memo {
	// A file that no template reads changes no output, and so leads to no upgrade.
	isChanged := func(o memo) bool { return o.Release != m.Release || o.Files != m.Files && m.Upgrade > 0 && !runs }
	fits := func(o memo) bool { return o.Upgrade == m.Upgrade && !isChanged(o) }
	lasting, fleeting := last.split()
	earlier := slices.IndexFunc(last.Earlier, fits)

	holds := last
	switch {
	case fits(last):
	case earlier >= 0 && (runs || m.Upgrade > 0): // a release with no record passes for an install
		holds = last.Earlier[earlier]
		maps.Copy(lasting, holds.Draws)
		holds.Draws = lasting
	case isChanged(last):
		holds = memo{Files: m.Files, Draws: lasting}
	default:
		holds = memo{Files: last.Files, Draws: last.Draws}
	}

	history := slices.Clone(last.Earlier)
	if last.Release != "" {
		history = slices.Insert(history, 0, memo{Release: last.Release, Files: last.Files, Draws: fleeting, Absent: last.Absent, Apps: last.Apps, Upgrade: last.Upgrade})
	}
	history = slices.DeleteFunc(history, func(o memo) bool { return o.Upgrade == m.Upgrade })
	m.Earlier = history[:min(len(history), maxEarlier)]
	m.Files = holds.Files
	m.From = last.From
	return holds
}

// split returns the draws that outlive a change, and the others.
func (m *memo) split() (lasting, fleeting map[string]draw) {
	lasting, fleeting = map[string]draw{}, map[string]draw{}
	for key, d := range m.Draws {
		if d.Lasting && !IsDue(d.Value) {
			lasting[key] = d
		} else {
			fleeting[key] = d
		}
	}
	return lasting, fleeting
}

// MakeLasting returns a memo in which some draws outlive a change of the release.
func MakeLasting(stored []byte, keys []string) ([]byte, error) {
	return rewrite(stored, func(m *memo) {
		for _, key := range keys {
			m.Draws[key] = draw{m.Draws[key].Value, true}
		}
	})
}

// Inherited returns a copy of another App's memo, or own if that has already gone on from it. own may be nil.
func Inherited(bequest, own []byte) ([]byte, error) {
	var heir memo
	if json.Unmarshal(own, &heir) == nil && heir.From == digest(bequest) {
		return own, nil
	}
	return rewrite(bequest, func(m *memo) { m.From = digest(bequest) })
}

// Only returns a memo that has no draws but some.
func Only(stored []byte, keys []string) ([]byte, error) {
	return rewrite(stored, func(m *memo) {
		maps.DeleteFunc(m.Draws, func(key string, _ draw) bool { return !slices.Contains(keys, key) })
		m.Earlier = nil
	})
}

func rewrite(stored []byte, change func(*memo)) ([]byte, error) {
	var m memo
	if err := json.Unmarshal(stored, &m); err != nil {
		return nil, err
	}
	change(&m)
	return json.Marshal(m)
}

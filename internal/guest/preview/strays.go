package preview

import (
	"log/slog"
	"maps"
	"regexp"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// own returns the previews that are not on a pool's instance, with those that have lost their records.
func (d *desk) own() (all []running) {
	guests := d.host.Guests()
	strays := d.host.Strays()
	for _, guest := range guests {
		r := running{Standing: guest, owner: guest.Record.Terms.Owner, remove: func() { d.host.Remove(guest.Record.App) }}
		if strays[guest.Record.App] {
			r = d.stray(guest)
			delete(strays, guest.Record.App)
		}
		all = append(all, r)
	}
	for _, name := range slices.Sorted(maps.Keys(strays)) {
		all = append(all, d.stray(trimsync.Standing{Record: &inventory.Record{App: name}}))
	}
	return all
}

func (d *desk) stray(s trimsync.Standing) running {
	return running{Standing: s, owner: ownerInName(s.Record.App), stray: true, remove: func() {
		if err := d.host.RemoveStray(s.Record.App, ""); err != nil {
			slog.Warn("a preview cannot be removed yet", "source", d.Source.Name, "preview", s.Record.App, "error", err)
		}
	}}
}

// endOfName is that of each of namesOf.
var endOfName = regexp.MustCompile(`(` + ownerPrefix + `\d+)(-[0-9a-f]{6})?$`)

// ownerInName returns "" for a name that no preview has.
func ownerInName(name string) string {
	if parts := endOfName.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}

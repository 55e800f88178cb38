package terminal

import (
	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

// held lists what is held of an App, with its remedy.
func (s Screen) held(a catalog.App) {
	if len(a.Held) == 0 {
		return
	}
	holds := wording.HoldsOf(a.Held)
	section(s, "Held "+holds.Kinds(), a.Held, inventory.Held.String)
	if a.Approved {
		s.line(plain, "  This has been approved, and goes ahead when the App is next synced.")
		return
	}
	purpose := "delete them"
	if holds.Changes > 0 {
		purpose = "go ahead"
	}
	s.line(plain, "  %s To %s: trimtab approve %s/%s", holds.Alternative(), purpose, a.Source, a.Name)
}

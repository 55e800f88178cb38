package work

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// Draft is an App's record as the pass will leave it. Concurrent steps may use its methods, but for All.
type Draft struct {
	// Record has the entries as they were last read or saved. The methods have them as they are now.
	Record inventory.Record

	mu       sync.Mutex
	entries  map[inventory.Key]inventory.Entry
	released bool
}

// NewDraft starts from a copy of a record.
func NewDraft(record inventory.Record) *Draft {
	d := &Draft{Record: record, entries: make(map[inventory.Key]inventory.Entry, len(record.Entries))}
	for _, entry := range record.Entries {
		d.entries[entry.Key] = entry
	}
	return d
}

// Lookup returns an object's entry, and whether it has one.
func (d *Draft) Lookup(key inventory.Key) (inventory.Entry, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry, found := d.entries[key]
	return entry, found
}

// Entry returns an object's entry, which is zero if it has none.
func (d *Draft) Entry(key inventory.Key) inventory.Entry {
	entry, _ := d.Lookup(key)
	return entry
}

// Has reports whether an object has an entry.
func (d *Draft) Has(key inventory.Key) bool {
	_, found := d.Lookup(key)
	return found
}

// IsEmpty reports whether there is no entry.
func (d *Draft) IsEmpty() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.entries) == 0
}

// All yields the entries in no order. The loop may set and delete them.
func (d *Draft) All() iter.Seq[inventory.Entry] { return maps.Values(d.entries) }

// Sorted returns the entries by key.
func (d *Draft) Sorted() []inventory.Entry {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Values(d.entries), func(a, b inventory.Entry) int { return a.Compare(b.Key) })
}

// Current returns a copy of the record with the entries as they are now.
func (d *Draft) Current() *inventory.Record {
	record := d.Record
	record.Entries = d.Sorted()
	return &record
}

// Set adds an entry, or replaces the one with its key.
func (d *Draft) Set(entry inventory.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries[entry.Key] = entry
}

// Edit changes an entry, which it adds if need be.
func (d *Draft) Edit(key inventory.Key, change func(*inventory.Entry)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry := d.entries[key]
	entry.Key = key
	change(&entry)
	d.entries[key] = entry
}

// Delete drops an entry.
func (d *Draft) Delete(key inventory.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.entries, key)
}

// NoteHandOver says that an object has left the App or come from another, for which others may have been waiting.
func (d *Draft) NoteHandOver() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.released = true
}

// HandedOver reports whether NoteHandOver has been called.
func (d *Draft) HandedOver() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.released
}

// Hold records a hold. One whose reason is the same stays as old as it is, and so does its token.
func (d *Draft) Hold(key inventory.Key, hold inventory.Hold) {
	d.Edit(key, func(entry *inventory.Entry) {
		hold.Since = entry.Hold.Since
		if entry.Hold.Reason != hold.Reason || entry.Hold.Approved {
			hold.Since = Now()
		}
		hold.Approved = false
		entry.Hold = hold
	})
}

// Unhold drops an entry's hold.
func (d *Draft) Unhold(key inventory.Key) {
	d.Edit(key, func(entry *inventory.Entry) { entry.Hold = inventory.Hold{} })
}

// Now is the time as a record keeps it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// UnrecordedDoubt is on an object that was found after a loss, and has not been compared with the source since.
var UnrecordedDoubt = inventory.Doubt{Reason: "the App's record was lost, so it is not known why it left the source", Unrecorded: true}

// UnrecordedEntry stands for one that was lost. It masks the object, and holds its deletion.
func UnrecordedEntry(key inventory.Key) inventory.Entry {
	return inventory.Entry{
		Key:       key,
		Order:     desired.OrderOf(key.GroupKind()),
		Sensitive: true,
		Doubt:     UnrecordedDoubt,
	}
}

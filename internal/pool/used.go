package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// Used remembers, outside the cluster, the instances that have had a user. A restore of etcd can
// make one look idle again, but does not empty its volumes. It is for one Keeper at a time.
type Used struct {
	file string
	// archive may be nil.
	archive Archive
	// added is signalled when an instance gets a user, and unarchived is true after any change.
	added      await.Signal
	unarchived atomic.Bool

	// These belong to the Keeper's rounds. recalled is the key with which the archive was last read.
	hasFile  bool
	recalled []byte

	mu   sync.Mutex
	uses uses
}

// OpenUsed reads what earlier daemons have left in a file. archive may be nil.
func OpenUsed(file string, archive Archive) *Used {
	u := &Used{file: file, archive: archive, added: await.NewSignal(), uses: uses{}}
	var kept uses
	content, _ := os.ReadFile(file) // there may be none
	u.hasFile = json.Unmarshal(content, &kept) == nil
	u.uses.merge(kept)
	return u
}

// recall must have succeeded before a book is mended. A source that has no pool in the cluster yet has nothing to recall.
func (u *Used) recall(ctx context.Context, s seal, isNew bool) (err error) {
	if u.archive == nil || bytes.Equal(u.recalled, s.key) {
		return nil
	}
	var content []byte
	if !isNew {
		content, err = u.archive.Read(ctx, u.hasFile)
	}
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uses.merge(s.read(content))
	u.recalled = s.key
	u.save()
	return nil
}

func (u *Used) mend(b *book) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uses.mend(b)
}

// note takes a book that has been stored.
func (u *Used) note(b book) {
	u.mu.Lock()
	defer u.mu.Unlock()
	before := maps.Clone(u.uses)
	u.uses.note(b)
	if !maps.Equal(before, u.uses) {
		u.unarchived.Store(true)
	} else if _, err := os.Stat(u.file); err == nil {
		return
	}
	for name := range u.uses {
		if _, known := before[name]; !known {
			u.added.Send()
		}
	}
	u.save()
}

func (u *Used) save() {
	content, _ := json.Marshal(u.uses) // it is only text
	// The source's sync tells of a state directory that cannot be written.
	u.hasFile = statedir.Replace(u.file, content) == nil
}

package pool

import (
	"encoding/json"
	"maps"
	"os"

	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// Used remembers, in a file, the instances that have had a user. A restore of etcd can make
// one look idle again, but does not empty its volumes. It is for one Keeper at a time.
type Used struct {
	file string
	uses uses
	// saved is what the file was last given.
	saved uses
}

// OpenUsed reads what earlier daemons have left in a file.
func OpenUsed(file string) *Used {
	u := &Used{file: file, uses: uses{}}
	content, _ := os.ReadFile(file)       // there may be none
	_ = json.Unmarshal(content, &u.saved) // a damaged one is written anew
	maps.Copy(u.uses, u.saved)
	return u
}

// note takes the state of a pool once it is stored.
func (u *Used) note(p poolState) {
	u.uses.note(p)
	if _, err := os.Stat(u.file); err == nil && maps.Equal(u.uses, u.saved) {
		return
	}
	content, _ := json.Marshal(u.uses) // it is only text
	// The source's sync tells of a state directory that cannot be written.
	if statedir.Replace(u.file, content) == nil {
		u.saved = maps.Clone(u.uses)
	}
}

package pool

import (
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// usesLast is how long an instance is remembered once it is gone.
const usesLast = 30 * 24 * time.Hour

// Used remembers, outside the cluster, the instances that have had a user. A restore of etcd can
// make one look idle again, but does not empty its volumes. It is for one Keeper at a time.
type Used struct {
	file string
	// byName goes by names that are drawn at random, so it cannot mistake another cluster's.
	byName map[string]use
}

type use struct {
	instance
	Pool string `json:"pool"`
	// Gone is when it left the ledger, if it has.
	Gone time.Time `json:"gone,omitzero"`
}

// OpenUsed reads what earlier daemons have left in a file.
func OpenUsed(file string) *Used {
	u := &Used{file: file, byName: map[string]use{}}
	if content, err := os.ReadFile(file); err == nil {
		_ = json.Unmarshal(content, &u.byName) // a damaged one is written anew
	}
	return u
}

// mend gives a book the claims, renewals and releases that it has lost. None of them is ever taken back.
func (u *Used) mend(b *book) {
	for i := range b.Instances {
		in := &b.Instances[i]
		known, used := u.byName[in.Name]
		switch {
		case !used:
		case in.User != known.User:
			if in.User != "" {
				slog.Warn("an instance was claimed again after a restore, and goes back to its first user", "instance", in.Name, "user", known.User, "from", in.User)
			}
			*in = known.instance
		case known.Renewed.After(in.Renewed):
			in.Expires, in.Renewed = known.Expires, known.Renewed
		}
		in.Retired = in.Retired || known.Retired
	}
}

// note takes a book that has been stored.
func (u *Used) note(b book) {
	listed := map[string]bool{}
	for _, in := range b.Instances {
		if listed[in.Name] = true; in.User != "" {
			u.byName[in.Name] = use{instance: in, Pool: b.Pool}
		}
	}
	for name, known := range u.byName {
		if known.Pool == b.Pool && !listed[name] && known.Gone.IsZero() {
			known.Gone = time.Now()
			u.byName[name] = known
		}
	}
	maps.DeleteFunc(u.byName, func(_ string, known use) bool { return !known.Gone.IsZero() && time.Since(known.Gone) > usesLast })
	if len(u.byName) > 0 {
		content, _ := json.Marshal(u.byName)  // it is only text
		_ = statedir.Replace(u.file, content) // the source's sync tells of a state directory that cannot be written
	}
}

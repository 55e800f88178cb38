package statestore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// Copies is a folder with the wishes that have been made from one machine, where a restore
// of etcd does not reach. It has a folder for each ConfigMap of requests, and in that a file for each key.
type Copies string

func (c Copies) of(requests types.UID) string {
	return filepath.Join(string(c), fmt.Sprintf("%.8x", sha256.Sum256([]byte(requests))))
}

// keep sets keys, or with nil removes them. The cluster has them by now, so a
// machine with no folder to write in does without.
func (c Copies) keep(requests types.UID, keys map[string]*string) {
	if c == "" {
		return
	}
	for key, text := range keys {
		file := filepath.Join(c.of(requests), key)
		if text == nil {
			_ = os.Remove(file)
		} else if strings.HasPrefix(key, suspendPrefix) || strings.HasPrefix(key, rollbackPrefix) {
			_ = statedir.Replace(file, []byte(*text))
		}
	}
}

func (c Copies) read(requests types.UID) Requests {
	copies := Requests{data: map[string]string{}}
	if c == "" {
		return copies
	}
	files, _ := os.ReadDir(c.of(requests)) // there may be none
	for _, file := range files {
		if text, err := os.ReadFile(filepath.Join(c.of(requests), file.Name())); err == nil {
			copies.data[file.Name()] = string(text)
		}
	}
	return copies
}

// WithCopies returns requests with the wishes of the copies that a restore has undone.
func (c *Client) WithCopies(current Requests) Requests {
	whole := Requests{current.uid, c.Copies.read(current.uid).lostFrom(current)}
	for key, text := range current.data {
		if _, lost := whole.data[key]; !lost {
			whole.data[key] = text
		}
	}
	return whole
}

// Reinstate reads a source's requests, and stores again those that WithCopies would add.
func (c *Client) Reinstate(ctx context.Context, source string) (Requests, error) {
	current, err := c.Requests(ctx, source)
	if err != nil {
		return current, err
	}
	return c.putBack(ctx, source, c.Copies.read(current.uid).lostFrom(current), current)
}

// putBack returns the requests as they are once they have the lost keys too.
func (c *Client) putBack(ctx context.Context, source string, lost map[string]string, current Requests) (Requests, error) {
	if len(lost) == 0 {
		return current, nil
	}
	keys := map[string]*string{}
	for key := range lost {
		keys[key] = new(lost[key])
	}
	object, err := c.patchRequests(ctx, source, keys)
	if err != nil {
		return current, err
	}
	return requestsIn(object), nil
}

// lostFrom returns the suspensions and rollbacks that current neither has, nor has ended or replaced.
func (r Requests) lostFrom(current Requests) map[string]string {
	lost := map[string]string{}
	for key, text := range r.data {
		wish, _ := r.wish(key)
		isLaterThan := func(other string) bool {
			rival, made := current.wish(other)
			return !made || wish.Time.After(rival.Time)
		}
		app, suspends := strings.CutPrefix(key, suspendPrefix)
		matters := suspends && isLaterThan(resumePrefix+app) || strings.HasPrefix(key, rollbackPrefix)
		if matters && isLaterThan(key) && isLaterThan(forgottenKey) {
			lost[key] = text
		}
	}
	return lost
}

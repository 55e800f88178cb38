package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

const (
	// A watch lasts between one and two watchTerms, so that one which has gone silent ends too.
	watchTerm = 5 * time.Minute
	// firstPause follows the first failure, and doubles with each of the next. It
	// grows to absentPause while the server is away, and to refusedPause while it answers with errors.
	firstPause   = 200 * time.Millisecond
	absentPause  = 2 * time.Second
	refusedPause = 10 * time.Second
)

// Follower receives what Follow sees, from one goroutine.
type Follower interface {
	// Reset replaces everything with a list.
	Reset(objects []*Object, version string)
	// Change reports an object's new state, or its last one if it was deleted
	// or no longer matches the query.
	Change(object *Object, deleted bool)
}

// Monitor is a Follower that is also told whether it is up to date.
type Monitor interface {
	Follower
	// Watching says that a watch has been accepted.
	Watching()
	// Interrupted says that changes go unseen until the next Reset, and why.
	Interrupted(err error)
}

// Unwatchable reports whether the server refuses a watch, which trying again will not change.
func Unwatchable(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}

// Watcher follows objects over a typed client's connection.
type Watcher struct{ client *Client }

// WatcherOver returns a watcher that has the identity and the bounds of client.
func WatcherOver(client rest.Interface) Watcher {
	return Watcher{&Client{rest: client, kinds: &discoveryCache{client: discovery.NewDiscoveryClient(client)}}}
}

// List is as Client.List.
func (w Watcher) List(ctx context.Context, q Query) (objects []*Object, version string, err error) {
	return w.client.List(ctx, q)
}

// Follow is as Client.Follow.
func (w Watcher) Follow(ctx context.Context, q Query, version string, follower Follower) {
	w.client.Follow(ctx, q, version, follower)
}

// Follow watches from version, or with "" from a new list, through outages. It
// returns when ctx ends or the kind is no longer served.
//
// It lists again after every watch that has ended before its time. The cluster
// may have been restored meanwhile, and would accept a version of the lost
// history without a word. So what can be listed and not watched is polled.
//
// client-go's informers resume blindly, hide that a kind has gone, and cannot
// order a write's response among their events.
func (c *Client) Follow(ctx context.Context, q Query, version string, follower Follower) {
	monitor, monitors := follower.(Monitor)
	backoff := await.Backoff(firstPause, refusedPause)
	for {
		watched, err := c.followOnce(ctx, q, version, follower)
		version = ""
		if ctx.Err() != nil || apierrors.IsNotFound(err) && c.withdrawn(ctx, q.Kind) {
			return
		}
		if monitors {
			monitor.Interrupted(err)
		}
		pause := min(backoff.Duration, longestPause(err))
		if watched > time.Second {
			pause = firstPause
		}
		// The longest pause depends on the error, so the backoff goes on from this one.
		backoff = await.Jittered(await.Backoff(pause, refusedPause), 0.3)
		if !await.Sleep(ctx, backoff.Step()) {
			return
		}
	}
}

func longestPause(err error) time.Duration {
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return refusedPause
	}
	return absentPause
}

// withdrawn reports whether discovery agrees that a kind is no longer served as it was. A 404 alone may be a proxy's.
func (c *Client) withdrawn(ctx context.Context, kind kinds.Kind) bool {
	known, err := c.kinds.load(ctx, time.Now())
	if err != nil {
		return false
	}
	served, err := known.find(kind.WithVersion(kind.Version))
	return errors.Is(err, kinds.ErrNoKind) || err == nil && !kinds.BuiltIn(kind.Group) && served != kind
}

// followOnce lists if there is no version, and watches until the first failure. It returns for how long it has watched.
func (c *Client) followOnce(ctx context.Context, q Query, version string, follower Follower) (watched time.Duration, err error) {
	if version == "" {
		var objects []*Object
		objects, version, err = c.List(ctx, q)
		if err != nil {
			return 0, err
		}
		follower.Reset(objects, version)
	}
	started := time.Now()
	for err == nil {
		version, err = c.stream(ctx, q, version, follower)
	}
	return time.Since(started), err
}

// stream runs one watch. If that lasts its term, it returns the version to resume from.
func (c *Client) stream(ctx context.Context, q Query, version string, follower Follower) (string, error) {
	term := wait.Jitter(watchTerm, 1).Truncate(time.Second)
	due := time.Now().Add(term)
	ctx, cancel := context.WithDeadline(ctx, due.Add(30*time.Second))
	defer cancel()
	unanswered := time.AfterFunc(requestTimeout, cancel)
	// A retry would ask a server that has just come back for the old version.
	body, err := c.query(q, "PartialObjectMetadata").MaxRetries(0).Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("timeoutSeconds", strconv.Itoa(int(term.Seconds()))).Param("resourceVersion", version).Stream(ctx)
	unanswered.Stop()
	if err != nil {
		return "", err
	}
	defer body.Close()
	if monitor, monitors := follower.(Monitor); monitors {
		monitor.Watching()
	}
	decoder := json.NewDecoder(body)
	for {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); err != nil {
			if ctx.Err() == nil && time.Until(due) < time.Second {
				return version, nil
			}
			return "", fmt.Errorf("the watch was cut off: %w", err)
		}
		if event.Type == watch.Error {
			return "", statusOf(event.Object)
		}
		object, err := Decode(q.Kind, event.Object)
		if err != nil {
			return "", err
		}
		version = object.ResourceVersion
		if event.Type != watch.Bookmark {
			follower.Change(object, event.Type == watch.Deleted)
		}
	}
}

func statusOf(raw []byte) error {
	var status metav1.Status
	if err := json.Unmarshal(raw, &status); err != nil {
		return fmt.Errorf("the watch ended with an error that cannot be read: %w", err)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

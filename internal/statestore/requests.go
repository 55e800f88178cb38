package statestore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// Requests is what people have asked of a source's writer. They are in one
// ConfigMap that the writer creates, so that RBAC can grant patch on that name
// alone, and with it no right to any record.
type Requests struct {
	// uid is that of the ConfigMap.
	uid  types.UID
	data map[string]string
}

func requestsIn(object *corev1.ConfigMap) Requests { return Requests{object.UID, object.Data} }

// Wish is a request about one App, with who made it and why.
type Wish struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Time   time.Time `json:"time"`
	// From and To are the digests of a rollback.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// String says who and why.
func (w Wish) String() string { return strings.TrimSuffix("by "+w.By+": "+w.Reason, ": ") }

// AsSuspension is the message of an App that the wish suspends. approved says that its holds have been.
func (w Wish) AsSuspension(approved bool) string {
	if approved {
		return "suspended " + w.String() + "; what is held has been approved, and goes ahead when it is resumed"
	}
	return "suspended " + w.String()
}

// The keys of the ConfigMap. Each prefix is followed by an App's name.
const (
	refreshKey     = "refresh"
	removalKey     = "removal"
	protectionKey  = "protection"
	approvePrefix  = "approve."
	suspendPrefix  = "suspend."
	resumePrefix   = "resume."
	rollbackPrefix = "rollback."
	syncPrefix     = "sync."
	removedPrefix  = "removed."
)

// wish takes what cannot be read for a wish of nobody's: a suspension stands even so.
func (r Requests) wish(key string) (wish Wish, made bool) {
	text, made := r.data[key]
	if made && json.Unmarshal([]byte(text), &wish) != nil {
		wish = Wish{By: "somebody"}
	}
	return wish, made
}

// Approves reports whether exactly the deletions of an App that a token identifies have been approved.
func (r Requests) Approves(app, heldToken string) bool {
	token, asked := r.data[approvePrefix+app]
	return asked && token == heldToken
}

// Suspension returns the wish that an App be left alone, if it stands.
func (r Requests) Suspension(app string) (Wish, bool) { return r.wish(suspendPrefix + app) }

// Resumption returns the last wish that an App go on.
func (r Requests) Resumption(app string) (Wish, bool) { return r.wish(resumePrefix + app) }

// Rollback returns the last wish that an App go back.
func (r Requests) Rollback(app string) (Wish, bool) { return r.wish(rollbackPrefix + app) }

// Differ reports whether an App's wishes are other than they were.
func (r Requests) Differ(before Requests, app string) bool {
	return slices.ContainsFunc([]string{suspendPrefix, resumePrefix, rollbackPrefix, syncPrefix}, func(prefix string) bool { return r.data[prefix+app] != before.data[prefix+app] })
}

// Mention reports whether there is any request about an App.
func (r Requests) Mention(app string) bool {
	_, approved := r.data[approvePrefix+app]
	return approved || r.Differ(Requests{}, app)
}

// nextTime is now, or else later than all wishes about an App, since they are made by many clocks.
func (r Requests) nextTime(app string) time.Time {
	next := time.Now().UTC()
	for _, prefix := range []string{suspendPrefix, resumePrefix, rollbackPrefix, removedPrefix} {
		if wish, _ := r.wish(prefix + app); !wish.Time.Before(next) {
			next = wish.Time.Add(time.Millisecond)
		}
	}
	return next
}

func (w Wish) encode() *string {
	encoded, _ := json.Marshal(w) // it is only text
	return new(string(encoded))
}

// Approve asks for the held deletions that a token identifies to go ahead.
func (c *Client) Approve(ctx context.Context, source, app, heldToken string) error {
	return c.request(ctx, source, map[string]*string{approvePrefix + app: &heldToken})
}

// Suspend asks that an App be left alone.
func (c *Client) Suspend(ctx context.Context, source, app string, wish Wish) error {
	return c.wish(ctx, source, app, wish, suspendPrefix+app)
}

// Resume takes Suspend back.
func (c *Client) Resume(ctx context.Context, source, app string, wish Wish) error {
	return c.wish(ctx, source, app, wish, resumePrefix+app, suspendPrefix+app)
}

// RollBack asks for the output wish.To in place of wish.From.
func (c *Client) RollBack(ctx context.Context, source, app string, wish Wish) error {
	return c.wish(ctx, source, app, wish, rollbackPrefix+app)
}

// ForgetWishes drops the requests about an App that is gone. For as long as copies of them last, it notes when.
func (c *Client) ForgetWishes(ctx context.Context, source, app string, current Requests) error {
	keys := map[string]*string{}
	for key := range current.data {
		if removal, _ := current.wish(key); strings.HasPrefix(key, removedPrefix) && time.Since(removal.Time) > copiesLast {
			keys[key] = nil
		}
	}
	for _, prefix := range []string{suspendPrefix, resumePrefix, rollbackPrefix} {
		if _, made := current.data[prefix+app]; made {
			keys[removedPrefix+app] = Wish{By: "trimtab", Time: current.nextTime(app)}.encode()
		}
		keys[prefix+app] = nil
	}
	keys[approvePrefix+app], keys[syncPrefix+app] = nil, nil
	return c.request(ctx, source, keys)
}

// wish stores one about an App under a key, in place of the keys that it ends.
func (c *Client) wish(ctx context.Context, source, app string, wish Wish, key string, ends ...string) error {
	all, err := c.AllRequests(ctx)
	if err != nil {
		return err
	}
	wish.Time = all[source].nextTime(app)
	keys := map[string]*string{key: wish.encode()}
	for _, ended := range ends {
		keys[ended] = nil
	}
	stored, err := c.patchRequests(ctx, source, keys)
	if err != nil {
		return err
	}
	for key, text := range keys {
		if text == nil {
			c.Copies.Drop(requestsIn(stored), key)
		} else if isRestraint(key) {
			c.Copies.Keep(requestsIn(stored), key, *text)
		}
	}
	return nil
}

// NoteRemoval keeps the latest milestone that any removed App had passed.
func (c *Client) NoteRemoval(ctx context.Context, source, milestone string) error {
	return c.request(ctx, source, map[string]*string{removalKey: &milestone})
}

// LastRemoval returns what NoteRemoval has kept, or "".
func (r Requests) LastRemoval() string { return r.data[removalKey] }

// NoteProtection keeps the milestone at which the source last protected an object from deletion.
func (c *Client) NoteProtection(ctx context.Context, source, milestone string) error {
	return c.request(ctx, source, map[string]*string{protectionKey: &milestone})
}

// LastProtection returns what NoteProtection has kept, or "".
func (r Requests) LastProtection() string { return r.data[protectionKey] }

// AllRequests reads the requests of every source, by its name.
func (c *Client) AllRequests(ctx context.Context) (map[string]Requests, error) {
	list, err := c.ConfigMaps.List(ctx, c.Selector("", "", "requests"))
	if err != nil {
		return nil, fmt.Errorf("reading the requests: %w", err)
	}
	all := map[string]Requests{}
	for _, object := range list.Items {
		all[object.Labels[SourceLabel]] = requestsIn(&object)
	}
	return all, nil
}

// Refresh asks a source's writer to look at the source now.
func (c *Client) Refresh(ctx context.Context, source string) error {
	return c.request(ctx, source, map[string]*string{refreshKey: stamp()})
}

// Sync is Refresh, and asks for a thorough pass over one App.
func (c *Client) Sync(ctx context.Context, source, app string) error {
	return c.request(ctx, source, map[string]*string{refreshKey: stamp(), syncPrefix + app: stamp()})
}

func stamp() *string { return new(time.Now().UTC().Format(time.RFC3339Nano)) }

// Syncs reports whether a Sync of an App has been asked for since before.
func (r Requests) Syncs(before Requests, app string) bool {
	return before.data != nil && r.data[syncPrefix+app] != before.data[syncPrefix+app]
}

// Refreshes reports whether a Refresh has been asked for since before.
func (r Requests) Refreshes(before Requests) bool {
	return r.data[refreshKey] != before.data[refreshKey]
}

// request sets keys, or with nil removes them.
func (c *Client) request(ctx context.Context, source string, keys map[string]*string) error {
	_, err := c.patchRequests(ctx, source, keys)
	return err
}

func (c *Client) patchRequests(ctx context.Context, source string, keys map[string]*string) (*corev1.ConfigMap, error) {
	patch, err := json.Marshal(map[string]map[string]*string{"data": keys})
	if err != nil {
		return nil, err
	}
	send := func() (*corev1.ConfigMap, error) {
		return c.ConfigMaps.Patch(ctx, c.Meta("requests", source, "").Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if object, err := send(); !apierrors.IsNotFound(err) {
		return object, err
	}
	if _, err := c.Requests(ctx, source); err != nil {
		return nil, err
	}
	return send()
}

// Requests reads a source's requests, and creates their ConfigMap if it is missing.
func (c *Client) Requests(ctx context.Context, source string) (Requests, error) {
	meta := c.Meta("requests", source, "")
	object, err := c.ConfigMaps.Get(ctx, meta.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object, err = c.ConfigMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{FormatKey: strconv.Itoa(Format)}}, metav1.CreateOptions{})
	}
	if err != nil {
		return Requests{}, err
	}
	return requestsIn(object), nil
}

// WatchRequests calls changed with a source's requests, at first and whenever
// they change, until ctx ends. The deletion of their ConfigMap takes none back.
func (c *Client) WatchRequests(ctx context.Context, source string, changed func(Requests)) {
	name := fields.OneTermEqualSelector("metadata.name", c.Meta("requests", source, "").Name)
	c.Watch(ctx, metav1.ListOptions{FieldSelector: name.String()}, func(object *corev1.ConfigMap, deleted bool) {
		if !deleted {
			changed(requestsIn(object))
		}
	})
}

package inventory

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
	"k8s.io/client-go/tools/cache"
)

// Requests is what people have asked of a source's writer. They are in one
// ConfigMap that the writer creates, so that RBAC can grant patch on that name
// alone, and with it no right to any record.
type Requests struct{ data map[string]string }

const approvePrefix = "approve."

// Approves reports whether exactly the deletions that record holds have been approved.
func (r Requests) Approves(record *Record) bool {
	token, asked := r.data[approvePrefix+record.App]
	return asked && token == record.HeldToken()
}

// Approve asks for the deletions that record holds, and no others, to go
// ahead. Like every request, it needs no Lease.
func (s *Store) Approve(ctx context.Context, record *Record) error {
	return s.request(ctx, record.Source, map[string]*string{approvePrefix + record.App: new(record.HeldToken())})
}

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

const (
	suspendPrefix  = "suspend."
	resumePrefix   = "resume."
	rollbackPrefix = "rollback."
	syncPrefix     = "sync."
)

// wish takes what cannot be read for a wish of nobody's: a suspension stands even so.
func (r Requests) wish(key string) (wish Wish, made bool) {
	text, made := r.data[key]
	if made && json.Unmarshal([]byte(text), &wish) != nil {
		wish = Wish{By: "somebody"}
	}
	return wish, made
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

func (w Wish) encode() *string {
	w.Time = time.Now().UTC()
	encoded, _ := json.Marshal(w) // it is only text
	return new(string(encoded))
}

// Suspend asks that an App be neither synced nor repaired until it is resumed.
func (s *Store) Suspend(ctx context.Context, record *Record, wish Wish) error {
	return s.request(ctx, record.Source, map[string]*string{suspendPrefix + record.App: wish.encode()})
}

// Resume ends a suspension, and has a drain that timed out tried again.
func (s *Store) Resume(ctx context.Context, record *Record, wish Wish) error {
	return s.request(ctx, record.Source, map[string]*string{suspendPrefix + record.App: nil, resumePrefix + record.App: wish.encode()})
}

// RollBack asks for a stored output in place of the one that record has seen.
// It lapses if the App changes first.
func (s *Store) RollBack(ctx context.Context, record *Record, to OutputRef, wish Wish) error {
	wish.From, wish.To = record.Progress.Seen, to.Digest
	return s.request(ctx, record.Source, map[string]*string{rollbackPrefix + record.App: wish.encode()})
}

// ForgetWishes drops the requests about an App that is gone.
func (s *Store) ForgetWishes(ctx context.Context, source, app string) error {
	return s.request(ctx, source, map[string]*string{suspendPrefix + app: nil, resumePrefix + app: nil, rollbackPrefix + app: nil, approvePrefix + app: nil, syncPrefix + app: nil})
}

// AllRequests reads the requests of every source, by its name.
func (s *Store) AllRequests(ctx context.Context) (map[string]Requests, error) {
	list, err := s.configMaps.List(ctx, s.selector("", "", "requests"))
	if err != nil {
		return nil, fmt.Errorf("reading the requests: %w", err)
	}
	all := map[string]Requests{}
	for _, object := range list.Items {
		all[object.Labels[sourceLabel]] = Requests{object.Data}
	}
	return all, nil
}

const refreshKey = "refresh"

// Refresh asks a source's writer to look at the source now.
func (s *Store) Refresh(ctx context.Context, source string) error {
	return s.request(ctx, source, map[string]*string{refreshKey: stamp()})
}

// Sync is Refresh, and has one App compared whole and its failure tried again.
func (s *Store) Sync(ctx context.Context, record *Record) error {
	return s.request(ctx, record.Source, map[string]*string{refreshKey: stamp(), syncPrefix + record.App: stamp()})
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
func (s *Store) request(ctx context.Context, source string, keys map[string]*string) error {
	patch, err := json.Marshal(map[string]map[string]*string{"data": keys})
	if err != nil {
		return err
	}
	send := func() error {
		_, err := s.configMaps.Patch(ctx, s.meta("requests", source, "").Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	if err := send(); !apierrors.IsNotFound(err) {
		return err
	}
	if _, err := s.Requests(ctx, source); err != nil {
		return err
	}
	return send()
}

// Requests reads a source's requests, and creates their ConfigMap if it is missing.
func (s *Store) Requests(ctx context.Context, source string) (Requests, error) {
	meta := s.meta("requests", source, "")
	object, err := s.configMaps.Get(ctx, meta.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object, err = s.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{formatKey: strconv.Itoa(format)}}, metav1.CreateOptions{})
	}
	if err != nil {
		return Requests{}, err
	}
	return Requests{object.Data}, nil
}

// WatchRequests calls changed with a source's requests, at first and whenever
// they change, until ctx ends.
func (s *Store) WatchRequests(ctx context.Context, source string, changed func(Requests)) {
	name := fields.OneTermEqualSelector("metadata.name", s.meta("requests", source, "").Name)
	report := func(object any) { changed(Requests{object.(*corev1.ConfigMap).Data}) }
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(s.core.RESTClient(), "configmaps", s.namespace, name),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: report, UpdateFunc: func(_, object any) { report(object) }},
	})
	controller.RunWithContext(ctx)
}

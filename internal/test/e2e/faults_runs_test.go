package e2e

import (
	"context"
	"fmt"
	"maps"
	"sync"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
)

// run is a Job of the fault test. Its hook has the image of the change that it belongs to.
type run struct{ name, image string }

// runs is a kube.Follower that checks that no Job which has finished runs again.
type runs struct {
	violate func(string)
	stop    func()

	mu sync.Mutex
	// finished holds the UID with which each has finished, and seen whether each UID has.
	finished map[run]string
	seen     map[string]bool
}

// follow watches the Jobs until stop is called.
func (r *runs) follow(e *env) {
	query := kube.Query{Kind: e.ref("Job.batch/any").Kind, Namespace: e.expand(shopNamespace), Full: true}
	ctx, cancel := context.WithCancel(e.Context())
	var following sync.WaitGroup
	following.Go(func() { e.client.Follow(ctx, query, "", r) })
	r.stop = func() {
		cancel()
		following.Wait()
	}
}

func (r *runs) Reset(objects []*kube.Object, _ string) {
	for _, object := range objects {
		r.Change(object, false)
	}
}

func (r *runs) Change(object *kube.Object, _ bool) {
	var job batchv1.Job
	if err := object.Into(&job); err != nil {
		r.violate(err.Error())
		return
	}
	this, uid := run{job.Name, job.Spec.Template.Spec.Containers[0].Image}, string(job.UID)
	r.mu.Lock()
	defer r.mu.Unlock()
	hadFinished, known := r.seen[uid]
	if !known && r.finished[this] != "" {
		r.violate(fmt.Sprintf("the Job %s with the image %s had finished, and was created again at %s", this.name, this.image, job.CreationTimestamp))
	}
	r.seen[uid] = job.Status.CompletionTime != nil
	if r.seen[uid] && !hadFinished {
		r.finished[this] = uid
	}
}

// allowAgain lets the Jobs of a name run once more, as a person has asked for that.
func (r *runs) allowAgain(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.finished, func(earlier run, _ string) bool { return earlier.name == name })
}

func (r *runs) allowHookAgain() { r.allowAgain("migrate") }

func (r *runs) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.seen)
}

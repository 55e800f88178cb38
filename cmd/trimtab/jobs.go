package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/report/statusbranch"
	"github.com/trimtab-dev/trimtab/internal/setup"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// place is one source in one cluster.
type place struct {
	source, cluster string
	// Text names them only where there are several.
	manySources, manyClusters bool
}

func (p place) name(app string) string {
	if p.manySources {
		app = path.Join(p.source, app)
	}
	if p.manyClusters {
		app = strings.TrimSpace(app + " in " + p.cluster)
	}
	return app
}

// task is a one-shot command's work in one place.
type task struct {
	place place
	job   trimsync.Job
	from  v1alpha1.Source
	to    v1alpha1.Cluster
}

// withTraces runs do with the copies of the milestones: a daemon's on the
// status branch, and those that earlier commands have left in the user's cache.
func (t *task) withTraces(c setup.Setup, cluster *trimsync.Cluster, do func() error) error {
	branch, err := statusbranch.OpenBranch(t.from, t.job, c.Config.Origin, cluster.Name(), "")
	if err != nil {
		return err
	}
	if branch != nil {
		defer branch.Repo.Close()
	}
	t.job.Traces = statusbranch.OpenTraces(c, cluster, t.job, branch, "")
	return do()
}

// withTasks opens the sources that the flags mean, for as long as do runs.
func (s *sourceFlags) withTasks(do func(setup.Setup, []task) error) error {
	c, err := s.global.setup(s.overlay)
	if err != nil {
		return err
	}
	var tasks []task
	for _, source := range c.Config.Sources {
		if source.AllowedHosts == nil {
			source.AllowedHosts = []string{"*"}
		}
		opened, err := setup.Open(source, setup.Folders{})
		if err != nil {
			return err
		}
		defer opened.Close()
		for i, job := range c.Jobs(source, opened) {
			to := c.Destinations(&source)[i]
			t := task{job: job, from: source, to: to}
			t.job.App = s.app
			t.place = place{
				source: job.SourceName(), cluster: cmp.Or(to.Name, "default"),
				manySources: len(c.Config.Sources) > 1, manyClusters: len(c.Destinations(nil)) > 1,
			}
			tasks = append(tasks, t)
		}
	}
	if tasks == nil {
		return errors.New("the Configuration has no source that reaches a cluster; add one, or give a SOURCE")
	}
	return do(c, tasks)
}

// result is what became of a task.
type result[T any] struct {
	place place
	value T
	err   error
}

// inClusters does the tasks side by side. One that fails keeps no other from its work.
func inClusters[T any](ctx context.Context, s *sourceFlags, do func(*trimsync.Cluster, task) (T, error)) (results []result[T], err error) {
	err = s.withTasks(func(c setup.Setup, tasks []task) error {
		results = make([]result[T], len(tasks))
		failures := make([]error, len(tasks))
		connections := map[string]func() (*trimsync.Cluster, error){}
		for _, to := range c.Destinations(nil) {
			connections[to.Name] = sync.OnceValues(func() (*trimsync.Cluster, error) { return c.Reach(ctx, to) })
		}
		var running sync.WaitGroup
		for i, t := range tasks {
			running.Go(func() {
				defer t.job.Fleet.Done(t.to.Name)
				cluster, err := connections[t.to.Name]()
				if err == nil {
					t.place.cluster = cluster.Name()
					t.job.Progress = s.global.progress(t.place)
					err = t.withTraces(c, cluster, func() (err error) {
						results[i].value, err = do(cluster, t)
						return err
					})
				}
				results[i].place = t.place
				results[i].err = err
				failures[i] = t.place.explain(err)
			})
		}
		running.Wait()
		return errors.Join(failures...)
	})
	return results, err
}

func (p place) explain(err error) error {
	if err == nil || p.name("") == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.name(""), err)
}

package source

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/fetch/outage"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// copyPatience is how long a server gets at first, where a copy on disk could answer in its place.
const copyPatience = 10 * time.Second

// poller fetches one remote, and keeps it current.
type poller struct {
	remotes *Remotes
	key     string
	known   *remote
	fetcher fetcher
	disk    *diskCopy
}

// run returns once the remote is forgotten.
func (p *poller) run(ctx context.Context) {
	if p.fetcher.close != nil {
		defer p.fetcher.close()
	}
	failure := p.start(ctx)
	p.announce()
	var polls pace
	for {
		wait := polls.next(time.Duration(p.fetcher.intervals)*p.remotes.options.Interval, failure != nil)
		damaged := p.fetcher.damaged
		if failure != nil {
			damaged = nil // the next try is soon enough
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-damaged:
		}
		failure = p.poll(ctx, failure)
	}
}

// start finds the first answer. What can move is asked of the server even if it is on disk.
func (p *poller) start(ctx context.Context) error {
	onDisk := p.disk.exists()
	if onDisk && p.fetcher.immutable {
		if p.takeCopy(nil) {
			return nil
		}
		onDisk = false
	}
	patience := limit.GitTimeout
	if onDisk {
		patience = copyPatience
	}
	_, err := p.refresh(ctx, patience)
	if onDisk && outage.Is(err) && p.takeCopy(err) {
		slog.Warn("a remote cannot be reached, and its copy on disk is used", "remote", redact.URLs(p.key), "error", err)
	}
	return err
}

// announce hands out the first answer.
func (p *poller) announce() {
	p.remotes.mu.Lock()
	p.known.answered = true
	close(p.known.ready)
	var followers []*Follower
	if p.known.givenUp {
		followers = slices.Collect(maps.Keys(p.remotes.followers))
	}
	p.remotes.mu.Unlock()
	for _, follower := range followers {
		follower.changed()
	}
}

// takeCopy answers from the disk. why is the outage that makes that necessary, if any.
func (p *poller) takeCopy(why error) bool {
	found, ok := p.disk.load()
	if !ok {
		return false
	}
	p.remotes.mu.Lock()
	defer p.remotes.mu.Unlock()
	p.known.answer = answer{fetched: found, outage: why}
	return true
}

// poll looks again if that can be of use. before is the last look's failure.
func (p *poller) poll(ctx context.Context, before error) error {
	p.remotes.mu.Lock()
	followers := slices.Collect(maps.Keys(p.remotes.followers))
	current := p.known.answer
	p.remotes.mu.Unlock()
	if followers == nil {
		return before
	}
	if current.final && current.outage == nil {
		p.disk.update(current.fetched)
		return nil
	}
	changed, err := p.refresh(ctx, limit.GitTimeout)
	if err != nil && before == nil && ctx.Err() == nil {
		slog.Warn("a remote cannot be polled, and stays as it was", "remote", redact.URLs(p.key), "error", err)
	}
	if changed {
		for _, follower := range followers {
			follower.changed()
		}
	}
	return err
}

func (p *poller) refresh(ctx context.Context, patience time.Duration) (changed bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := p.fetcher.fetch(bounded)
	p.remotes.mu.Lock()
	before := p.known.answer
	after := before.next(found, err)
	p.known.answer = after
	p.remotes.mu.Unlock()
	if errors.Is(err, download.ErrUnchanged) && before.digest != "" {
		return false, nil
	}
	// A tag that is gone must not come back in the next outage.
	if err == nil || errors.Is(err, gitrepo.ErrNoRef) {
		p.disk.update(after.fetched)
	}
	return !before.sameAs(after), err
}

// answer is what Remotes says of a remote.
type answer struct {
	fetched
	err error
	// outage is set while the server has not been heard from yet.
	outage error
}

// next returns the answer that holds after a fetch.
func (a answer) next(found fetched, err error) answer {
	heard := a.digest != "" && a.outage == nil
	switch {
	case err == nil:
		return answer{fetched: found}
	// A ref that is gone is an answer, where any other failure may pass.
	case heard && !errors.Is(err, gitrepo.ErrNoRef):
		return a
	case !outage.Is(err):
		return answer{err: err}
	case a.digest != "":
		return a
	}
	return answer{err: err, outage: err}
}

func (a answer) sameAs(other answer) bool {
	return a.digest == other.digest && (a.outage == nil) == (other.outage == nil)
}

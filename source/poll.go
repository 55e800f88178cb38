package source

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/fetch/outage"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// copyTimeout is how long a server gets at first, where a copy on disk could answer in its place.
const copyTimeout = 10 * time.Second

// poller fetches one remote, and keeps it current.
type poller struct {
	remotes *Remotes
	name    string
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
	var delay pollDelay
	for {
		wait := delay.next(time.Duration(p.fetcher.intervals)*p.remotes.options.Interval, failure != nil)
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
	timeout := limit.GitTimeout
	if onDisk {
		timeout = copyTimeout
	}
	_, err := p.refresh(ctx, timeout)
	if onDisk && outage.Is(err) && p.takeCopy(err) {
		slog.Warn("a remote cannot be reached, and its copy on disk is used", "remote", redact.URLs(p.name), "error", err)
	}
	return err
}

// announce hands out the first answer.
func (p *poller) announce() {
	p.remotes.mu.Lock()
	p.known.answered = true
	close(p.known.ready)
	givenUp := p.known.givenUp
	p.remotes.mu.Unlock()
	if givenUp {
		p.remotes.changed.Send(struct{}{})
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
	followed := len(p.remotes.followers) > 0
	current := p.known.answer
	p.remotes.mu.Unlock()
	if !followed {
		return before
	}
	if current.fetched.final && current.outage == nil {
		p.disk.update(current.fetched)
		return nil
	}
	changed, err := p.refresh(ctx, limit.GitTimeout)
	if err != nil && before == nil && ctx.Err() == nil && !isWithdrawn(err) {
		slog.Warn("a remote cannot be polled, and stays as it was", "remote", redact.URLs(p.name), "error", err)
	}
	if changed {
		p.remotes.changed.Send(struct{}{})
	}
	return err
}

func (p *poller) refresh(ctx context.Context, timeout time.Duration) (changed bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := p.fetcher.fetch(bounded)
	p.remotes.mu.Lock()
	before := p.known.answer
	after := before.next(found, err)
	p.known.answer = after
	p.remotes.mu.Unlock()
	if errors.Is(err, download.ErrUnchanged) && before.fetched.digest != "" {
		return false, nil
	}
	// A tag that is gone must not come back in the next outage.
	if err == nil || isWithdrawn(err) {
		p.disk.update(after.fetched)
	}
	return !before.sameAs(after), err
}

// answer is what Remotes says of a remote.
type answer struct {
	fetched fetched
	err     error
	// outage is set while the server has not been heard from yet.
	outage error
}

// next returns the answer that holds after a fetch.
func (a answer) next(found fetched, err error) answer {
	heard := a.fetched.digest != "" && a.outage == nil
	switch {
	case err == nil:
		return answer{fetched: found}
	case heard && !isWithdrawn(err):
		return a
	case !outage.Is(err):
		return answer{err: err}
	case a.fetched.digest != "":
		return a
	}
	return answer{err: err, outage: err}
}

// isWithdrawn is true if a ref is gone, or names something that is not signed.
// That is an answer, where any other failure may pass.
func isWithdrawn(err error) bool {
	return errors.Is(err, gitrepo.ErrNoRef) || errors.Is(err, download.ErrNoArtifact) || errors.Is(err, ErrUntrusted)
}

func (a answer) sameAs(other answer) bool {
	return a.fetched.digest == other.fetched.digest && (a.outage == nil) == (other.outage == nil)
}

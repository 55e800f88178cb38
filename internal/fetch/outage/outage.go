// Package outage tells a server that is away from one that has answered no.
package outage

import (
	"errors"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// httpError is an error that stands for a status of HTTP.
type httpError interface {
	error
	StatusCode() int
}

var _ httpError = (*githttp.Err)(nil)

// Is reports whether err says that a server could not be reached, hung up, ran
// out of time or is in trouble itself. A refusal, an absence, a bad certificate
// and wrong content are answers.
func Is(err error) bool {
	// go-git's wrapper has no Unwrap.
	if wrapper, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		return Is(wrapper.Err)
	}
	if answer, ok := errors.AsType[httpError](err); ok {
		return isPassing(answer.StatusCode())
	}
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return isPassing(answer.StatusCode)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // which is how crypto/tls passes on a refusal
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return true
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func isPassing(status int) bool {
	return status >= http.StatusInternalServerError || slices.Contains([]int{http.StatusRequestTimeout, http.StatusTooManyRequests}, status)
}

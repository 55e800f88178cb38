package forge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

var errShape = errors.New("the reply is not what the forge's API describes; check the forge's type and URL, and any proxy in front of it")

// refusal is a reply that is no success. Its body is there to be searched,
// never to be shown.
type refusal struct {
	reply  reply
	scopes string
}

func (r *refusal) Error() string {
	answer := strings.TrimSpace(fmt.Sprintf("the forge answered %d %s", r.reply.status, http.StatusText(r.reply.status)))
	switch r.reply.status {
	case http.StatusUnauthorized:
		return answer + "; the token is wrong, expired or revoked, so replace it"
	case http.StatusForbidden:
		return answer + "; check the token's scopes: it needs " + r.scopes
	case http.StatusNotFound:
		return answer + "; check the repository's name, and that the token has the right to see it"
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return answer + "; it takes the request to be invalid"
	}
	return answer
}

func (r *refusal) Is(target error) bool {
	return target == ErrNotFound && r.reply.status == http.StatusNotFound
}

// refused reports whether err is a reply with status, whose body holds words.
func refused(err error, status int, words string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.reply.status == status && bytes.Contains(r.reply.body, []byte(words))
}

// safe makes a client's error fit to show. What is not the failure of a request
// comes from decoding its reply, and may quote it.
func safe(err error) error {
	if _, failed := errors.AsType[*url.Error](err); failed || err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return errShape
}

// inconclusive is for a 404 that must not be taken to mean that what the
// caller looks for does not exist.
func inconclusive(err error) error {
	if errors.Is(err, ErrNotFound) {
		return errors.New(err.Error())
	}
	return err
}

package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	replyBytes     = 32 << 20
)

// transport lies under every forge's client. The client gets a reply only if
// it is a success in JSON or a safe redirect. Anything else is made an error
// here, so that no client retries it or quotes its body.
type transport struct {
	origin string
	token  func(context.Context) (string, error)
	next   http.RoundTripper
	// scopes tells the reader of a 403 what the token needs.
	scopes string

	throttle throttle
	cache    cache
}

func newTransport(api *url.URL, o Options, scopes string) *transport {
	t := &transport{origin: origin(api), token: o.Token, next: o.Transport, scopes: scopes}
	if t.next == nil {
		t.next = http.DefaultTransport
	}
	return t
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// reply is a response that has been read to its end.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), requestTimeout, fmt.Errorf("the forge did not answer within %s", requestTimeout))
	defer cancel()
	request = request.Clone(ctx)
	if err := t.admit(request); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	known := t.cache.condition(request)
	r, err := t.send(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := t.throttle.observe(r); err != nil {
		return nil, err
	}
	if r.status == http.StatusNotModified && known != nil {
		r = known.refreshed(r.header)
	}
	if err := t.judge(request, r); err != nil {
		return nil, err
	}
	t.cache.keep(request, r)
	return &http.Response{
		StatusCode: r.status, Header: r.header.Clone(), Request: request,
		Body: io.NopCloser(bytes.NewReader(r.body)), ContentLength: int64(len(r.body)),
	}, nil
}

// admit signs a request, if it may be sent.
func (t *transport) admit(request *http.Request) error {
	if origin(request.URL) != t.origin {
		return fmt.Errorf("the token is only for %s", t.origin)
	}
	if err := t.throttle.check(); err != nil {
		return err
	}
	token, err := t.currentToken(request.Context())
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("User-Agent", "trimtab")
	return nil
}

func (t *transport) currentToken(ctx context.Context) (string, error) {
	token, err := t.token(ctx)
	switch {
	case err != nil:
		return "", fmt.Errorf("the forge's token: %w", err)
	case token == "":
		// Without one, a public repository would answer some requests and not others.
		return "", errors.New("the forge's token is empty")
	}
	return token, nil
}

func (t *transport) send(request *http.Request) (reply, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, replyBytes+1))
	if len(body) > replyBytes {
		err = fmt.Errorf("the forge's reply is larger than %d MiB", replyBytes>>20)
	}
	return reply{response.StatusCode, response.Header, body}, err
}

func (t *transport) judge(request *http.Request, r reply) error {
	switch {
	case r.status/100 == 3 && r.header.Get("Location") != "":
		return t.judgeRedirect(request, r)
	case r.status/100 != 2:
		return &refusal{reply: r, scopes: t.scopes}
	case !json.Valid(r.body):
		return errors.New("the reply is not JSON; check the forge's URL, and any proxy in front of it")
	case r.null():
		return errShape
	}
	return nil
}

// null reports whether r is null, which GitLab's client takes for an empty list,
// or a list with a null in it, on which it panics. A null with a count is how
// Gitea writes an empty timeline.
func (r reply) null() bool {
	var items []*json.RawMessage
	if json.Unmarshal(r.body, &items) != nil {
		return false
	}
	return slices.Contains(items, nil) || items == nil && r.header.Get("X-Total-Count") == ""
}

// judgeRedirect lets through the redirects that lead to a renamed repository.
func (t *transport) judgeRedirect(request *http.Request, r reply) error {
	target, err := request.URL.Parse(r.header.Get("Location"))
	switch {
	case err != nil:
		return errors.New("the forge redirects to an address that cannot be parsed; check its URL")
	case origin(target) != t.origin:
		return fmt.Errorf("the forge redirects to %s, which does not get the token; check its URL", origin(target))
	case request.Method != http.MethodGet && r.status != http.StatusTemporaryRedirect && r.status != http.StatusPermanentRedirect:
		// It would be followed with a GET, whose success would pass for that of the write.
		return errors.New("the forge redirects a write; if the repository has moved, use its new name")
	}
	return nil
}

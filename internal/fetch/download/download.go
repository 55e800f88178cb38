// Package download fetches single files over HTTP, charts from chart repositories,
// and charts, artifacts and signatures from OCI registries, within limits.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// File is a URL that may be fetched again and again. It belongs to one goroutine.
type File struct {
	Client *http.Client
	URL    string
	// Limit is the most bytes that it may have.
	Limit int64
	// Archive is true if it is compressed itself. Some servers give that as its
	// Content-Encoding, which must then not be undone.
	Archive bool

	etag, modified string
}

// ErrUnchanged means that a file is as it was at the last Fetch.
var ErrUnchanged = errors.New("not modified")

// errBadURL stands in for the parser's error, which would quote a password.
var errBadURL = errors.New("the URL cannot be parsed")

// Fetch returns the file's content.
func (f *File) Fetch(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return nil, errBadURL
	}
	if f.Archive {
		request.Header = asStored()
	}
	if f.etag != "" {
		request.Header.Set("If-None-Match", f.etag)
	} else if at, err := http.ParseTime(f.modified); err == nil {
		request.Header.Set("If-Modified-Since", at.Format(http.TimeFormat))
	}
	response, err := f.Client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // its URL may be a signed one
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified {
		return nil, ErrUnchanged
	}
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, f.Limit+1))
	if int64(len(content)) > f.Limit {
		return nil, tooLarge(f.Limit)
	}
	if header := response.Header; err == nil {
		// A file written in this very second could change again with the same time.
		f.etag = header.Get("ETag")
		f.modified = header.Get("Last-Modified")
		if f.modified == header.Get("Date") {
			f.modified = ""
		}
	}
	return content, err
}

// asStored is the header of a request whose answer is to be neither encoded nor decoded.
func asStored() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

// statusError is an answer other than the file.
type statusError int

func (s statusError) StatusCode() int { return int(s) }

func (s statusError) Error() string {
	return fmt.Sprintf("the server answers %d %s%s", int(s), http.StatusText(int(s)), remedies[int(s)])
}

var remedies = map[int]string{
	http.StatusUnauthorized: "; the token or password for this host is missing, wrong or expired",
	http.StatusForbidden:    "; the token for this host is missing, or lacks the right to this",
	http.StatusNotFound:     "; check the URL",
}

func tooLarge(bytes int64) error {
	return fmt.Errorf("it is past the limit of %d MiB for a download", bytes>>20)
}

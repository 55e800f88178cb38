package gittest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// Server is git's own smart HTTP server in front of one repository.
type Server struct {
	// URL is the repository's.
	URL string
	// Down makes every request fail.
	Down atomic.Bool
	// Polls and Fetches count requests for refs and for objects.
	Polls, Fetches atomic.Int64
	// Bytes counts those of the replies.
	Bytes atomic.Int64

	backend http.Handler
}

// Handler returns the repository's server without starting it.
func (r *Repo) Handler() *Server {
	return &Server{backend: &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(r.Bare), "GIT_HTTP_EXPORT_ALL=1"},
	}}
}

// Serve serves the repository until the test ends.
func (r *Repo) Serve() *Server {
	s := r.Handler()
	server := httptest.NewServer(s)
	r.t.Cleanup(server.Close)
	s.URL = server.URL + "/" + filepath.Base(r.Bare)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// CGI cannot take a chunked body.
	body, err := io.ReadAll(r.Body)
	if err != nil || s.Down.Load() {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	switch {
	case strings.HasSuffix(r.URL.Path, "/git-upload-pack"):
		s.Fetches.Add(1)
	case r.URL.Query().Get("service") == "git-upload-pack":
		s.Polls.Add(1)
	}
	s.backend.ServeHTTP(counted{w, &s.Bytes}, r)
}

type counted struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (c counted) Write(content []byte) (int, error) {
	c.bytes.Add(int64(len(content)))
	return c.ResponseWriter.Write(content)
}

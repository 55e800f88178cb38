package forgetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"
)

// object is written out field by field from a forge's reference, and not with
// its client's types, so that a client that misreads the reference is caught.
type object = map[string]any

// answer is an endpoint's reply.
type answer struct {
	status int
	body   any
	// next is the number of the next page, or zero.
	next int
}

func found(body any) answer   { return answer{status: http.StatusOK, body: body} }
func created(body any) answer { return answer{status: http.StatusCreated, body: body} }

func refuse(status int, message string) answer {
	return answer{status: status, body: object{"message": message}}
}

func notFound() answer { return refuse(http.StatusNotFound, "Not Found") }

// endpoint runs with the Server locked.
type endpoint func(*http.Request) answer

// dialect is what tells one forge's API from another's.
type dialect struct {
	endpoints map[string]endpoint
	// named reports whether a request's path names the repository, or none.
	named func(*http.Request) bool
	// link says in the header which page follows.
	link func(header http.Header, r *http.Request, a answer)
}

func (s *Server) start(t testing.TB, d dialect) *Server {
	mux := http.NewServeMux()
	for pattern, e := range d.endpoints {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			defer s.lock()()
			a := notFound()
			if r.Header.Get("Authorization") != "Bearer "+Token {
				a = refuse(http.StatusUnauthorized, "Bad credentials")
			} else if d.named(r) {
				a = e(r)
			}
			body, _ := json.Marshal(a.body)
			if r.Method == http.MethodGet && a.status == http.StatusOK {
				etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
				w.Header().Set("ETag", etag)
				if r.Header.Get("If-None-Match") == etag {
					a.status = http.StatusNotModified
					body = nil
				}
			}
			if a.status != http.StatusNotModified {
				s.spent++
			}
			d.link(w.Header(), r, a)
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.WriteHeader(a.status)
			_, _ = w.Write(body)
		})
	}
	s.t = t
	s.pageSize = 2
	s.front = startFront(t, mux)
	return s
}

// page answers with the page of items that r asks for.
func page[Item any](s *Server, r *http.Request, items []Item, write func(Item) object) answer {
	number, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size, err := strconv.Atoi(r.URL.Query().Get("per_page"))
	if err != nil || size < 1 {
		size = 20
	}
	number = max(number, 1)
	size = min(size, s.pageSize)
	objects := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		objects = append(objects, write(item))
	}
	a := found(objects)
	if number*size < len(items) {
		a.next = number + 1
	}
	return a
}

// ordered puts items, which are oldest first, in the order that parameter asks for. The default is newest first.
func ordered[Item any](r *http.Request, parameter string, items []Item) []Item {
	if r.URL.Query().Get(parameter) != "asc" {
		slices.Reverse(items)
	}
	return items
}

// onPull is an endpoint under the pull request {number}.
func (s *Server) onPull(e func(*http.Request, *pull) answer) endpoint {
	return func(r *http.Request) answer {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.pulls) {
			return notFound()
		}
		return e(r, s.pulls[number-1])
	}
}

// commentIn finds the comment {id}.
func (s *Server) commentIn(r *http.Request) *comment {
	if i := slices.IndexFunc(s.comments, func(c comment) bool { return fmt.Sprint(c.ID) == r.PathValue("id") }); i >= 0 {
		return &s.comments[i]
	}
	return nil
}

// fields reads a request's body. What cannot be read has no fields, and is refused for want of them.
func fields(r *http.Request) (f map[string]string) {
	_ = json.NewDecoder(r.Body).Decode(&f)
	return f
}

func longer(text string, characters int) bool { return utf8.RuneCountInString(text) > characters }

// orNull is nil, and so null in JSON, for the zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

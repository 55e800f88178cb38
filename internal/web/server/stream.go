package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Stream is a response of server-sent events.
type Stream struct{ w http.ResponseWriter }

// NewStream sets the headers.
func NewStream(w http.ResponseWriter) Stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	return Stream{w}
}

// Send queues an event whose data is a value as JSON.
func (s Stream) Send(event string, value any) {
	data, _ := json.Marshal(value) // they are plain values
	s.write(fmt.Sprintf("event: %s\ndata: %s\n\n", event, data))
}

// Flush sends what is queued, and else a comment that keeps proxies from closing the connection.
func (s Stream) Flush() error {
	s.write(":\n\n")
	return http.NewResponseController(s.w).Flush()
}

// write gives up on a client that has stopped reading, which Flush then reports.
func (s Stream) write(text string) {
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(30 * time.Second))
	_, _ = s.w.Write([]byte(text))
}

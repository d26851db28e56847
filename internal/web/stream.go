package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// heartbeat repeats the state, so that a page can tell silence from a dead connection.
	heartbeat = 2 * time.Second
	// writePatience is how long a viewer may take over one message before it is dropped.
	writePatience = 10 * time.Second
	// pingPeriod is how often a WebSocket is asked for a sign of life. Writes to a
	// phone that sleeps succeed for many minutes, and it would keep its place.
	pingPeriod = 20 * time.Second
	// maxViewers bounds a stream's memory.
	maxViewers = 1000
)

// A source returns one viewer's next message, and whether another is ready. The message lasts until the next call.
type source func() (message []byte, more bool)

// A stream wakes its viewers when something has changed. Each then takes what it lacks on its own goroutine.
type stream struct {
	// pace is the least time between two changes that a viewer is sent.
	pace time.Duration

	mu      sync.Mutex
	viewers int
	ended   bool
	// changed is closed at the next change. It is nil while nobody waits.
	changed chan struct{}
}

func (s *stream) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// end lets each viewer go once it has everything.
func (s *stream) end() {
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.wake()
}

func (s *stream) watch() (changed <-chan struct{}, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed, s.ended
}

// count adds to the viewers, and returns how many there are.
func (s *stream) count(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.viewers += change
	return s.viewers
}

// serve sends a source to one viewer, over a WebSocket if it asks for one and else as server-sent events.
func (s *stream) serve(w http.ResponseWriter, r *http.Request, next source) {
	defer s.count(-1)
	switch {
	case s.count(1) > maxViewers:
		refuse(w, r, http.StatusServiceUnavailable, fmt.Sprintf("this page already has %d viewers", maxViewers))
	case websocket.IsWebSocketUpgrade(r):
		s.serveSocket(w, r, next)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		control := http.NewResponseController(w)
		s.send(r.Context(), next, func(message []byte) error {
			_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // fails only if the write will
			if _, err := fmt.Fprintf(w, "data: %s\n\n", message); err != nil {
				return err
			}
			return control.Flush()
		})
	}
}

// upgrader leaves origins to Server.admit, which has seen every request.
var upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}

func (s *stream) serveSocket(w http.ResponseWriter, r *http.Request, next source) {
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	context.AfterFunc(ctx, func() { socket.Close() })

	alive := func(string) error { return socket.SetReadDeadline(time.Now().Add(pingPeriod + 2*writePatience)) }
	socket.SetPongHandler(alive)
	go func() {
		defer hangUp()
		_ = alive("")                 // fails only if the read will
		_, _, _ = socket.NextReader() // a page sends nothing but pongs, so this returns when it has gone
	}()

	pinged := time.Now()
	s.send(ctx, next, func(message []byte) error {
		_ = socket.SetWriteDeadline(time.Now().Add(writePatience)) // never fails
		if time.Since(pinged) >= pingPeriod {
			pinged = time.Now()
			if err := socket.WriteMessage(websocket.PingMessage, nil); err != nil {
				return err
			}
		}
		return socket.WriteMessage(websocket.TextMessage, message)
	})
}

func (s *stream) send(ctx context.Context, next source, write func([]byte) error) {
	for {
		changed, ended := s.watch()
		message, more := next()
		if write(message) != nil || ended && !more {
			return
		}
		if more {
			continue
		}
		sent := time.Now()
		select {
		case <-changed:
			time.Sleep(s.pace - time.Since(sent))
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
	}
}

// refuse answers with an error. A browser hides from a page why a WebSocket
// did not open, so one is opened, and closed with 4000 plus the status.
func refuse(w http.ResponseWriter, r *http.Request, status int, why string) {
	if !websocket.IsWebSocketUpgrade(r) || r.Header.Get("Origin") == "" {
		http.Error(w, why, status)
	} else if socket, err := upgrader.Upgrade(w, r, nil); err == nil {
		defer socket.Close()
		farewell := websocket.FormatCloseMessage(4000+status, why)
		_ = socket.WriteControl(websocket.CloseMessage, farewell, time.Now().Add(writePatience)) // it ends either way
	}
}

// Package server offers a recognizer over any transport, in the protocol of package wire.
package server

import (
	"cmp"
	"context"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/internal/engine"
)

// Defaults of a Server's limits.
const (
	DefaultMaxClients = 16
	DefaultMaxMessage = 1 << 20
	DefaultMaxBacklog = time.Minute
)

// A Recognizer is what the server needs from a speech engine.
type Recognizer interface {
	Info() engine.Info
	NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error)
}

// A Stream recognizes one connection's audio; see engine.Stream.
type Stream interface {
	Config() engine.StreamConfig
	Feed(pcm []float32)
	Flush() error
	Lag() time.Duration
	Idle() bool
	KeepUntil(position time.Duration)
	Close()
}

// Builtin is the engine as a Recognizer.
type Builtin struct{ *engine.Engine }

// NewStream implements Recognizer.
func (b Builtin) NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error) {
	return b.Engine.NewStream(cfg, emit, notify)
}

// A Server must not be copied after first use.
type Server struct {
	Recognizer Recognizer
	// Defaults fills in what a client's hello leaves out.
	Defaults engine.StreamConfig
	// Routes are the protocols offered beside the built-in one.
	Routes []Route
	// Token, if set, must come as a bearer token or as ?token=.
	Token string
	// Origins lists the web pages that may connect. Programs send no origin.
	Origins []string
	// Limits; 0 means the default.
	MaxClients, MaxMessage int
	MaxBacklog             time.Duration
	Log                    zerolog.Logger

	once     sync.Once
	stopping context.Context
	requests sync.WaitGroup
	mu       sync.Mutex
	clients  int
}

// Serve accepts clients until ctx is done. Then it tells each to try again
// later, and returns when all have left.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.once.Do(func() { s.stopping = ctx })
	server := &http.Server{
		ReadHeaderTimeout: helloTimeout,
		ErrorLog:          stdlog.New(debugWriter{s.Log}, "", 0),
		Handler:           s.handler(),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.Background(), helloTimeout)
	defer cancel()
	if server.Shutdown(patience) != nil {
		server.Close()
	}
	s.requests.Wait() // Shutdown does not wait for WebSockets
	return nil
}

// admit takes one of the places for a client.
func (s *Server) admit(*Client) *Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := cmp.Or(s.MaxClients, DefaultMaxClients); s.clients >= limit {
		return &Refusal{http.StatusServiceUnavailable, RefusedFull,
			fmt.Sprintf("the server is full at %d clients; try later, or raise its --max-clients", limit)}
	}
	s.clients++
	return nil
}

func (s *Server) leave(c *Client, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
	c.log.Debug().Err(reason).Msg("client left")
}

// BacklogLimit returns the most audio that may wait for one client.
func (s *Server) BacklogLimit() time.Duration { return cmp.Or(s.MaxBacklog, DefaultMaxBacklog) }

// MessageLimit returns the size of the largest message that a client may send.
func (s *Server) MessageLimit() int { return cmp.Or(s.MaxMessage, DefaultMaxMessage) }

// debugWriter keeps net/http's remarks on failed handshakes out of the terminal.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(p []byte) (int, error) {
	w.log.Debug().Msg(strings.TrimSpace(string(p)))
	return len(p), nil
}

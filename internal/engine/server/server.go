// Package server offers a recognizer over any transport, in the protocol of package wire.
package server

import (
	"cmp"
	"context"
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
	DefaultMaxFiles   = 8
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
	// Name tells this server from others behind the same address.
	Name string
	// Defaults fills in what a client's hello leaves out.
	Defaults engine.StreamConfig
	// Routes are the protocols offered beside the built-in one.
	Routes []Route
	// Token, if set, must come as a bearer token or as ?token=.
	Token string
	// Origins lists the web pages that may connect. Programs send no origin.
	Origins []string
	// Limits; 0 means the default.
	MaxClients, MaxFiles, MaxMessage int
	MaxBacklog                       time.Duration
	// Meter and MaxLoad, the share of the decoder that live streams may need, limit them further if both are set.
	Meter   Meter
	MaxLoad float64
	// Drain is the longest that Serve takes to return. With 0, clients are sent away at once.
	Drain time.Duration
	Log   zerolog.Logger
	// ClientLevel is the level at which clients' coming and going is logged; by default, debug.
	ClientLevel zerolog.Level

	places  places
	metrics metrics
}

// Serve accepts clients until ctx is done. Then it refuses new ones, lets
// each that it has finish its phrase and move, and returns when all have left.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	d, release := newDrain(ctx, s.Drain)
	defer release()
	var requests sync.WaitGroup
	handler := s.handler(d)
	server := &http.Server{
		ReadHeaderTimeout: helloTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          stdlog.New(debugWriter{s.Log}, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			defer requests.Done()
			// net/http forgets a connection once it is a WebSocket.
			defer context.AfterFunc(d.cutOff, func() { r.Context().Value(connKey{}).(net.Conn).Close() })()
			handler(w, r)
		}),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	// The port stays open meanwhile, so that a balancer hears why and sends its client elsewhere.
	for s.serving(d) && d.over.Err() == nil {
		time.Sleep(pollPeriod)
	}
	patience, cancel := context.WithTimeout(d.cutOff, leaveTime/2)
	defer cancel()
	if server.Shutdown(patience) != nil {
		server.Close()
	}
	requests.Wait()
	return nil
}

// connKey finds a request's connection in its context.
type connKey struct{}

// BacklogLimit returns the most audio that may wait for one client.
func (s *Server) BacklogLimit() time.Duration { return cmp.Or(s.MaxBacklog, DefaultMaxBacklog) }

// MessageLimit returns the size of the largest message that a client may send.
func (s *Server) MessageLimit() int { return cmp.Or(s.MaxMessage, DefaultMaxMessage) }

// debugWriter keeps net/http's remarks on failed handshakes out of the terminal, but not a route's panic.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(p []byte) (int, error) {
	level, text := zerolog.DebugLevel, strings.TrimSpace(string(p))
	if strings.HasPrefix(text, "http: panic") {
		level = zerolog.ErrorLevel
	}
	w.log.WithLevel(level).Msg(text)
	return len(p), nil
}

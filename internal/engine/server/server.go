// Package server offers a recognizer over any transport, in the protocol of package wire.
package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/internal/engine"
	"captions/transport"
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
	// Token, if set, must come as a bearer token or as ?token=.
	Token string
	// Origins lists the web pages that may connect. Programs send no origin.
	Origins []string
	// Limits; 0 means the default.
	MaxClients, MaxMessage int
	MaxBacklog             time.Duration
	Log                    zerolog.Logger

	mu      sync.Mutex
	clients int
}

// Serve accepts clients until ctx is done. Then it tells each to try again
// later, and returns when all have left.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var sessions sync.WaitGroup
	server := &http.Server{
		ReadHeaderTimeout: helloTimeout,
		ErrorLog:          stdlog.New(debugWriter{s.Log}, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sessions.Add(1)
			defer sessions.Done()
			s.handle(ctx, w, r)
		}),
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
	sessions.Wait() // Shutdown does not wait for WebSockets
	return nil
}

func (s *Server) handle(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		fmt.Fprintln(w, "ok")
		return
	}
	if status, err := s.admit(r); err != nil {
		s.Log.Warn().Str("client", r.RemoteAddr).Msg("refused: " + err.Error())
		transport.Refuse(w, status, err.Error())
		return
	}
	defer s.leave()
	conn, err := transport.Accept(w, r, s.MessageLimit())
	if err == nil {
		err = s.ServeConn(ctx, conn)
	}
	s.Log.Debug().Str("client", r.RemoteAddr).Err(err).Msg("client left")
}

// admit takes one of the places for a client.
func (s *Server) admit(r *http.Request) (status int, err error) {
	if origin := r.Header.Get("Origin"); origin != "" && !slices.Contains(s.Origins, origin) {
		return http.StatusForbidden, errors.New("this page's origin is not allowed; start the server with --allow-origin")
	}
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.URL.Query().Get("token"))
	if s.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) != 1 {
		return http.StatusUnauthorized, errors.New("the token is missing or wrong; give it in CAPTIONS_KEY or with --key-file")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := cmp.Or(s.MaxClients, DefaultMaxClients); s.clients >= limit {
		return http.StatusServiceUnavailable, fmt.Errorf("the server is full at %d clients; try later, or raise its --max-clients", limit)
	}
	s.clients++
	return 0, nil
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
}

// MessageLimit returns the size of the largest message that a client may send.
func (s *Server) MessageLimit() int { return cmp.Or(s.MaxMessage, DefaultMaxMessage) }

// debugWriter keeps net/http's remarks on failed handshakes out of the terminal.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(p []byte) (int, error) {
	w.log.Debug().Msg(strings.TrimSpace(string(p)))
	return len(p), nil
}

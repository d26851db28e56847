package server

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/internal/engine"
)

// ErrMoved is what a route returns for a client that it sent away because the server is shutting down.
var ErrMoved = errors.New("the server is shutting down")

// A Client is one admitted request.
type Client struct {
	server *Server
	route  Route
	log    zerolog.Logger
	ctx    context.Context
	moving <-chan struct{}
}

func (s *Server) newClient(route Route, address string) *Client {
	return &Client{
		server: s, route: route, ctx: s.stopping, moving: s.stopping.Done(),
		log: s.Log.With().Str("client", address).Str("protocol", route.Protocol).Logger(),
	}
}

// NewStream is the Recognizer's, with the stream's figures counted and its MaxLag held to the server's limit.
// The caller closes the stream.
func (c *Client) NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error) {
	cfg.MaxLag = min(cfg.MaxLag, c.server.BacklogLimit())
	return c.server.Recognizer.NewStream(cfg, emit, notify)
}

// Moving is closed when a live client should go elsewhere: the server is shutting down, and the speaker has
// paused or time is short. The route then flushes its stream, sends its protocol's retryable close, and
// returns ErrMoved.
func (c *Client) Moving() <-chan struct{} { return c.moving }

// Context is done when the time for shutting down has run out. The route must then return at once.
func (c *Client) Context() context.Context { return c.ctx }

package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/rs/zerolog"

	"captions/asr"
	"captions/internal/engine"
	"captions/internal/oserror"
	"captions/transport"
)

// ErrMoved is what a route returns for a client that it sent away because the server is shutting down.
var ErrMoved = errors.New("the server is shutting down")

// A Client is one admitted request.
type Client struct {
	server *Server
	route  Route
	drain  *drain
	log    zerolog.Logger
	moving chan struct{}

	// stream is the latest that it opened, or nil.
	stream atomic.Pointer[countedStream]
	// finished is set by a final after which it can move.
	finished atomic.Bool
	// audio and dropped are durations.
	audio, dropped atomic.Int64
}

func (s *Server) newClient(route Route, d *drain, log zerolog.Logger) *Client {
	return &Client{server: s, route: route, drain: d, log: log, moving: make(chan struct{})}
}

// clientLog names a request's sender. Anyone can claim to forward, so the peer is always named too.
func (s *Server) clientLog(route Route, r *http.Request) zerolog.Logger {
	log := s.Log.With().Str("protocol", route.Protocol)
	forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	if last, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])); err == nil {
		return log.Stringer("client", last.WithZone("")).Str("via", r.RemoteAddr).Logger()
	}
	return log.Str("client", r.RemoteAddr).Logger()
}

// NewStream is the Recognizer's, with the stream's figures counted and its MaxLag held to the server's limit.
// The caller closes the stream.
func (c *Client) NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error) {
	return c.NewStreamOf(c.server.Recognizer, cfg, emit, notify)
}

// NewStreamOf is NewStream for a route that has a recognizer of its own.
func (c *Client) NewStreamOf(
	r Recognizer, cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note),
) (Stream, error) {
	s, err := c.newStream(r, cfg, emit, notify)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (c *Client) newStream(
	r Recognizer, cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note),
) (*countedStream, error) {
	cfg.MaxLag = min(cfg.MaxLag, c.server.BacklogLimit())
	s := &countedStream{client: c, live: c.route.Use == Live && (!cfg.Wait || !cfg.FinalsOnly)}
	var err error
	s.Stream, err = r.NewStream(cfg, func(r asr.Result) {
		emit(r)
		s.countResult(r)
	}, func(n asr.Note) {
		s.countNote(n)
		if notify != nil {
			notify(n)
		}
	})
	if err != nil {
		return nil, err
	}
	c.stream.Store(s)
	return s, nil
}

// Moving is closed when a live client should go elsewhere: the server is shutting down, and the speaker has
// paused or time is short. The route then flushes its stream, sends its protocol's retryable close, and
// returns ErrMoved.
func (c *Client) Moving() <-chan struct{} { return c.moving }

// Context is done when the time for shutting down has run out. The route must then return at once.
func (c *Client) Context() context.Context { return c.drain.over }

// attend runs serve between the two lines that a client leaves in the log.
func (c *Client) attend(serve func() error) (err error) {
	s, came, left := c.server, time.Now(), make(chan struct{})
	defer close(left)
	defer context.AfterFunc(c.drain.begun, func() { c.awaitMove(left) })()
	c.log.WithLevel(s.ClientLevel).Msg("client came")
	err = serve()

	reason, detail := departure(err)
	s.metrics.countDeparture(reason)
	rounded := func(d int64) time.Duration { return time.Duration(d).Round(100 * time.Millisecond) }
	line := c.log.WithLevel(s.ClientLevel).Str("reason", reason).
		Stringer("stayed", rounded(int64(time.Since(came)))).Stringer("audio", rounded(c.audio.Load()))
	if dropped := c.dropped.Load(); dropped > 0 {
		line.Stringer("dropped", rounded(dropped))
	}
	line.Msg("client left" + detail)
	return err
}

// Why a client left.
const (
	leftDone   = "done"
	leftClosed = "closed"
	leftMoved  = "moved"
	leftError  = "error"
)

func departure(err error) (reason, detail string) {
	switch {
	case err == nil:
		return leftDone, ""
	case errors.Is(err, ErrMoved):
		return leftMoved, ""
	case hungUp(err): // without its goodbye, whose words are the client's
		return leftClosed, ""
	}
	return leftError, ": " + err.Error()
}

func hungUp(err error) bool {
	return errors.As(err, new(*transport.CloseError)) || errors.As(err, new(*websocket.CloseError)) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		oserror.PeerGone(err) || errors.Is(err, websocket.ErrCloseSent)
}

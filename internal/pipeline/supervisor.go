package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cenkalti/backoff/v5"

	"captions/asr"
	"captions/internal/fallback"
	"captions/ledger"
	"captions/transport"
)

const (
	// connectTimeout leaves time for a server that loads its model per connection.
	connectTimeout = 30 * time.Second
	// hastyTimeout applies when a fallback stands ready.
	hastyTimeout = 3 * time.Second
	// lastChance is how long to keep reconnecting once the input has ended.
	lastChance = 10 * time.Second
	// steadyAfter is the life of a connection after which backoff starts afresh.
	steadyAfter = 5 * time.Second
)

// The supervisor keeps a connection to some server for the whole run. All of its
// state belongs to one goroutine.
type supervisor struct {
	cfg        *Config
	route      *route
	recorder   *ledger.Recorder
	backlog    *backlog
	transcript transcript
	backoff    *backoff.ExponentialBackOff
	// timed brings utterances back from the analysis, for the fallback's rules.
	timed chan ledger.Utterance
	// firstErr is why the run began on the fallback.
	firstErr error

	lastMessage string
	understood  bool
}

func newSupervisor(cfg *Config) *supervisor {
	wait := backoff.NewExponentialBackOff()
	wait.InitialInterval, wait.Multiplier, wait.MaxInterval = 50*time.Millisecond, 2, 2*time.Second
	wait.Reset()
	return &supervisor{cfg: cfg, route: newRoute(cfg), backoff: wait, timed: make(chan ledger.Utterance, 64)}
}

// connectFirst tries each server once: a mistyped address should fail now, not be retried.
func (s *supervisor) connectFirst(ctx context.Context) (asr.Session, error) {
	session, err := s.route.server.open(ctx, s.timeout(), 0)
	if err == nil || asr.Fatal(err) || s.cfg.Fallback == nil {
		return session, s.route.server.explain(err)
	}
	s.firstErr = s.route.server.explain(err)
	session, err = s.cfg.Fallback.open(ctx, connectTimeout, 0)
	if err != nil {
		return nil, errors.Join(s.firstErr, s.cfg.Fallback.explain(err))
	}
	s.route.move()
	return session, nil
}

func (s *supervisor) start(recorder *ledger.Recorder) {
	s.recorder, s.backlog = recorder, newBacklog(recorder, s.cfg)
	s.transcript = transcript{recorder: recorder, open: map[int]ledger.Text{}}
	if s.firstErr != nil {
		s.recordDisconnect(s.firstErr)
		s.recordSwitch(&s.cfg.Primary, fallback.TriggerErrors)
	}
}

// observe is called from the analysis, which must never wait.
func (s *supervisor) observe(update ledger.Update) {
	for _, u := range update.Timed {
		select {
		case s.timed <- u:
		default:
		}
	}
}

func (s *supervisor) supervise(ctx context.Context, session asr.Session) (err error) {
	defer func() {
		s.route.close()
		reason := "its final never came"
		if errors.Is(err, errDrainTimeout) {
			reason = "timed out"
		}
		s.transcript.abandonBefore(math.MaxInt, reason, time.Now())
	}()
	for session != nil {
		s.recordConnect(session.Info())
		began := time.Now()
		err := s.converse(ctx, session)
		if err == nil || ctx.Err() != nil || errors.Is(err, errDrainTimeout) {
			return err
		}
		if time.Since(began) > steadyAfter {
			s.backoff.Reset()
		}
		s.backlog.rewind()
		if session, err = s.reconnect(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

// reconnect returns the next session, or none when nothing is left to recognize.
func (s *supervisor) reconnect(ctx context.Context, cause error) (asr.Session, error) {
	var deadline time.Time
	limit := func(patience time.Duration) {
		if at := time.Now().Add(patience); patience > 0 && (deadline.IsZero() || at.Before(deadline)) {
			deadline = at
		}
	}
	for {
		var pause time.Duration
		if !errors.Is(cause, errLeft) {
			s.recordDisconnect(cause)
			limit(s.cfg.GiveUp)
			if asr.Fatal(cause) || !deadline.IsZero() && time.Now().After(deadline) {
				return nil, s.route.server.explain(cause)
			}
			s.route.failed()
			pause = s.backoff.NextBackOff()
		}
		if trigger := s.route.pending; trigger != "" {
			from := s.route.server
			spare := s.route.move()
			s.recordSwitch(from, trigger)
			if spare != nil {
				return spare, nil
			}
			pause = 0
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if s.route.server.PerUtterance && !s.backlog.awaitSpeech(ctx) {
			return nil, ctx.Err()
		}
		if s.backlog.hasEnded() {
			if !s.backlog.unsettled() {
				return nil, nil
			}
			limit(lastChance)
		}
		session, err := s.route.server.open(ctx, s.timeout(), s.backlog.waiting())
		if err == nil || ctx.Err() != nil {
			return session, err
		}
		cause = err
	}
}

func (s *supervisor) timeout() time.Duration {
	if s.cfg.Fallback != nil && s.route.onPrimary() && s.recorder != nil {
		return hastyTimeout
	}
	return connectTimeout
}

func (server *Server) open(ctx context.Context, timeout, backlog time.Duration) (asr.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	options := server.Options
	options.Backlog, options.PerUtterance = backlog, server.PerUtterance
	return server.Dialect.Open(ctx, server.Target, options)
}

func (server *Server) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case asr.Fatal(err), errors.As(err, new(*asr.ServerError)), errors.As(err, new(*transport.RefusedError)):
		return fmt.Errorf("%s: %w", server.Name, err)
	}
	return fmt.Errorf("cannot reach %s: %w; check that it is running, and its address", server.Name, err)
}

func (s *supervisor) recordConnect(info asr.Info) {
	server, timing := s.route.server, info.Timing
	s.recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeConnect, Connection: &ledger.Connection{
		Server: server.Name, Dialect: server.Dialect.Name, Region: server.Region,
		Transport: string(server.Target.Kind), TLS: server.Target.Secure(),
		Basis: ledger.Basis(server.Dialect.Basis), Silence: micros(info.Silence), Batch: server.Dialect.Batch,
		DNS: micros(timing.DNS), TCP: micros(timing.TCP), Handshake: micros(timing.TLS), Upgrade: micros(timing.Upgrade),
	}})
}

func (s *supervisor) recordDisconnect(err error) {
	kind := ledger.NoteRetryable
	if asr.Fatal(err) {
		kind = ledger.NoteFatal
	}
	s.recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeDisconnect, Note: &ledger.Note{Kind: kind, Text: err.Error()}})
}

func (s *supervisor) recordSwitch(from *Server, trigger string) {
	s.recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeSwitch, Switch: &ledger.Switch{From: from.Name, To: s.route.server.Name, Trigger: trigger}})
}

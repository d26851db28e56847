package pipeline

import (
	"errors"
	"fmt"
	"math"
	"time"

	"captions/asr"
	"captions/internal/connection"
	"captions/internal/finetime"
	"captions/ledger"
	"captions/transport"
)

const (
	// retryAfterEnd is how long to keep reconnecting once an input that cannot wait has ended, and
	// retryAfterStop once the user has stopped the run.
	retryAfterEnd, retryAfterStop = 10 * time.Second, 3 * time.Second
	// fruitlessSessions is how many lasting connections in a row may break without a final, while speech waits for one.
	fruitlessSessions = 4
	// drainTimeout is how long a server may make no progress while the input has ended, or waits for it.
	drainTimeout = 30 * time.Second
)

var errDrainTimeout = fmt.Errorf("the server kept the connection, but gave no final for %v", drainTimeout)

// giveUp returns the reason to stop reconnecting, if there is one. An input that goes on and cannot wait has none.
func (c *Conn) giveUp(f connection.Failures) error {
	failing, ended := finetime.Since(f.Since), !c.endedAt.IsZero()
	var over bool
	switch {
	case f.Count == 0:
	case ended && Closed(c.cfg.Stop):
		over = finetime.Since(c.endedAt) > retryAfterStop
	case c.cfg.GiveUp > 0:
		over = failing > c.cfg.GiveUp || c.fruitless >= fruitlessSessions
	case ended:
		over = min(failing, finetime.Since(c.endedAt)) > retryAfterEnd || c.fruitless >= fruitlessSessions
	}
	switch {
	case !over:
		return nil
	case f.Sessions > 1 || c.fruitless > 1:
		return fmt.Errorf("%s keeps dropping the connection before any final: %w; check its log, and --dialect",
			c.server().Name, f.Last)
	}
	return c.server().explain(f.Last)
}

// stuck reports a server that keeps its connection, and does nothing with the audio that the run cannot end without.
func (c *Conn) stuck() bool {
	sent, waits := c.sender.position(), c.backlog.hasEnded() || c.cfg.GiveUp > 0 && c.backlog.full()
	waits = waits || c.sender.paused.Load()
	if sent != c.lastSent || !waits {
		c.lastSent, c.progress = sent, finetime.Now()
	}
	// On a slow machine one pass can outlast the limit, and a file can wait for it.
	if c.server().Own && !c.realTime && !Closed(c.cfg.Stop) {
		return false
	}
	// A batch server says nothing while it computes, and its requests have a limit of their own.
	return !c.server().Dialect.Batch && finetime.Since(c.progress) > drainTimeout
}

// finish accounts for the speech that has no final, and returns why the run ended early, if it did.
func (c *Conn) finish() error {
	err, reason, cause := c.machine.Err(), "its final never came", ledger.CauseDisconnected
	if errors.Is(err, errDrainTimeout) {
		reason, cause = "timed out", ledger.CauseFailed
	}
	shown := c.transcript.abandonBefore(math.MaxInt, reason, finetime.Now())
	if err != nil && !c.abandoned {
		c.backlog.loseRest(shown, cause)
	}
	if asr.Fatal(err) {
		return c.server().explain(err)
	}
	return err
}

func (s *Server) explain(err error) error {
	if asr.Fatal(err) || errors.As(err, new(*asr.ServerError)) || errors.As(err, new(*transport.RefusedError)) {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return fmt.Errorf("cannot reach %s: %w; check that it is running, and its address", s.Name, err)
}

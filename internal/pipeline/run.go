package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"captions/asr"
	"captions/internal/connection"
	"captions/ledger"
	"captions/transport"
)

const (
	// connectTimeout leaves time for a server that loads its model per connection.
	connectTimeout = 30 * time.Second
	// shortConnectTimeout applies when a fallback stands ready.
	shortConnectTimeout = 3 * time.Second
	firstRetry          = 50 * time.Millisecond
	// retryAfterEnd is how long to keep reconnecting once the input has ended.
	retryAfterEnd = 10 * time.Second
	// drainTimeout is how long a server may make no progress once the input has ended.
	drainTimeout = 30 * time.Second
	checkPeriod  = 250 * time.Millisecond
)

var errDrainTimeout = fmt.Errorf("the server gave no final within %v of the end of input", drainTimeout)

// loop takes what the servers say until the input has ended and every final has come.
func (c *Conn) loop(ctx context.Context) error {
	check := time.NewTicker(checkPeriod)
	defer check.Stop()
	ended := c.backlog.ended
	for c.machine.State() != connection.Stopped {
		select {
		case <-ctx.Done():
			c.machine.Stop(ctx.Err())
		case outcome := <-c.machine.Ready():
			outcome()
		case e, open := <-c.events:
			c.receive(e, open)
		case step := <-c.steps:
			if step.Utterance == nil || step.Utterance.Server == c.cfg.Primary.Name {
				c.machine.Observe(step)
			}
		case <-ended:
			ended, c.endedAt, c.progress = nil, time.Now(), time.Now()
		case <-check.C:
			c.check()
		}
		if ended == nil && !c.machine.State().HasSession() && !c.backlog.unsettled() {
			c.machine.Stop(nil)
		}
	}
	err, reason := c.machine.Err(), "its final never came"
	if errors.Is(err, errDrainTimeout) {
		reason = "timed out"
	}
	c.transcript.abandonBefore(math.MaxInt, reason, time.Now())
	if asr.Fatal(err) {
		return c.server().explain(err)
	}
	return err
}

func (c *Conn) check() {
	if !c.machine.State().HasSession() {
		return
	}
	c.warnIfNoText()
	switch {
	case !c.endedAt.IsZero() && time.Since(c.progress) > drainTimeout:
		c.machine.Stop(errDrainTimeout)
	case c.wantsToLeave() && locked(c.backlog, (*speechLog).settleIfIdle):
		c.machine.Release()
	}
}

func (c *Conn) wantsToLeave() bool {
	return (c.server().PerUtterance || c.machine.State() == connection.Leaving) && !c.backlog.hasEnded()
}

// observe brings figures back for the fallback's rules.
func (c *Conn) observe(update ledger.Update) {
	for _, step := range c.observer.Steps(update) {
		select {
		case c.steps <- step:
		default: // the loop has ended
		}
	}
}

func (c *Conn) server() *Server { return c.servers[c.machine.Role()] }

func (c *Conn) dial(ctx context.Context, role connection.Role, state connection.State) (asr.Session, error) {
	server, timeout := c.servers[role], connectTimeout
	options := server.Options
	options.PerUtterance = server.PerUtterance
	switch state {
	case connection.Probing:
		options.Backlog = options.MaxLag
	case connection.Dialing:
		if server.PerUtterance && !c.backlog.awaitSpeech(ctx) {
			return nil, ctx.Err()
		}
		options.Backlog = c.backlog.waiting()
		if role == connection.Primary && c.cfg.Fallback != nil {
			timeout = shortConnectTimeout
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session, err := server.Dialect.Open(ctx, server.Target, options)
	if err != nil && state == connection.Starting {
		err = server.explain(err)
	}
	return session, err
}

func (c *Conn) use(session asr.Session) {
	server, info := c.server(), session.Info()
	c.recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeConnect, Connection: &ledger.Connection{
		Server: server.Name, Dialect: server.Dialect.Name, Region: server.Region,
		Transport: string(server.Target.Kind), TLS: server.Target.Secure(),
		Basis: ledger.Basis(server.Dialect.Basis), Silence: micros(info.Silence), Batch: server.Dialect.Batch,
		DNS: micros(info.Timing.DNS), TCP: micros(info.Timing.TCP),
		Handshake: micros(info.Timing.TLS), Upgrade: micros(info.Timing.Upgrade),
	}})
	c.transcript.restart()
	c.events, c.progress = session.Events(), time.Now()
	c.sender = startSender(server, session, c.backlog, c.recorder)
}

func (c *Conn) leave() {
	c.sender.stop()
	c.events = nil
	if c.machine.State() != connection.Stopped {
		c.backlog.rewind()
	}
}

func (c *Conn) giveUp(f connection.Failures) error {
	tooLong := c.cfg.GiveUp > 0 && time.Since(f.Since) > c.cfg.GiveUp
	pastEnd := !c.endedAt.IsZero() && min(time.Since(f.Since), time.Since(c.endedAt)) > retryAfterEnd
	if tooLong || pastEnd {
		return c.server().explain(f.Last)
	}
	return nil
}

func (s *Server) explain(err error) error {
	if asr.Fatal(err) || errors.As(err, new(*asr.ServerError)) || errors.As(err, new(*transport.RefusedError)) {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return fmt.Errorf("cannot reach %s: %w; check that it is running, and its address", s.Name, err)
}

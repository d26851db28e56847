package pipeline

import (
	"context"
	"errors"
	"time"

	"captions/asr"
	"captions/internal/connection"
	"captions/internal/finetime"
	"captions/ledger"
)

const (
	// connectTimeout leaves time for a server that loads its model per connection.
	connectTimeout = 30 * time.Second
	// shortConnectTimeout applies when a fallback stands ready.
	shortConnectTimeout = 3 * time.Second
	firstRetry          = 50 * time.Millisecond
	// Requests to move that come closer together than shortestStay are failures, and get their back-off.
	shortestStay = time.Second
	// The part of an utterance that earlyCut allows halves with each further broken connection.
	longestPart, shortestPart = 8 * time.Second, 2 * time.Second
)

// loop takes what the servers say until the input has ended and every final has come.
func (c *Conn) loop(ctx context.Context) {
	check := time.NewTicker(checkPeriod)
	defer check.Stop()
	ended := c.backlog.ended
	for c.machine.State() != connection.Stopped {
		select {
		case <-ctx.Done():
			c.abandoned = c.machine.State().HasSession()
			c.machine.Stop(ctx.Err())
		case outcome := <-c.machine.Ready():
			c.allowForPause()
			outcome()
		case e, open := <-c.events:
			c.allowForPause()
			if open {
				c.receive(e)
			} else {
				c.sessionEnded(c.sender.session.Err())
			}
		case step := <-c.steps:
			if step.Utterance == nil || step.Utterance.Server == c.cfg.Primary.Name {
				c.machine.Observe(step)
			}
		case <-ended:
			ended, c.endedAt = nil, finetime.Now()
		case <-check.C:
			c.allowForPause()
			c.check()
		}
		if ended == nil && !c.machine.State().HasSession() && !c.backlog.unsettled() {
			c.machine.Stop(nil)
		}
	}
}

// allowForPause restarts every time limit after a pause of this process.
func (c *Conn) allowForPause() {
	resumed := c.watch.lastPause()
	if resumed.Equal(c.resumed) {
		return
	}
	c.resumed, c.progress = resumed, resumed
	c.machine.ForgetFailures()
}

func (c *Conn) check() {
	c.recorder.Unsent(0) // stamps keep the ledger's clock going, even with no audio and no server
	if c.realTime && !c.backlog.hasEnded() {
		c.watch.checkInput(c.block)
	}
	if !c.machine.State().HasSession() {
		c.watch.checkDial(c.backlog.unsettled(), c.connectTook)
		if err := c.giveUp(c.machine.Failures()); err != nil {
			c.machine.Stop(err)
		}
		return
	}
	if c.watch.checkServer(c.server().Dialect.Basis) {
		c.backlog.holdAll()
	}
	c.warnIfNoText()
	switch stuck := c.stuck(); {
	case stuck && c.sender.paused.Load():
		c.endedAtPause(errDrainTimeout)
	case stuck:
		c.watch.record(ledger.PartServer, c.progress, "it stopped giving text", false)
		c.machine.Stop(errDrainTimeout)
	case c.wantsToLeave() && locked(c.backlog, (*speechLog).settleIfIdle):
		c.machine.Release()
	}
}

func (c *Conn) sessionEnded(err error) {
	said, _ := errors.AsType[*asr.ServerError](err)
	switch {
	case c.sender.paused.Load() && !asr.Fatal(err) && c.endedAtPause(err):
		return
	case err == nil:
		c.machine.Stop(nil)
		return
	case said != nil && said.Move && finetime.Since(c.movedAt) > shortestStay:
		c.movedAt = finetime.Now()
		Note(c.recorder, ledger.NoteMove, "the server is shutting down, so the captions move to a new connection")
		c.machine.Release()
		return
	case finetime.Since(c.resumed) < pauseAftermath && !asr.Fatal(err):
		c.machine.Release() // one side gave up on the other, through no fault of the server's
		return
	case !c.backlog.unsettled():
		c.fruitless = 0
	case finetime.Since(c.connectedAt) > connection.SteadyAfter:
		c.fruitless++
	}
	c.watch.tellIfServerQuiet()
	c.failing.Store(true)
	c.machine.Fail(err)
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
	for {
		began := finetime.Now()
		session, err := c.dialOnce(ctx, role, state)
		if err == nil || ctx.Err() != nil || state == connection.Starting {
			return session, err
		}
		if !c.watch.lastPause().After(began) { // or its time ran out while we did not run
			c.failing.Store(state == connection.Dialing)
			return nil, err
		}
	}
}

func (c *Conn) dialOnce(ctx context.Context, role connection.Role, state connection.State) (asr.Session, error) {
	server, timeout := c.servers[role], connectTimeout
	options := server.Options
	options.PerUtterance = server.PerUtterance
	switch state {
	case connection.Probing:
		options.Backlog = options.MaxLag
	case connection.Dialing:
		if !c.failing.Load() {
			c.backlog.awaitResume(ctx)
		}
		if ctx.Err() != nil || server.PerUtterance && !c.failing.Load() && !c.backlog.awaitSpeech(ctx) {
			return nil, ctx.Err()
		}
		options.Backlog, options.Earlier = c.backlog.overdue(), c.earlier.Load()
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
	c.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeConnect, Connection: &ledger.Connection{
		Server: server.Name, Dialect: server.Dialect.Name, Region: server.Region, Instance: info.Instance,
		Transport: string(server.Target.Kind), TLS: server.Target.Secure(),
		Basis: ledger.Basis(server.Dialect.Basis), Silence: micros(info.Silence), Batch: server.Dialect.Batch,
		DNS: micros(info.Timing.DNS), TCP: micros(info.Timing.TCP),
		Handshake: micros(info.Timing.TLS), Upgrade: micros(info.Timing.Upgrade),
	}})
	c.transcript.restart()
	c.events, c.progress, c.connectedAt = session.Events(), finetime.Now(), finetime.Now()
	c.watch.server, c.watch.pongs = quiet{since: finetime.Now()}, false
	c.failing.Store(false)
	c.sender = startSender(server, session, c.backlog, c.recorder, c.earlyCut())
}

// earlyCut returns where to end a file's next utterance, or 0 to leave that to the server. When connections
// keep breaking before a final, the utterance may take longer to decode than they last, and a part of it less.
func (c *Conn) earlyCut() time.Duration {
	broken := max(c.machine.Failures().Sessions, c.fruitless)
	if c.realTime || !c.server().Dialect.CanForce || broken < 2 {
		return 0
	}
	if !c.warnedOfCuts {
		c.warnedOfCuts = true
		Note(c.recorder, ledger.NoteWarning,
			"connections break before a final, so utterances are being cut short; expect more mistakes near the cuts")
	}
	return c.backlog.quietestWithin(max(longestPart>>min(broken-2, 8), shortestPart))
}

func (c *Conn) leave() {
	c.sender.stop()
	c.watch.excuse() // a child process can take its time to exit
	c.events, c.watch.server = nil, quiet{since: finetime.Now()}
	if c.machine.State() != connection.Stopped {
		c.backlog.rewind()
	}
}

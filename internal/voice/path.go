package voice

import (
	"context"
	"errors"
	"fmt"
	"time"

	"captions/capture"
	"captions/internal/connection"
	"captions/internal/finetime"
	"captions/internal/pipeline"
	"captions/internal/service"
	"captions/ledger"
)

// firstRetry lets a server finish with the connection that it lost.
const firstRetry = time.Second

// A path turns the user's audio into replies. Its methods run on the conversation's goroutine.
type path interface {
	// start begins the work that lasts until ctx ends.
	start(ctx context.Context)
	hear(pipeline.Heard)
	// cancelReply abandons the reply under way.
	cancelReply()
	Close()
}

// Connect reaches the first path. Realtime, if there is one, is the primary, and the cascade its fallback.
func Connect(ctx context.Context, cfg Config) (*Conversation, error) {
	c := &Conversation{Config: cfg, posted: make(chan func(), backlog), blocks: make(chan capture.Block, backlog)}
	if c.Realtime != nil {
		c.pathNames = append(c.pathNames, ledger.PathRealtime)
	}
	if c.Cascade != nil {
		c.pathNames = append(c.pathNames, ledger.PathCascade)
	}
	machine, first, err := connection.Connect(ctx, connection.Config[path]{
		Names: c.pathNames, Policy: c.Policy, FirstRetry: firstRetry,
		Dial: c.dial, Use: c.use, Leave: c.leave, Fatal: fatal, GiveUp: c.giveUp,
	})
	if err != nil {
		return nil, err
	}
	c.machine = machine
	if c.Realtime == nil {
		c.info = first.(*cascade).conn.Info()
	}
	return c, nil
}

func (c *Conversation) pathName() string { return c.pathNames[c.machine.Role()] }

func (c *Conversation) dial(ctx context.Context, role connection.Role, _ connection.State) (path, error) {
	if c.pathNames[role] == ledger.PathCascade {
		return c.dialCascade(ctx)
	}
	return c.dialRealtime(ctx)
}

func (c *Conversation) use(p path) {
	if c.turn != nil && c.turn.Path != c.pathName() {
		c.endTurn("no connection") // or one path's reply would count for the other
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.path, c.cancelPath = p, cancel
	if c.machine.Failures().Last != nil { // a path has no connect event to say so
		back := &ledger.Absence{Part: ledger.PartServer, Over: true}
		c.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeAbsence, Absence: back})
	}
	p.start(ctx)
}

func (c *Conversation) leave() {
	c.cancelPath()
	c.path.Close()
	c.path = nil
}

// fatal includes every failure of the cascade, whose pipeline has already retried.
func fatal(err error) bool {
	failure, ok := errors.AsType[*service.Error](err)
	return !ok || failure.Fatal
}

func (c *Conversation) giveUp(f connection.Failures) error {
	if c.Cascade != nil || c.Fixture == nil || f.Count < c.Policy.Errors { // a microphone waits for ever
		return nil
	}
	return fmt.Errorf("%w; gave up after %d errors in a row, where --or-cascade would go on", f.Last, f.Count)
}

// disconnected takes the loss of the realtime server.
func (c *Conversation) disconnected(failure *service.Error) {
	c.endTurn(failure.Text) // without its status: the disconnect counts, once
	c.machine.Fail(failure)
}

// Package voice holds a spoken conversation, and stamps each turn from the end
// of the user's speech to the end of the reply:
//
//	                 +-> realtime server ----------------------------+
//	source, detector-+                                               +-> playback
//	                 +-> captioning pipeline -> chat -> synthesizer -+
//
// One goroutine owns the conversation; the others post to it. It computes no
// figure: package turnlog does, from the turn events.
package voice

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/connection"
	"captions/internal/finetime"
	"captions/internal/pipeline"
	"captions/internal/service"
	"captions/internal/voice/playback"
	"captions/internal/voice/reply"
	"captions/ledger"
	"captions/settings"
)

// backlog is the blocks, or messages, that may wait while a path connects.
const backlog = 4096

// Config describes one conversation.
type Config struct {
	Source capture.Source
	// Fixture, if set, is the audio behind Source.
	Fixture *Fixture
	Player  *playback.Player

	// Realtime is the path to begin on, if set. Cascade is then its fallback, if set.
	Realtime *service.Service
	Cascade  *Cascade
	Policy   settings.Policy
	Session  reply.SessionOptions

	Prebuffer, Timeout time.Duration
	// Mute silences the input while a reply plays, so that nothing interrupts it.
	Mute bool
	// Warm means that the servers have been exercised.
	Warm bool
	// Turns, if set, ends the conversation after that many.
	Turns int
	// Stop ends the conversation when it is closed.
	Stop <-chan struct{}

	// OnPlayed is given each reply as it was played.
	OnPlayed func(pcm []float32, rate int)
}

// A Conversation has reached its first path, and is ready to run.
type Conversation struct {
	Config
	ctx      context.Context
	posted   chan func()
	info     asr.Info
	began    time.Time
	recorder *ledger.Recorder

	machine *connection.Machine[path]
	// pathNames is indexed by connection.Role.
	pathNames []string
	// path is nil while none is connected.
	path       path
	cancelPath context.CancelFunc
	// blocks holds the input for the cascade, from the moment that it is dialled.
	blocks chan capture.Block

	speaking bool
	// muted is read on the listener's goroutine.
	muted   atomic.Bool
	turn    *turn
	turns   int
	history []service.Message
	// over ends the loop, with err as the reason if it is a failure.
	over bool
	err  error
}

// Info returns what the recognizer said of itself, if the cascade is the only path.
func (c *Conversation) Info() asr.Info { return c.info }

// Close gives up a conversation that is not to be run. After Run it does nothing.
func (c *Conversation) Close() { c.machine.Stop(nil) }

// Run converses until the source ends or Stop is closed, and gives each sink every event.
func (c *Conversation) Run(ctx context.Context, header ledger.Header, sinks ...func(ledger.Event)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.ctx = ctx
	header.Input.DetectorDelay = ledger.ToMicros(capture.DetectorDelay)
	c.began = finetime.Now()
	c.recorder = ledger.NewRecorder(header, c.began, sinks...)
	c.machine.Start(c.recorder)

	var listening sync.WaitGroup
	listening.Go(c.listen)
	c.loop()
	end := ledger.End{Interrupted: pipeline.Closed(c.Stop)}
	if end.Interrupted {
		c.err = nil // Stop may also have ended ctx
	}
	c.endTurn("cut short")
	cancel()
	listening.Wait()
	c.Close()
	if c.err != nil {
		end.Error = c.err.Error()
	}
	end.Finals = c.turns
	c.recorder.Close(end)
	return c.err
}

func (c *Conversation) loop() {
	for !c.over {
		select {
		case do := <-c.posted:
			do()
		case outcome := <-c.machine.Ready():
			outcome()
		case <-c.Stop:
			c.over = true
		case <-c.ctx.Done():
			c.stop(c.ctx.Err())
		}
		switch state := c.machine.State(); {
		case state == connection.Stopped:
			c.stop(c.machine.Err())
		case state == connection.Leaving && c.turn == nil && !c.over:
			c.machine.Release()
		}
		c.muted.Store(c.Mute && c.turn.audible())
	}
}

// post has the conversation's goroutine call do, unless ctx ends first.
func (c *Conversation) post(ctx context.Context, do func()) {
	select {
	case c.posted <- func() {
		if ctx.Err() == nil {
			do()
		}
	}:
	case <-ctx.Done():
	}
}

// stop ends the conversation. The first error is the reason.
func (c *Conversation) stop(err error) { c.over, c.err = true, cmp.Or(c.err, err) }

func (c *Conversation) stamp(at time.Time) *ledger.Micros {
	if at.IsZero() {
		return nil
	}
	return new(ledger.ToMicros(at.Sub(c.began)))
}

// Package pipeline wires one run, and stamps what happens in it:
//
//	source -> chunker -> backlog -> sender -> server -> reader -> sinks
//
// A microphone and a replay differ only in their source. The pipeline computes
// no figure; package ledger does, from the events.
package pipeline

import (
	"context"
	"sync"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/fallback"
	"captions/ledger"
	"captions/transport"
)

// A Server is a recognizer and the way to reach it.
type Server struct {
	// Name and Region are what the ledger calls it.
	Name, Region string
	Dialect      asr.Dialect
	Target       transport.Target
	Options      asr.Options
	// PerUtterance connects when speech starts and leaves after its final.
	PerUtterance bool
}

// Config describes one run.
type Config struct {
	Source capture.Source
	// Tail, if set, is the audio behind Source.
	Tail *Tail
	// Chunk is the audio per send. 0 sends each block.
	Chunk time.Duration
	// Duration, if set, ends the input after that much audio.
	Duration time.Duration
	// Stop ends the input when it is closed. What was heard is still recognized.
	Stop <-chan struct{}

	// Primary's options also set the client's endpoint silence and lag limit.
	Primary  Server
	Fallback *Server
	Policy   fallback.Policy
	// Buffer is the most audio kept for a reconnect.
	Buffer time.Duration
	// GiveUp, if set, ends the run after that long without a connection.
	GiveUp time.Duration

	// Brief returns only the latest utterances with the summary; see ledger.Analysis.
	Brief bool
	// OnLevel and OnChunk are called on the capture path, and must not block.
	OnLevel func(capture.Level)
	OnChunk func(capture.Chunk)
}

// A Conn is a run that has reached a server and has not begun to capture.
type Conn struct {
	cfg        Config
	supervisor *supervisor
	session    asr.Session
}

// Connect reaches the primary server, or else the fallback. ctx bounds only that.
func Connect(ctx context.Context, cfg Config) (*Conn, error) {
	c := &Conn{cfg: cfg}
	c.supervisor = newSupervisor(&c.cfg)
	var err error
	if c.session, err = c.supervisor.connectFirst(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Server returns the server that answered. Call it before Run.
func (c *Conn) Server() Server { return *c.supervisor.route.server }

// Info returns what that server said of itself.
func (c *Conn) Info() asr.Info { return c.session.Info() }

// Close gives up a connection that is not to be run. After Run it does nothing.
func (c *Conn) Close() { c.session.Close() }

// Run captions the source until it ends, and gives each sink every update in
// order, on a goroutine of its own. Cancelling ctx abandons the run at once.
// It returns what was measured, even with an error. A Conn runs once.
func (c *Conn) Run(ctx context.Context, header ledger.Header, sinks ...func(ledger.Update)) (*ledger.Run, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	cfg, s := c.cfg, c.supervisor
	header.Input.DetectorDelay = ledger.ToMicros(capture.DetectorDelay)

	fold := newFold(cfg.Brief, append([]func(ledger.Update){s.observe}, sinks...))
	cpuBefore := processCPU()
	recorder := ledger.NewRecorder(header, time.Now(), fold.add)
	s.start(recorder)

	listener := newListener(&cfg, recorder, s.backlog)
	var listening sync.WaitGroup
	var listenErr error
	listening.Go(func() { listenErr = listener.listen(ctx) })
	err := s.supervise(ctx, c.session)
	abandon()
	listening.Wait()
	if err == nil {
		err = listenErr
	}

	end := ledger.End{Finals: s.transcript.finals, Interrupted: listener.interrupted}
	// A child's share cannot be told from the loading of its model, and ours alone would mislead.
	if used := processCPU() - cpuBefore; used > 0 && cfg.Primary.Target.Kind != transport.Pipe {
		end.CPU = new(ledger.ToMicros(used))
	}
	if err != nil {
		end.Error = err.Error()
	}
	recorder.Close(end)
	return fold.finish(), err
}

func note(recorder *ledger.Recorder, kind, text string) {
	recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeNote, Note: &ledger.Note{Kind: kind, Text: text}})
}

func recordLoss(recorder *ledger.Recorder, from, to time.Duration, cause string) {
	loss := &ledger.Loss{Start: ledger.ToMicros(from), End: ledger.ToMicros(to), Cause: cause}
	recorder.Record(time.Now(), ledger.Event{Type: ledger.TypeLost, Loss: loss})
}

func micros(d *time.Duration) *ledger.Micros {
	if d == nil {
		return nil
	}
	return new(ledger.ToMicros(*d))
}

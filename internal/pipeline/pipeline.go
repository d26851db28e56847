// Package pipeline wires one run, and stamps what happens in it:
//
//	source -> listener -> backlog -> sender -> server -> receiver -> fold -> sinks
//
// A microphone and a replay differ only in their source. The pipeline computes
// no figure; package ledger does, from the events.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/connection"
	"captions/internal/cputime"
	"captions/internal/fallback"
	"captions/internal/finetime"
	"captions/ledger"
	"captions/settings"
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
	// Own marks the built-in recognizer, which is slow and not stuck when it says nothing.
	Own bool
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
	Policy   settings.Policy
	// Buffer is the most audio kept for a reconnect.
	Buffer time.Duration
	// GiveUp, if set, ends the run after that long without a connection.
	GiveUp time.Duration

	// Reference holds the words really said, on the source's clock, if they are known.
	Reference []ledger.Word
	// Brief returns only the latest utterances with the summary; see ledger.Analysis.
	Brief bool
	// Begin, if set, waits for other inputs and returns the start that they share. Label then
	// gives each text its number and its speaker among them, on its way into the ledger.
	Begin func() time.Time
	Label func(*ledger.Text)
	// Speakers, if set, labels a final that the server has not, and cuts it where the voice
	// changes. end is the end of its audio. Later text waits meanwhile.
	Speakers func(final ledger.Text, end ledger.Micros) []ledger.Text
	// Pause, if set, keeps audio out of the run.
	Pause *Pause
	// Revise, if set, returns the events that take the place of each, before the fold. It must not block.
	Revise func(ledger.Event) []ledger.Event
	// Companions add events of their own.
	Companions []Companion
	// OnLevel and OnChunk are called on the capture path, and must not block, unless the source can wait.
	OnLevel func(capture.Level)
	OnChunk func(capture.Chunk)
}

// A Conn is one run, from the moment that it has reached a server. Beyond the
// recorder and the backlog, its state belongs to the goroutine that calls Run.
type Conn struct {
	cfg Config
	// servers is indexed by connection.Role.
	servers []*Server
	machine *connection.Machine[asr.Session]
	info    asr.Info
	// connectTook is how long the first connection took.
	connectTook time.Duration

	recorder   *ledger.Recorder
	backlog    *backlog
	transcript transcript
	// observer belongs to the fold's sink, which sends its steps here.
	observer fallback.Observer
	steps    chan fallback.Step

	watch *watch
	// block is the audio in one of the source's blocks, or 0 if it varies.
	block       time.Duration
	realTime    bool
	lastMessage string
	// understood means that some message has been read as text.
	understood   bool
	warnedOfCuts bool

	// endedAt is when the input ended, and resumed when the last pause of this process did.
	endedAt, resumed time.Time
	// fruitless counts towards fruitlessSessions. failing is set from a failure until the next session.
	fruitless int
	failing   atomic.Bool
	// abandoned means that the caller ended the run while a server was at work.
	abandoned bool

	// The rest belongs to the session in use. progress is when it last moved on.
	connectedAt, progress time.Time
	// movedAt is when a server last asked for a new connection.
	movedAt time.Time
	// earlier is what a new connection should know of the last final.
	earlier  atomic.Pointer[asr.Earlier]
	lastSent time.Duration
	sender   *sender
	events   <-chan asr.Event
}

// Connect reaches the primary server, or else the fallback. ctx bounds only that.
func Connect(ctx context.Context, cfg Config) (*Conn, error) {
	c := &Conn{cfg: cfg, servers: []*Server{&cfg.Primary}, steps: make(chan fallback.Step, 64)}
	names := []string{cfg.Primary.Name}
	if cfg.Fallback != nil {
		c.servers, names = append(c.servers, cfg.Fallback), append(names, cfg.Fallback.Name)
	}
	began := finetime.Now()
	machine, session, err := connection.Connect(ctx, connection.Config[asr.Session]{
		Names: names, Policy: cfg.Policy, FirstRetry: firstRetry,
		Dial: c.dial, Use: c.use, Leave: c.leave, Fatal: asr.Fatal, GiveUp: c.giveUp,
	})
	if err != nil {
		return nil, err
	}
	c.machine, c.info, c.connectTook = machine, session.Info(), finetime.Since(began)
	return c, nil
}

// Server returns the server that answered. Call it before Run.
func (c *Conn) Server() Server { return *c.server() }

// Info returns what that server said of itself.
func (c *Conn) Info() asr.Info { return c.info }

// Close gives up a connection that is not to be run. After Run it does nothing.
func (c *Conn) Close() { c.machine.Stop(nil) }

// Run captions the source until it ends, and gives each sink every update in
// order, on a goroutine of its own. Cancelling ctx abandons the run at once.
// It returns what was measured, even with an error. A Conn runs once.
func (c *Conn) Run(ctx context.Context, header ledger.Header, sinks ...func(ledger.Update)) (*ledger.Run, error) {
	header.Input.DetectorDelay = ledger.ToMicros(capture.DetectorDelay)
	fold := newFold(&c.cfg, append([]func(ledger.Update){c.observe}, sinks...))
	cpuBefore := cputime.Process()
	began := finetime.Now()
	if c.cfg.Begin != nil {
		began = c.cfg.Begin()
	}
	c.recorder = ledger.NewRecorder(header, began, fold.revise(c.cfg.Revise))
	finishCompanions := fold.accompany(ctx, c.recorder)
	c.watch = &watch{recorder: c.recorder, began: began, awake: began, listening: began}
	if info := c.cfg.Source.Info(); info.Format.Rate > 0 {
		c.block = time.Duration(info.Blocksize) * time.Second / time.Duration(info.Format.Rate)
	}
	c.realTime = header.RealTime
	c.recorder.Reference(c.cfg.Reference)
	c.backlog = newBacklog(c.recorder, &c.cfg)
	c.transcript = transcript{recorder: c.recorder, label: c.cfg.Label, open: map[int]ledger.Text{}}
	c.transcript.speakers.label = c.cfg.Speakers
	c.machine.Start(c.recorder)

	var end ledger.End
	listening, stopListening := context.WithCancel(ctx)
	listened := make(chan error)
	go func() {
		err := c.listen(listening)
		end.Interrupted = Closed(c.cfg.Stop)
		listened <- err
	}()
	c.loop(ctx)
	stopListening()
	inputErr := <-listened
	err := cmp.Or(c.finish(), inputErr)
	// A file may have been read to its end long before the user stopped its recognition.
	end.Interrupted = end.Interrupted || errors.Is(err, context.Canceled) || err != nil && Closed(c.cfg.Stop)

	finishCompanions()
	end.Finals = c.transcript.finals
	// A child's share cannot be told from the loading of its model, and ours alone would mislead.
	if used := cputime.Process() - cpuBefore; used > 0 && c.cfg.Primary.Target.Kind != transport.Pipe {
		end.CPU = new(ledger.ToMicros(used))
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		end.Error = err.Error()
	}
	c.recorder.Close(end)
	return fold.finish(), err
}

// Closed reports whether a channel that carries no values has been closed.
func Closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Note records something that the user should be told.
func Note(recorder *ledger.Recorder, kind, text string) {
	recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeNote, Note: &ledger.Note{Kind: kind, Text: text}})
}

func recordLoss(recorder *ledger.Recorder, from, to time.Duration, cause string) {
	loss := &ledger.Loss{Start: ledger.ToMicros(from), End: ledger.ToMicros(to), Cause: cause}
	recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeLost, Loss: loss})
}

func micros(d *time.Duration) *ledger.Micros {
	if d == nil {
		return nil
	}
	return new(ledger.ToMicros(*d))
}

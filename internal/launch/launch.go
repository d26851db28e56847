// Package launch turns settings into a run: it opens the input, starts or finds
// the servers, describes both in the header, and archives the ledger.
package launch

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/settings"
	"captions/internal/until"
	"captions/ledger"
)

// giveUp is how long a run from a file waits for a server that went away. A microphone waits for ever.
const giveUp = 30 * time.Second

// A Launcher keeps built-in recognizers loaded from one run to the next. Its
// methods may be called concurrently.
type Launcher struct {
	Log zerolog.Logger
	// Progress shows downloads, and Dump the frames on the wire. Either may be nil.
	Progress, Dump io.Writer
	Stdin          io.Reader
	Version        string

	mu       sync.Mutex
	builtins map[engineKey]*builtin
	warned   sync.Map
}

// A Job is one run.
type Job struct {
	Settings settings.Set
	// Command, Label, Experiment and Warm go into the header.
	Command, Label, Experiment string
	Warm                       bool

	// Fixture is the audio to caption; nil is the microphone.
	Fixture *Fixture
	// From and To cut the fixture, Loop repeats it for that long, and LeadIn puts silence before it.
	From, To, Loop, LeadIn time.Duration
	// ViaDevice, if set, is the output that plays the fixture for the microphone to hear.
	ViaDevice *string
	// Unpaced feeds the fixture as fast as it is recognized, and asks for finals only.
	Unpaced bool
	// Duration, if set, ends the run after that much audio.
	Duration time.Duration
	// Seed drives the emulated link.
	Seed uint64

	// Record keeps the audio beside the ledger. Discard keeps no ledger.
	Record, Discard bool
	// Brief returns the summary with only the latest utterances, for a run that may last hours.
	Brief bool
	// Frugal says that the process does nothing but this run; see oneProcessor and capture.MicConfig.Alone.
	Frugal bool
	// Stop ends the input when it is closed; see pipeline.Config.
	Stop <-chan struct{}
	// Sinks are each given every event, on a goroutine of their own.
	Sinks   []func(ledger.Event)
	OnLevel func(capture.Level)
}

// A ConfigError is a mistake in the settings, as opposed to a failure.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

// Run does one job. Once capture has begun it returns the run, even with an
// error. Stopped before that, it returns context.Canceled.
func (l *Launcher) Run(ctx context.Context, job Job) (*ledger.Run, error) {
	// Until the run has begun there is nothing to drain, so Stop abandons it.
	stopped, release := until.Closed(ctx, job.Stop)
	defer release()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	begun := context.AfterFunc(stopped, abandon)

	if err := l.Check(job.Settings); err != nil {
		return nil, err
	}
	if job.Fixture != nil && job.Fixture.Path == "-" {
		// Opening stdin waits for audio, and whoever writes it may be waiting for us.
		if _, _, err := l.servers(ctx, &job); err != nil {
			return nil, err
		}
		l.Log.Info().Msg("listening for audio on stdin")
	}
	// Otherwise the input comes first: a missing file should not wait for a model to load.
	in, err := l.openInput(ctx, &job)
	if err != nil {
		return nil, err
	}
	defer l.closeInput(in)
	primary, fallback, err := l.servers(ctx, &job)
	if err != nil {
		return nil, err
	}

	if job.Frugal && !in.blocking && !primary.Builtin() && (fallback == nil || !fallback.Builtin()) {
		defer oneProcessor()()
	}

	set := primary.Settings
	cfg := pipeline.Config{
		Source: in.source, Tail: in.tail, Chunk: ChunkLength(set.Chunk, in.source.Info(), primary, fallback),
		Duration: job.Duration, Stop: job.Stop, OnLevel: job.OnLevel, Brief: job.Brief,
		Primary: primary.Server, Policy: set.Policy(), Buffer: set.ReconnectBuffer,
	}
	if fallback != nil {
		cfg.Fallback = &fallback.Server
	}
	if job.Fixture != nil && !in.live {
		cfg.GiveUp = giveUp
	}
	keeper, id := l.Keeper(set), ledger.NewID(time.Now())
	defer keeper.Close()
	cfg.OnChunk = keeper.addAudio
	conn, err := pipeline.Connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	begun()
	first := primary
	if conn.Server().Name != primary.Name {
		first = fallback
	}
	header := l.Describe(&job, Conditions{
		Source: in.source.Info(), FixtureHash: in.hash, Raw: in.file != nil && in.file.IsRaw(), Chunk: cfg.Chunk, Server: first, Info: conn.Info(),
	})
	header.ID = id
	if !job.Discard {
		if err := keeper.Open(id, job.Record); err != nil {
			return nil, err
		}
	}
	var sinks []func(ledger.Update)
	for _, sink := range append([]func(ledger.Event){newEventLog(l.Log).add, keeper.Add}, job.Sinks...) {
		sinks = append(sinks, func(u ledger.Update) { sink(u.Event) })
	}
	return conn.Run(ctx, header, sinks...)
}

func (l *Launcher) servers(ctx context.Context, job *Job) (primary, fallback *Server, err error) {
	if job.Unpaced {
		job.Settings.PartialModel = "" // there will be no partials to load it for
	}
	if primary, err = l.Server(ctx, job.Settings, job.Seed); err != nil {
		return nil, nil, err
	}
	if job.Unpaced {
		primary.Options.Wait, primary.Options.FinalsOnly = true, true
	}
	if job.Settings.Fallback == "" {
		return primary, nil, nil
	}
	set, err := job.Settings.ForFallback()
	if err != nil {
		return nil, nil, ConfigError{err}
	}
	if fallback, err = l.OtherServer(ctx, set); err != nil {
		return nil, nil, err
	}
	if fallback.Name == primary.Name {
		return nil, nil, ConfigError{errors.New("--fallback names the same server as --server; give another")}
	}
	fallback.Options.Wait, fallback.Options.FinalsOnly = primary.Options.Wait, primary.Options.FinalsOnly
	return primary, fallback, nil
}

// warnOnce keeps a replay from repeating a warning for each run.
func (l *Launcher) warnOnce(text string) {
	if _, seen := l.warned.LoadOrStore(text, true); !seen {
		l.Log.Warn().Msg(text)
	}
}

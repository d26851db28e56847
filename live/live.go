// Package live captions speech as it is spoken, and times every wait. It is
// what the command `captions live` runs.
//
// It prints nothing, handles no signals and leaves the Go runtime's settings
// alone, and any number of runs can share a process.
package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/internal/input"
	"captions/internal/pipeline"
	"captions/internal/record"
	"captions/internal/servers"
	"captions/internal/translate"
	"captions/internal/until"
	"captions/ledger"
	"captions/settings"
)

// giveUp is how long a run from a file waits for a server that went away. A microphone waits for ever.
const giveUp = 30 * time.Second

// Run captions the input until it ends, and returns what was measured. The
// built-in recognizer is downloaded on first use.
//
// Once capture has begun the run is returned even with an error, such as that
// of a context that ended. A mistake in the options is a settings.Error.
func Run(ctx context.Context, o Options) (*ledger.Run, error) {
	var c Client
	defer c.Close()
	return c.Run(ctx, o)
}

// Check reports what is wrong with the settings, without opening or contacting anything.
func Check(o Options) error {
	_, _, err := o.chooseServers()
	return err
}

// A Client keeps the built-in recognizer loaded from one run to the next, and
// shares it between runs at the same time. The zero value is ready to use.
type Client struct {
	pool   servers.Pool
	warned sync.Map
}

// Close unloads the recognizers. No run may be under way.
func (c *Client) Close() { c.pool.Close() }

// Prepare downloads and loads the built-in recognizer, if the options use it,
// so that a later Run starts at once.
func (c *Client) Prepare(ctx context.Context, o Options) error {
	set, chosen, err := o.chooseServers()
	if err == nil {
		err = c.start(ctx, &o, chosen)
	}
	if err == nil {
		err = o.prepareVoices(ctx, set)
	}
	if err != nil {
		return err
	}
	translation, err := c.startTranslation(ctx, &o, set, chosen)
	translation.close()
	return err
}

// Run is like the function Run.
func (c *Client) Run(ctx context.Context, o Options) (*ledger.Run, error) {
	set, chosen, err := o.chooseServers()
	if err != nil {
		return nil, err
	}
	if o.severalInputs(set) {
		return c.runInputs(ctx, &o, set)
	}
	editor, err := newEditor(&o, set.Glossary)
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	// Until capture begins there is nothing to finish, so Stop abandons the run.
	starting, release := until.Closed(ctx, o.Stop)
	defer release()

	if o.Input == "-" {
		// Opening stdin waits for audio, and whoever writes it may be waiting for us.
		if err := c.start(starting, &o, chosen); err != nil {
			return nil, err
		}
		if err := o.prepareVoices(starting, set); err != nil {
			return nil, err
		}
		o.Log.Info().Msg("listening for audio on stdin")
	}
	// Otherwise the input comes first: a missing file should not wait for a model to load.
	in, err := o.openInput(starting, set)
	if err != nil {
		return nil, err
	}
	c.warn(o.Log, in.Warnings())
	defer func() {
		if o.Source == nil && o.member == nil {
			in.Close()
		}
		c.warn(o.Log, in.Warnings())
	}()
	if err := c.start(starting, &o, chosen); err != nil {
		return nil, err
	}

	translation, err := c.startTranslation(starting, &o, set, chosen)
	if err != nil {
		return nil, err
	}
	defer translation.close()

	files := &record.Files{Log: o.Log, Archive: record.Archive(set)}
	defer files.Close()
	cfg := o.pipeline(in, chosen)
	cfg.OnChunk = files.AddAudio
	o.member.share(&cfg)
	editor.join(&cfg)
	translation.join(&cfg)
	stopLabels, err := o.labelSpeakers(starting, set, &cfg)
	if err != nil {
		return nil, err
	}
	defer stopLabels()
	conn, err := pipeline.Connect(starting, cfg)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err) // a context that has ended is no fault of the server's
	}
	defer conn.Close()

	reached := chosen[0]
	if conn.Server().Name != reached.Name {
		reached = chosen[1]
	}
	header := record.Describe(o.purpose(), record.Conditions{
		Settings: set, Input: in, Chunk: cfg.Chunk, Server: reached, Info: conn.Info(),
	})
	translation.describe(&header)
	if err := o.member.join(&header); err != nil {
		return nil, err
	}
	c.warn(o.Log, record.Unheeded(&header, reached.Settings))
	if !o.Discard {
		if err := files.Create(header.ID, o.Record); err != nil {
			return nil, err
		}
	}

	updates, finishStages := o.startStages(stabilize(set.Stability))
	run, err := conn.Run(ctx, header,
		func(u Update) { files.Add(u.Event) }, newEventLog(o.Log).add, func(u Update) { updates <- u })
	if failure := finishStages(); failure != nil {
		err = errors.Join(err, failure)
	}
	return run, err
}

func (o *Options) chooseServers() (settings.Set, []*servers.Recognizer, error) {
	set, err := o.settings()
	if err != nil {
		return set, nil, settings.Error{Err: err}
	}
	if err := translate.Check(set); err != nil {
		return set, nil, err
	}
	chosen, err := servers.Choose(set)
	if err != nil {
		return set, nil, err
	}
	chosen[0].Target.Link.Seed = o.Replay.Seed
	for _, s := range chosen {
		s.Options.Dump = o.Dump
		s.Options.Wait = chosen[0].Options.Wait || o.Unpaced
		s.Options.FinalsOnly = o.Unpaced
	}
	return set, chosen, nil
}

func (c *Client) start(ctx context.Context, o *Options, chosen []*servers.Recognizer) error {
	for _, s := range chosen {
		if err := c.pool.Start(ctx, o.host(), s); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) host() servers.Host {
	return servers.Host{Log: o.Log, Progress: o.Progress, Executable: o.Program.Executable}
}

func (o *Options) openInput(ctx context.Context, set settings.Set) (*input.Input, error) {
	switch {
	case o.member != nil:
		return o.member.input, nil
	case o.Source != nil:
		return &input.Input{Source: callersSource{o.Source}, CanWait: o.Unpaced}, nil
	case o.Input == "":
		microphone, err := input.OpenMicrophone(set, o.Log)
		return &input.Input{Source: microphone}, err
	}
	var stdin io.Reader = os.Stdin
	if o.Stdin != nil {
		stdin = o.Stdin
	}
	r := &o.Replay
	return input.Play(ctx, input.Playback{
		Fixture: input.Fixture{Path: o.Input, Embedded: r.Embedded}, Stdin: stdin, Unpaced: o.Unpaced,
		From: r.From, To: r.To, Loop: r.Loop, LeadIn: r.LeadIn, ViaDevice: r.ViaDevice,
	}, set, o.Log)
}

func (o *Options) pipeline(in *input.Input, chosen []*servers.Recognizer) pipeline.Config {
	set := chosen[0].Settings
	cfg := pipeline.Config{
		Source: in.Source, Tail: in.Tail, Chunk: servers.ChunkLength(set.Chunk, in.Info(), chosen...),
		Duration: o.Duration, Stop: o.Stop, OnLevel: o.OnLevel, Brief: o.Brief, Reference: o.Replay.Reference,
		Primary: chosen[0].Server, Policy: set.Policy(), Buffer: set.ReconnectBuffer,
	}
	if len(chosen) > 1 {
		cfg.Fallback = &chosen[1].Server
	}
	if in.CanWait {
		cfg.GiveUp = giveUp
	}
	return cfg
}

// purpose returns the part of the header that says what the run is for.
func (o *Options) purpose() ledger.Header {
	return ledger.Header{
		Command: cmp.Or(o.Program.Command, "live"), Build: ledger.Build{Version: o.Program.Version},
		Label: o.Label, Experiment: o.Replay.Experiment, Warm: o.Replay.Warm, RealTime: !o.Unpaced,
	}
}

// warn says each thing once, so that a replay does not repeat it for every run.
func (c *Client) warn(log zerolog.Logger, warnings []string) {
	for _, text := range warnings {
		if _, said := c.warned.LoadOrStore(text, true); !said {
			log.Warn().Msg(text)
		}
	}
}

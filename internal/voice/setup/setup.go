// Package setup turns settings into a conversation, as package live does for captions.
package setup

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/input"
	"captions/internal/record"
	"captions/internal/servers"
	"captions/internal/voice"
	"captions/internal/voice/playback"
	"captions/internal/voice/turnlog"
	"captions/ledger"
	"captions/settings"
)

const outputBlock = 10 * time.Millisecond

// A Job is one conversation.
type Job struct {
	Settings settings.Set
	Host     servers.Host
	// Command, Version, Label, Experiment and Warm go into the header.
	Command, Version, Label, Experiment string
	Warm                                bool

	// Fixture is the user's speech; nil is the microphone.
	Fixture      *input.Fixture
	Loop, LeadIn time.Duration
	// Overlap makes the fixture talk on over the replies.
	Overlap bool
	// Turns, if set, ends the run after that many.
	Turns int
	Seed  uint64

	// Discard keeps no ledger.
	Discard  bool
	Stop     <-chan struct{}
	OnEvent  func(ledger.Event)
	OnPlayed func(pcm []float32, rate int)
}

// Run holds one conversation, and returns its turns even with an error.
func Run(ctx context.Context, pool *servers.Pool, job Job) (*turnlog.Log, error) {
	log, set := &turnlog.Log{}, job.Settings
	cfg, err := configure(set, job.Seed)
	if err != nil {
		return log, err
	}
	cfg.Warm, cfg.Turns, cfg.Stop, cfg.OnPlayed = job.Warm, job.Turns, job.Stop, job.OnPlayed
	in, fixture, err := openInput(ctx, &job)
	if err != nil {
		return log, err
	}
	defer in.Close()
	cfg.Source, cfg.Fixture = in.Source, fixture
	if cfg.Player, err = openOutput(set, job.Host.Log); err != nil {
		return log, err
	}
	defer cfg.Player.Speaker.Close()

	var recognizer *servers.Recognizer
	if cfg.Cascade != nil {
		defer cfg.Cascade.Chat.Close()
		defer cfg.Cascade.Synthesizer.Close()
		if recognizer, err = servers.Primary(set); err != nil {
			return log, err
		}
		recognizer.Target.Link.Seed = job.Seed
		if err := pool.Start(ctx, job.Host, recognizer); err != nil {
			return log, err
		}
		cfg.Cascade.Captioning = captioning(recognizer, cfg.Source.Info())
	}
	conversation, err := voice.Connect(ctx, cfg)
	if err != nil {
		return log, err
	}
	defer conversation.Close()
	conditions := record.Conditions{Settings: set, Input: in, Server: recognizer, Info: conversation.Info()}
	header := describe(&job, &cfg, conditions)
	files := &record.Files{Log: job.Host.Log, Archive: record.Archive(set)}
	defer files.Close()
	if !job.Discard {
		if err := files.Create(header.ID, false); err != nil {
			return log, err
		}
	}
	return log, conversation.Run(ctx, header, log.Add, files.Add, job.OnEvent)
}

func openInput(ctx context.Context, job *Job) (*input.Input, *voice.Fixture, error) {
	if job.Fixture == nil {
		microphone, err := input.OpenMicrophone(job.Settings, job.Host.Log)
		return &input.Input{Source: microphone}, nil, err
	}
	in, audio, err := input.Decode(ctx, input.Playback{Fixture: *job.Fixture, Stdin: os.Stdin, Loop: job.Loop, LeadIn: job.LeadIn}, job.Settings)
	if err != nil {
		return nil, nil, err
	}
	fixture := voice.NewFixture(audio, job.Overlap)
	in.Source = capture.Paced(fixture, capture.Blocksize(job.Settings.Blocksize))
	return in, fixture, nil
}

func openOutput(set settings.Set, log zerolog.Logger) (*playback.Player, error) {
	player, err := playback.Open(func(fill capture.Filler) (*capture.Speaker, error) {
		if strings.EqualFold(set.Voice.Output, "null") {
			return capture.NullSpeaker(fill), nil
		}
		return capture.OpenSpeaker(capture.SpeakerConfig{
			Device: set.Voice.Output, Block: outputBlock, HighLatency: set.HostLatency == "high", HostLog: input.HostLog(log),
		}, fill)
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n--output null measures without a speaker", err)
	}
	return player, nil
}

// Package setup turns settings into a conversation, as package launch does for captions.
package setup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/launch"
	"captions/internal/settings"
	"captions/internal/voice"
	"captions/internal/voice/playback"
	"captions/internal/voice/turnlog"
	"captions/ledger"
)

const outputBlock = 10 * time.Millisecond

// A Job is one conversation.
type Job struct {
	Settings settings.Set
	// Command, Label and Warm go into the header.
	Command, Label string
	Warm           bool

	// Fixture is the user's speech; nil is the microphone.
	Fixture      *launch.Fixture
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
func Run(ctx context.Context, l *launch.Launcher, job Job) (*turnlog.Log, error) {
	log, set := &turnlog.Log{}, job.Settings
	cfg, err := configure(set, job.Seed)
	if err != nil {
		return log, err
	}
	cfg.Warm, cfg.Turns, cfg.Stop, cfg.OnPlayed = job.Warm, job.Turns, job.Stop, job.OnPlayed
	if cfg.Source, cfg.Fixture, err = openInput(l, &job); err != nil {
		return log, err
	}
	defer cfg.Source.Close()
	if cfg.Player, err = openOutput(l, set); err != nil {
		return log, err
	}
	defer cfg.Player.Speaker.Close()

	var recognizer *launch.Server
	if cfg.Cascade != nil {
		defer cfg.Cascade.Chat.Close()
		defer cfg.Cascade.Synthesizer.Close()
		if recognizer, err = l.Server(ctx, set, job.Seed); err != nil {
			return log, err
		}
		cfg.Cascade.Captioning = captioning(recognizer, cfg.Source.Info())
	}
	keeper := l.Keeper(set)
	defer keeper.Close()
	cfg.Begin = func(info asr.Info) (ledger.Header, []func(ledger.Event), error) {
		header, err := describe(l, &job, &cfg, recognizer, info)
		if err == nil && !job.Discard {
			err = keeper.Open(header.ID, false)
		}
		return header, []func(ledger.Event){log.Add, keeper.Add, job.OnEvent}, err
	}
	return log, voice.Run(ctx, cfg)
}

func openInput(l *launch.Launcher, job *Job) (capture.Source, *voice.Fixture, error) {
	if job.Fixture == nil {
		source, err := l.OpenMicrophone(job.Settings)
		return source, nil, err
	}
	audio, err := capture.Loop(func() (capture.Audio, error) { return job.Fixture.Open(launch.Raw(job.Settings)) }, job.Loop)
	if err != nil {
		return nil, nil, err
	}
	fixture := voice.NewFixture(capture.Pad(audio, job.LeadIn, 0), job.Overlap)
	return capture.Paced(fixture, job.Settings.Blocksize), fixture, nil
}

func openOutput(l *launch.Launcher, set settings.Set) (*playback.Player, error) {
	player, err := playback.Open(func(fill capture.Filler) (*capture.Speaker, error) {
		if strings.EqualFold(set.Voice.Output, "null") {
			return capture.NullSpeaker(fill), nil
		}
		return capture.OpenSpeaker(capture.SpeakerConfig{
			Device: set.Voice.Output, Block: outputBlock, HighLatency: set.HostLatency == "high", HostLog: l.HostLog(),
		}, fill)
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n--output null measures without a speaker", err)
	}
	return player, nil
}

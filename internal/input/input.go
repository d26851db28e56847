// Package input opens the audio of a run: a microphone, or a fixture played like one.
package input

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/settings"
)

// tailMargin is how long past the endpoint silence a file's last final is waited for.
const tailMargin = 2500 * time.Millisecond

// A Playback says how a fixture is played; live.Options describes the fields.
type Playback struct {
	Fixture                Fixture
	Stdin                  io.Reader
	From, To, Loop, LeadIn time.Duration
	ViaDevice              *string
	Unpaced                bool
}

// An Input is an open source, and what is known of its audio.
type Input struct {
	capture.Source
	// Tail is the audio behind a paced file.
	Tail *pipeline.Tail
	// CanWait means that no audio is lost while nobody takes it.
	CanWait bool

	// Fixture and Hash name the file that is played, if one is.
	Fixture, Hash string
	LeadIn        time.Duration
	// file is the fixture's latest opening.
	file *capture.File
}

// FileConfig returns how a fixture is read.
func FileConfig(set settings.Set) capture.FileConfig {
	return capture.FileConfig{
		Rate: set.Samplerate, Channels: set.Channels, Encoding: set.RawFormat, Track: set.AudioTrack, Channel: set.Channel,
	}
}

// IsRaw reports whether the fixture had no header.
func (in *Input) IsRaw() bool { return in.file != nil && in.file.IsRaw() }

// Warnings lists what is odd about the fixture. Damage may show only at its end.
func (in *Input) Warnings() []string {
	if in.file == nil {
		return nil
	}
	return in.file.Warnings()
}

// Play opens a fixture as a source.
func Play(ctx context.Context, p Playback, set settings.Set, log zerolog.Logger) (*Input, error) {
	in, audio, err := Decode(ctx, p, set)
	if err != nil {
		return nil, err
	}
	blocksize := capture.Blocksize(set.Blocksize)
	switch {
	case p.ViaDevice != nil:
		microphone, err := openMicrophone(set, 0, log) // the channel is the fixture's
		if err != nil {
			audio.Close()
			return nil, err
		}
		audio = capture.Pad(audio, 0, set.EndpointSilence+time.Second)
		in.Source = &loopback{Source: microphone, audio: audio, play: func(ctx context.Context) error {
			return capture.Play(ctx, *p.ViaDevice, audio, HostLog(log))
		}}
	case p.Unpaced:
		in.Source = capture.Unpaced(audio, capture.Blocksize{Duration: 100 * time.Millisecond})
	case p.Fixture.Path == "-" || in.file.IsPipe():
		in.Source, in.CanWait = capture.Piped(audio, blocksize), false
	default:
		in.Tail = pipeline.NewTail(audio, set.EndpointSilence+tailMargin)
		in.Source = capture.Paced(in.Tail, blocksize)
	}
	return in, nil
}

// Decode returns a fixture's audio, cut, looped and led in, and an Input that still lacks its Source.
func Decode(ctx context.Context, p Playback, set settings.Set) (*Input, capture.Audio, error) {
	in := &Input{CanWait: true, Fixture: p.Fixture.Path, LeadIn: p.LeadIn}
	audio, err := capture.Loop(func() (capture.Audio, error) {
		file, err := p.open(ctx, FileConfig(set))
		if err != nil {
			return nil, err
		}
		if length := file.Length(); length > 0 && p.From >= length {
			file.Close()
			return nil, settings.Error{Err: fmt.Errorf("--from %v is past the end of %s, which lasts %v",
				p.From, p.Fixture.Path, length.Round(time.Millisecond))}
		}
		in.file = file
		return capture.Excerpt(file, p.From, p.To), nil
	}, p.Loop)
	if err != nil {
		return nil, nil, err
	}
	if in.Hash, err = p.Fixture.Hash(); err != nil {
		audio.Close()
		return nil, nil, err
	}
	return in, capture.Pad(audio, p.LeadIn, 0), nil
}

// open decodes the fixture. On stdin it waits for the first bytes, or for ctx.
func (p *Playback) open(ctx context.Context, raw capture.FileConfig) (*capture.File, error) {
	if p.Fixture.Path != "-" {
		return p.Fixture.Open(raw)
	}
	var file *capture.File
	decoded := make(chan error, 1)
	go func() {
		var err error
		file, err = capture.Decode(p.Stdin, "stdin", raw)
		decoded <- err
	}()
	select {
	case err := <-decoded:
		return file, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

package launch

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/settings"
)

// tailMargin is how long past the endpoint silence a file's last final is waited for.
const tailMargin = 2500 * time.Millisecond

type input struct {
	// blocking means that a thread may be stuck in a read while it waits for audio.
	blocking bool
	source   capture.Source
	tail     *pipeline.Tail
	// file is the fixture's latest opening.
	file *capture.File
	hash string
	// live means that audio comes whether or not anyone takes it.
	live bool
}

// Raw returns how headerless input is read.
func Raw(set settings.Set) capture.Raw {
	return capture.Raw{Rate: set.Samplerate, Channels: set.Channels, Encoding: set.RawFormat}
}

// OpenMicrophone opens the input device that the settings name.
func (l *Launcher) OpenMicrophone(set settings.Set) (capture.Source, error) {
	return capture.OpenMicrophone(l.micConfig(set))
}

func (l *Launcher) micConfig(set settings.Set) capture.MicConfig {
	return capture.MicConfig{
		Device: set.Device, Rate: set.Samplerate, Blocksize: set.Blocksize,
		HighLatency: set.HostLatency == "high", HostLog: l.HostLog(),
	}
}

// HostLog is where the audio system's own chatter goes.
func (l *Launcher) HostLog() io.Writer { return hostLog{l.Log} }

type hostLog struct{ log zerolog.Logger }

func (h hostLog) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		h.log.Debug().Str("from", "portaudio").Msg(strings.TrimSpace(line))
	}
	return len(p), nil
}

func (l *Launcher) openInput(ctx context.Context, job *Job) (in *input, err error) {
	set := job.Settings
	in = &input{}
	if job.Fixture == nil {
		microphone := l.micConfig(set)
		microphone.Alone = job.Frugal
		in.source, err = capture.OpenMicrophone(microphone)
		return in, err
	}
	audio, err := l.openFixture(ctx, job, in)
	if err != nil {
		return nil, err
	}
	switch {
	case job.ViaDevice != nil:
		microphone, err := l.OpenMicrophone(set)
		if err != nil {
			audio.Close()
			return nil, err
		}
		audio = capture.Pad(audio, 0, set.EndpointSilence+time.Second)
		in.source = &loopback{Source: microphone, audio: audio, play: func(ctx context.Context) error {
			return capture.Play(ctx, *job.ViaDevice, audio, l.HostLog())
		}}
	case job.Unpaced:
		in.source = capture.Unpaced(audio, capture.Blocksize{Duration: 100 * time.Millisecond})
	case job.Fixture.Path == "-" || in.file.IsPipe():
		in.source, in.live = capture.Piped(audio, set.Blocksize), true
	default:
		in.tail = pipeline.NewTail(audio, set.EndpointSilence+tailMargin)
		in.source = capture.Paced(in.tail, set.Blocksize)
	}
	return in, nil
}

func (l *Launcher) openFixture(ctx context.Context, job *Job, in *input) (audio capture.Audio, err error) {
	open := func() (capture.Audio, error) {
		var file *capture.File
		var err error
		if job.Fixture.Path == "-" {
			file, err = l.decodeStdin(ctx, in, Raw(job.Settings))
		} else {
			file, err = job.Fixture.Open(Raw(job.Settings))
		}
		if err != nil {
			return nil, err
		}
		if length := file.Length(); length > 0 && job.From >= length {
			file.Close()
			return nil, ConfigError{fmt.Errorf("--from %v is past the end of %s, which lasts %v", job.From, job.Fixture.Path, length.Round(time.Millisecond))}
		}
		in.file = file
		l.warnAbout(file)
		return capture.Excerpt(file, job.From, job.To), nil
	}
	if audio, err = capture.Loop(open, job.Loop); err != nil {
		return nil, err
	}
	if in.hash, err = job.Fixture.Hash(); err != nil {
		audio.Close()
		return nil, err
	}
	return capture.Pad(audio, job.LeadIn, 0), nil
}

// decodeStdin waits for the first bytes, or for ctx.
func (l *Launcher) decodeStdin(ctx context.Context, in *input, raw capture.Raw) (*capture.File, error) {
	stdin := l.Stdin
	if pipe := reopenPipe(stdin); pipe != nil {
		stdin = pipe // like stdin, it is left to the process's exit
	} else {
		in.blocking = true
	}
	var file *capture.File
	decoded := make(chan error, 1)
	go func() {
		var err error
		file, err = capture.Decode(stdin, "stdin", raw)
		decoded <- err
	}()
	select {
	case err := <-decoded:
		return file, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Launcher) warnAbout(file *capture.File) {
	for _, warning := range file.Warnings() {
		l.warnOnce(warning)
	}
}

func (l *Launcher) closeInput(in *input) {
	in.source.Close()
	if in.file != nil {
		l.warnAbout(in.file) // damage may show only at the end
	}
}

// loopback is a microphone that hears a fixture being played, and ends with it.
type loopback struct {
	capture.Source
	audio  capture.Audio
	play   func(context.Context) error
	played chan error
	cancel context.CancelFunc
}

func (b *loopback) Read(ctx context.Context) (capture.Block, error) {
	if b.played == nil {
		var playing context.Context
		playing, b.cancel = context.WithCancel(context.Background())
		b.played = make(chan error, 1)
		go func() {
			b.played <- b.play(playing)
			close(b.played)
		}()
	}
	select {
	case err := <-b.played:
		if err == nil {
			err = io.EOF
		}
		return capture.Block{}, err
	default:
		return b.Source.Read(ctx)
	}
}

func (b *loopback) Close() error {
	if b.played != nil {
		b.cancel()
		<-b.played //nolint:errcheck // playing was just cancelled
	}
	b.audio.Close()
	return b.Source.Close()
}

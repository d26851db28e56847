package capture

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

const (
	playBlock = 20 * time.Millisecond
	playQueue = 25 // blocks
)

// Play plays a at real time on an output, named like MicConfig.Device, and
// returns when it has been heard. A microphone may be open meanwhile. It does
// not close a.
func Play(ctx context.Context, device string, a Audio, hostLog io.Writer) error {
	p := &player{queue: make(chan []float32, playQueue), done: make(chan struct{})}
	speaker, err := OpenSpeaker(SpeakerConfig{Device: device, Rate: a.Format().Rate, Block: playBlock, HighLatency: true, HostLog: hostLog}, p.fill)
	if err != nil {
		return err
	}
	defer speaker.Close()

	mixer, resampler := newMixer(a.Format()), NewResampler(a.Format().Rate, speaker.Rate)
	buf := make([]float32, samplesIn(playBlock, a.Format()))
	for ended := false; !ended; {
		n, err := readFull(a, buf)
		mono := resampler.Process(mixer.mix(buf[:n]))
		ended = errors.Is(err, io.EOF)
		if ended {
			// Stopping drops what the host has buffered, so silence follows.
			mono = slices.Concat(mono, resampler.Flush(), make([]float32, framesIn(2*speaker.Latency+5*playBlock, speaker.Rate)))
		} else if err != nil {
			return err
		}
		select {
		case p.queue <- mono:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(firstAudio):
			return ErrOutputStalled
		}
	}
	close(p.queue)
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(firstAudio + 2*speaker.Latency):
		return ErrOutputStalled
	}
}

// ErrOutputStalled means that an output no longer asks for audio.
var ErrOutputStalled = errors.New("the output stopped playing; check that it is still connected")

type player struct {
	queue chan []float32 // mono
	done  chan struct{}  // closed when the queue has been closed and played

	playing  []float32
	finished bool
}

// fill is the audio callback. It plays silence rather than wait.
func (p *player) fill(out []float32, _ OutputBlock) {
	for len(out) > 0 && !p.finished {
		if len(p.playing) > 0 {
			n := copy(out, p.playing)
			out, p.playing = out[n:], p.playing[n:]
			continue
		}
		select {
		case next, open := <-p.queue:
			p.playing, p.finished = next, !open
			if p.finished {
				close(p.done)
			}
		default:
			return
		}
	}
}

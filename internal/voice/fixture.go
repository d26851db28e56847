package voice

import (
	"errors"
	"io"
	"sync/atomic"

	"captions/capture"
)

// A Fixture is recorded speech that waits for each reply, as a person would,
// and for the last one after it has ended.
type Fixture struct {
	capture.Audio
	overlap, ended bool
	// tail is the samples of silence in which the detector settles the last speech.
	tail          int
	open, waiting atomic.Bool
}

// NewFixture returns a fixture. With overlap it talks on over the replies.
func NewFixture(audio capture.Audio, overlap bool) *Fixture {
	f := audio.Format()
	return &Fixture{Audio: audio, overlap: overlap, tail: int(2*capture.DetectorDelay.Seconds()*float64(f.Rate)) * f.Channels}
}

func (f *Fixture) tell(turnOpen, paused, disconnected bool) {
	f.open.Store(turnOpen)
	f.waiting.Store(disconnected || turnOpen && paused && !f.overlap)
}

// Read implements capture.Audio.
func (f *Fixture) Read(interleaved []float32) (int, error) {
	if !f.ended && !f.waiting.Load() {
		n, err := f.Audio.Read(interleaved)
		f.ended = errors.Is(err, io.EOF)
		if !f.ended {
			return n, err
		}
	}
	n := len(interleaved) - len(interleaved)%f.Format().Channels
	if f.ended {
		if f.tail <= 0 && !f.open.Load() {
			return 0, io.EOF
		}
		f.tail -= n
	}
	clear(interleaved[:n])
	return n, nil
}

package pipeline

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"captions/capture"
)

// A Tail follows a file with silence for as long as an utterance is open, as a
// room would. Without it the file's last wait would be cut short by its end.
type Tail struct {
	capture.Audio
	left   int // samples
	ended  bool
	wanted atomic.Bool
}

// NewTail returns audio followed by at most limit of silence.
func NewTail(audio capture.Audio, limit time.Duration) *Tail {
	format := audio.Format()
	return &Tail{Audio: audio, left: int(limit.Seconds()*float64(format.Rate)) * format.Channels}
}

// Want says whether the silence is still needed.
func (t *Tail) Want(wanted bool) { t.wanted.Store(wanted) }

// Read implements capture.Audio.
func (t *Tail) Read(interleaved []float32) (int, error) {
	if !t.ended {
		n, err := t.Audio.Read(interleaved)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		t.ended = true
	}
	if t.left == 0 || !t.wanted.Load() {
		t.left = 0
		return 0, io.EOF
	}
	n := min(t.left, len(interleaved)-len(interleaved)%t.Format().Channels)
	clear(interleaved[:n])
	t.left -= n
	return n, nil
}

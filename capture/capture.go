// Package capture turns a microphone, a file or a pipe into timed chunks of
// 16 kHz mono audio, and finds where speech starts and ends in them.
//
// A Source yields Blocks as a driver would. A Chunker downmixes, resamples and
// cuts them, and says how long each chunk took to capture and why. Audio that
// went missing keeps its place on the audio clock, so a loss cannot pass for
// being fast.
package capture

import (
	"context"
	"time"
)

// Rate is the sample rate, in Hz, of chunks and of the detector's input.
const Rate = 16000

// Format is the shape of interleaved audio.
type Format struct{ Rate, Channels int }

// Audio is a stream of decoded samples, full scale 1.
type Audio interface {
	Format() Format
	// Read fills the start of interleaved, which must hold at least one frame,
	// with whole frames. It returns a positive count and nil, or 0 and an
	// error, which is io.EOF at the end.
	Read(interleaved []float32) (samples int, err error)
	Close() error
}

// Blocksize is the audio per callback. Set one field, or neither to let the
// host choose; sources without a host then use 20 ms.
type Blocksize struct {
	Frames   int
	Duration time.Duration
}

// framesAt returns the size in frames, or 0 if the host is to choose.
func (b Blocksize) framesAt(rate int) int {
	if b.Frames > 0 || b.Duration <= 0 {
		return max(b.Frames, 0)
	}
	return max(1, int(framesIn(b.Duration, rate)))
}

// A Block is the audio of one callback.
type Block struct {
	Samples  []float32 // interleaved; valid until the next Read
	Format   Format
	Frames   int
	Start    time.Time     // when the first sample was produced
	At       time.Time     // the callback, or the delivery
	Overflow bool          // the driver, or the ring behind it, dropped input
	Lost     time.Duration // audio missing just before this block
	Slip     time.Duration // paced sources: how late against the deadline
}

// Info describes an open source, as read back from it.
type Info struct {
	Kind            string // "microphone", "file" or "stdin"
	Device, HostAPI string
	Format          Format
	Blocksize       int           // frames; 0 if it varies
	Clock           string        // origin of Block.Start: "adc", "callback", "simulated" or "arrival"
	ReportedLatency time.Duration // the host's claim, not a measurement
	Monitor         bool          // it hears an output, and so only zeros while nothing plays
}

// A Source delivers audio in blocks. Read and Close belong to one goroutine.
type Source interface {
	Info() Info
	// Read waits for the next block. It returns io.EOF at the end, and
	// ctx.Err() as soon as ctx is done.
	Read(ctx context.Context) (Block, error)
	Close() error
}

// durationOf returns how long frames last. Whole seconds are taken out first,
// so that days of audio do not overflow.
func durationOf(frames int64, rate int) time.Duration {
	if rate <= 0 {
		return 0
	}
	r := int64(rate)
	return time.Duration(frames/r)*time.Second + time.Duration(frames%r)*time.Second/time.Duration(r)
}

// framesIn returns the number of frames nearest to d.
func framesIn(d time.Duration, rate int) int64 {
	const second = int64(time.Second)
	ns, r := int64(d), int64(rate)
	return ns/second*r + (ns%second*r+second/2)/second
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

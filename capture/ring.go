package capture

import (
	"sync/atomic"
	"time"

	"github.com/gordonklaus/portaudio"

	"captions/internal/finetime"
)

const (
	ringTime   = 4 * time.Second // audio kept for a reader that falls behind
	ringStamps = 4096            // callbacks, likewise
	// An ADC time this far before the block could have begun is not believed.
	maxADCLead = time.Second
)

// A stamp describes one callback. callback_linux.go has its layout in C.
type stamp struct {
	at       time.Duration // since the ring's origin
	adcAge   time.Duration // of the first sample, by the host; 0 if it gave no time
	frames   int
	dropped  int // frames before these that found the ring full
	overflow bool
}

// A ring carries audio from one callback thread to one reader, without locks.
type ring struct {
	format  Format
	origin  time.Time
	samples []float32
	stamps  []stamp
	// ready holds a token when there may be something to read.
	ready chan struct{}

	pushed, popped atomic.Uint64 // stamps
	written        uint64        // samples; the callback's own
	read           atomic.Uint64 // samples
	dropped        int           // the callback's own
}

func newRing(f Format, blockFrames int) *ring {
	return &ring{
		format:  f,
		origin:  finetime.Now(),
		samples: make([]float32, max(samplesIn(ringTime, f), int64(4*blockFrames*f.Channels))),
		stamps:  make([]stamp, ringStamps),
		ready:   make(chan struct{}, 1),
	}
}

// push is the audio callback, except on Linux. It must not allocate, block, log or do I/O.
func (r *ring) push(in []float32, times portaudio.StreamCallbackTimeInfo, flags portaudio.StreamCallbackFlags) {
	s := stamp{at: finetime.Since(r.origin), frames: len(in) / r.format.Channels, dropped: r.dropped}
	if s.frames == 0 {
		return
	}
	slot := r.pushed.Load()
	if slot-r.popped.Load() == ringStamps || r.written-r.read.Load()+uint64(len(in)) > uint64(len(r.samples)) {
		r.dropped += s.frames
		return
	}
	s.overflow = flags&portaudio.InputOverflow != 0 || s.dropped > 0
	if times.InputBufferAdcTime != 0 {
		s.adcAge = times.CurrentTime - times.InputBufferAdcTime
	}
	n := copy(r.samples[r.written%uint64(len(r.samples)):], in)
	copy(r.samples, in[n:])
	r.written += uint64(len(in))
	r.dropped = 0
	r.stamps[slot%ringStamps] = s
	r.pushed.Store(slot + 1)
	r.wake()
}

// wake never waits. If the reader polled instead, its period would be added to
// every wait that the ledger measures.
func (r *ring) wake() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// pop returns the oldest callback, if there is one, with its samples in buf.
func (r *ring) pop(buf []float32) (stamp, []float32, bool) {
	slot := r.popped.Load()
	if slot == r.pushed.Load() {
		return stamp{}, buf, false
	}
	s := r.stamps[slot%ringStamps]
	n := s.frames * r.format.Channels
	tail := r.samples[r.read.Load()%uint64(len(r.samples)):]
	buf = append(buf[:0], tail[:min(n, len(tail))]...)
	buf = append(buf, r.samples[:n-len(buf)]...)
	r.read.Add(uint64(n))
	r.popped.Store(slot + 1)
	return s, buf, true
}

// saneADC reports whether the host's time for the first sample can be true.
// That sample is at least a block old, give or take the host's rounding.
func (s stamp) saneADC(rate int) bool {
	block := durationOf(int64(s.frames), rate)
	return s.adcAge >= block*3/4 && s.adcAge <= block+maxADCLead
}

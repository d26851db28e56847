package capture

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"captions/internal/finetime"
)

// ErrStalled means that the microphone stopped calling back. Read returns it
// once; the next Read waits for the device to return.
var ErrStalled = errors.New("the microphone stopped delivering audio")

// ErrMissing comes with ErrStalled from an input that was not there when it was opened.
var ErrMissing = errors.New("missing from the start")

const (
	stallAfter  = time.Second     // beyond the length of a block
	firstAudio  = 3 * time.Second // a sleeping or Bluetooth device is slow to start
	reopenEvery = 250 * time.Millisecond
	maxBlock    = 2 * time.Second
)

type microphone struct {
	stream *inputStream // nil while the device is away
	reopen func() (*inputStream, error)
	info   Info
	// absent is why it could not be opened at first, until Read has said so.
	absent error
	buf    []float32
	clock  sampleClock
	stall  *time.Timer

	reading, delivered bool
	reopening          chan *inputStream // an attempt under way; gives nil if it fails
	stalled            bool              // ErrStalled was returned, and no block since
	end                time.Time         // just after the last sample delivered
}

// An absence says why an input is missing.
type absence string

func (a absence) Error() string { return string(a) }
func (absence) Unwrap() []error { return []error{ErrStalled, ErrMissing} }

func (i Info) blockTime() time.Duration { return durationOf(int64(i.Blocksize), i.Format.Rate) }

func (m *microphone) Info() Info { return m.info }

func (m *microphone) Read(ctx context.Context) (Block, error) {
	if m.absent != nil {
		why, _, _ := strings.Cut(m.absent.Error(), ";") // what follows is a remedy, or a long list
		m.absent, m.reading, m.stalled, m.stall, m.end = nil, true, true, time.NewTimer(stallAfter), finetime.Now()
		m.attempt(func() {})
		return Block{}, absence(why)
	}
	if m.stream == nil && m.reopening == nil {
		return Block{}, fs.ErrClosed
	}
	if !m.reading {
		m.reading, m.stall = true, time.NewTimer(stallAfter)
		m.end = finetime.Now()
		for more := true; more; {
			_, m.buf, more = m.stream.ring.pop(m.buf)
		}
	}
	for ctx.Err() == nil {
		if m.stream == nil {
			m.awaitDevice(ctx)
			continue
		}
		s, samples, ok := m.stream.ring.pop(m.buf)
		m.buf = samples
		if ok {
			return m.block(s), nil
		}
		m.stall.Reset(stallAfter + m.info.blockTime())
		select {
		case <-ctx.Done():
			continue
		case <-m.stream.ring.ready:
			continue
		case <-m.stream.outdated:
		case <-m.stall.C:
		}
		if m.giveUp() {
			return Block{}, ErrStalled
		}
	}
	return Block{}, ctx.Err()
}

func (m *microphone) block(s stamp) Block {
	f := m.info.Format
	at, length := m.stream.ring.origin.Add(s.at), durationOf(int64(s.frames), f.Rate)
	samples := pickChannel(m.buf, m.stream.ring.format.Channels, m.stream.channel)
	b := Block{Samples: samples, Format: f, Frames: s.frames, Start: at.Add(-length), At: at, Overflow: s.overflow}
	if m.info.Clock == "adc" && s.saneADC(f.Rate) {
		b.Start = at.Add(-max(s.adcAge, length))
	}
	switch gap := max(0, b.Start.Sub(m.end)); {
	case !m.delivered && !m.stalled:
		b.Overflow = false // of a ring that nobody was reading yet
	case m.stalled, s.overflow && s.dropped == 0:
		b.Lost = gap // only the clock can tell how much
	default:
		b.Lost = durationOf(int64(s.dropped), f.Rate)
	}
	if b.Lost > 0 || b.Overflow {
		m.clock = sampleClock{}
	}
	b.Start = m.clock.correct(b.Start, length)
	m.delivered, m.stalled, m.end = true, false, b.Start.Add(length)
	return b
}

// giveUp starts to replace the stream, and reports whether that is news.
func (m *microphone) giveUp() bool {
	m.attempt(m.stream.close)
	news := !m.stalled
	m.stream, m.stalled = nil, true
	return news
}

// attempt calls prepare and reopens the device, in the background so that Read
// can be cancelled.
func (m *microphone) attempt(prepare func()) {
	result := make(chan *inputStream, 1)
	m.reopening = result
	go func() {
		prepare()
		stream, _ := m.reopen() // failure is the usual outcome while it is away
		result <- stream
	}()
}

func (m *microphone) awaitDevice(ctx context.Context) {
	select {
	case <-ctx.Done():
	case m.stream = <-m.reopening:
		if m.stream == nil {
			m.attempt(func() { time.Sleep(reopenEvery) })
			return
		}
		m.info, m.reopening = m.stream.info, nil
	}
}

// Close returns within about a second, whatever state the host is in.
func (m *microphone) Close() error {
	if m.stream != nil {
		m.stream.close()
	} else if pending := m.reopening; pending != nil {
		_ = within(closeTimeout, func() error { // a stuck host finishes later
			if stream := <-pending; stream != nil {
				stream.close()
			}
			return nil
		})
	}
	m.stream, m.reopening, m.absent = nil, nil, nil
	return nil
}

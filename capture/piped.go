package capture

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"captions/internal/finetime"
)

const (
	pipeReadAhead = 10 * time.Second       // audio held in memory, at most
	pipeReadSize  = 500 * time.Millisecond // audio taken in one read, at most
	pipeWindow    = 500 * time.Millisecond // time over which the input's pace is judged
	pipeJitter    = 250 * time.Millisecond // how early live audio may come without being held
)

// Piped delivers a as it arrives, with the newest sample stamped on arrival.
// Input that comes faster than real time is paced like a file.
//
// A recorder that started before us leaves a backlog in the pipe. Pacing that
// would delay everything after it for good, so once audio is seen to keep
// coming at real time, the backlog is let through.
func Piped(a Audio, size Blocksize) Source {
	info := hostlessInfo("stdin", "arrival", a.Format(), size)
	return &pipeSource{
		audio: a, info: info,
		blocks: make(chan Block, 1+min(framesIn(pipeReadAhead, info.Format.Rate)/int64(info.Blocksize), 1<<14)),
		closed: make(chan struct{}),
	}
}

type pipeSource struct {
	audio  Audio
	info   Info
	closed chan struct{}

	blocks chan Block // stamped by arrival
	err    error      // set before blocks is closed
	origin atomic.Pointer[time.Time]

	started bool
	next    Block // taken from blocks, not yet delivered
	frames  int64 // delivered so far
}

func (s *pipeSource) Info() Info { return s.info }

func (s *pipeSource) Close() error {
	select {
	case <-s.closed:
		return nil
	default:
		close(s.closed)
		return s.audio.Close()
	}
}

func (s *pipeSource) Read(ctx context.Context) (Block, error) {
	if err := ctx.Err(); err != nil {
		return Block{}, err
	}
	if !s.started {
		s.started = true
		go func() {
			defer close(s.blocks)
			s.err = s.receive()
		}()
	}
	if s.next.Frames == 0 {
		select {
		case <-ctx.Done():
			return Block{}, ctx.Err()
		case b, ok := <-s.blocks:
			if !ok {
				return Block{}, s.err
			}
			s.next = b
		}
	}
	b, origin := s.next, *s.origin.Load()
	if b.due(origin, s.frames).After(b.At) {
		if err := b.pace(ctx, origin, s.frames); err != nil {
			return Block{}, err
		}
	} else {
		b.At = finetime.Now()
	}
	s.next = Block{}
	s.frames += int64(b.Frames)
	return b, nil
}

// receive reads ahead, so that arrival is stamped when it happens, and keeps
// origin, the time from which deadlines count.
func (s *pipeSource) receive() error {
	f := s.info.Format
	lasting := func(samples int64) time.Duration { return durationOf(samples/int64(f.Channels), f.Rate) }
	buf := make([]float32, samplesIn(pipeReadSize, f))
	size := s.info.Blocksize * f.Channels
	var pending []float32
	var total, atWindowStart int64
	began := finetime.Now()
	arrived, windowStart := began, began
	for {
		n, err := s.audio.Read(buf)
		if n > 0 {
			arrived = finetime.Now()
		}
		pending = append(pending, buf[:n]...)
		total += int64(n)

		produced := arrived.Add(-lasting(total))
		if total == int64(n) {
			s.origin.Store(new(later(began, produced)))
			windowStart, atWindowStart = arrived, total
		} else if elapsed := arrived.Sub(windowStart); elapsed >= pipeWindow {
			if (lasting(total-atWindowStart) - elapsed).Abs() < elapsed/4 {
				s.origin.Store(new(produced.Add(-pipeJitter)))
			}
			windowStart, atWindowStart = arrived, total
		}

		for len(pending) >= size || err != nil && len(pending) > 0 {
			samples := slices.Clone(pending[:min(size, len(pending))])
			b := Block{
				Samples: samples, Format: f, Frames: len(samples) / f.Channels,
				Start: arrived.Add(-lasting(int64(len(pending)))), At: arrived,
			}
			pending = pending[len(samples):]
			if len(s.blocks) >= cap(s.blocks)/2 {
				// We are the ones setting the pace, so it says nothing of the input.
				windowStart, atWindowStart = finetime.Now().Add(pipeReadAhead), total
			}
			select {
			case s.blocks <- b:
			case <-s.closed:
				return io.EOF
			}
		}
		if err != nil {
			return err
		}
	}
}

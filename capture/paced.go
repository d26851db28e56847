package capture

import (
	"context"
	"time"

	"captions/internal/finetime"
)

// defaultBlock stands in for the host's choice where there is no host.
const defaultBlock = 20 * time.Millisecond

// Paced delivers each block of a when a microphone would have finished it.
// Deadlines count from the first Read, so a stall does not become drift.
func Paced(a Audio, size Blocksize) Source { return newFileSource(a, size, true) }

// Unpaced delivers a as fast as it is read. Its stamps measure nothing: each
// block starts and arrives at the moment of its Read.
func Unpaced(a Audio, size Blocksize) Source { return newFileSource(a, size, false) }

type fileSource struct {
	audio  Audio
	info   Info
	paced  bool
	buf    []float32
	filled int   // samples in buf, read but not yet delivered
	err    error // what ended the audio
	origin time.Time
	frames int64 // delivered so far
}

func newFileSource(a Audio, size Blocksize, paced bool) *fileSource {
	info := hostlessInfo("file", "simulated", a.Format(), size)
	return &fileSource{audio: a, info: info, paced: paced, buf: make([]float32, info.Blocksize*info.Format.Channels)}
}

func hostlessInfo(kind, clock string, f Format, size Blocksize) Info {
	if size.framesAt(f.Rate) == 0 {
		size = Blocksize{Duration: defaultBlock}
	}
	return Info{Kind: kind, Clock: clock, Format: f, Blocksize: size.framesAt(f.Rate)}
}

func (s *fileSource) Info() Info   { return s.info }
func (s *fileSource) Close() error { return s.audio.Close() }

func (s *fileSource) Read(ctx context.Context) (Block, error) {
	if err := ctx.Err(); err != nil {
		return Block{}, err
	}
	if s.origin.IsZero() {
		s.origin = finetime.Now()
	}
	if s.filled == 0 && s.err == nil {
		s.filled, s.err = readFull(s.audio, s.buf)
	}
	if s.filled == 0 {
		return Block{}, s.err
	}
	f, now := s.info.Format, finetime.Now()
	b := Block{Samples: s.buf[:s.filled], Format: f, Frames: s.filled / f.Channels, Start: now, At: now}
	if s.paced {
		if err := b.pace(ctx, s.origin, s.frames); err != nil {
			return Block{}, err
		}
	}
	s.frames += int64(b.Frames)
	s.filled = 0
	return b, nil
}

// due returns when b is complete, if the given frames precede it since origin.
func (b *Block) due(origin time.Time, before int64) time.Time {
	return origin.Add(durationOf(before+int64(b.Frames), b.Format.Rate))
}

// pace waits until b is due, and stamps it.
func (b *Block) pace(ctx context.Context, origin time.Time, before int64) error {
	due := b.due(origin, before)
	if !finetime.Wait(due, ctx.Done()) {
		return ctx.Err()
	}
	b.Start, b.At = origin.Add(durationOf(before, b.Format.Rate)), finetime.Now()
	b.Slip = b.At.Sub(due)
	return nil
}

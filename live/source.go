package live

import (
	"cmp"
	"context"
	"errors"
	"time"

	"captions/capture"
	"captions/internal/finetime"
)

// A callersSource completes what a caller's own source leaves out, lest its audio be dropped or mistimed.
type callersSource struct{ capture.Source }

func (s callersSource) Info() capture.Info {
	info := s.Source.Info()
	info.Device = cmp.Or(info.Device, "the program's own audio")
	return info
}

func (s callersSource) Read(ctx context.Context) (capture.Block, error) {
	b, err := s.Source.Read(ctx)
	if ctx.Err() == nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		// That context is the source's own, so this is a failure and not the end of the run.
		return b, errors.New(err.Error())
	}
	if err != nil {
		return b, err
	}
	if b.Format.Rate <= 0 || b.Format.Channels <= 0 {
		b.Format = s.Source.Info().Format
	}
	b.Frames = cmp.Or(b.Frames, len(b.Samples)/max(1, b.Format.Channels))
	if b.At.IsZero() {
		b.At = finetime.Now()
	}
	if b.Start.IsZero() {
		b.Start = b.At.Add(-time.Duration(b.Frames) * time.Second / time.Duration(max(1, b.Format.Rate)))
	}
	return b, nil
}

package input

import (
	"context"
	"io"

	"captions/capture"
)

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

package input

import (
	"context"
	"fmt"
	"time"

	"captions/capture"
	"captions/internal/finetime"
)

// MonoReader gives audio piece by piece, as the recognizer hears it.
func MonoReader(ctx context.Context, audio capture.Audio) func() ([]float32, error) {
	source, chunker := capture.Unpaced(audio, capture.Blocksize{Duration: time.Second}), capture.NewChunker(0)
	return func() (pcm []float32, err error) {
		var chunks []capture.Chunk
		block, err := source.Read(ctx)
		if err != nil {
			chunks, err = chunker.Flush(finetime.Now()), fmt.Errorf("read the audio: %w", err)
		} else {
			chunks = chunker.Push(block)
		}
		for _, chunk := range chunks {
			pcm = append(pcm, chunk.PCM...)
		}
		return pcm, err
	}
}

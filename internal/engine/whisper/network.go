package whisper

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
)

// masked is a score that leaves its frame or token no probability.
const masked = -1e9

// A network is the state of one pass through a model, and its reusable memory.
type network struct {
	*Model
	frames int // encoded and remembered
	past   int // tokens whose keys and values are held; lower it to rewind
	steps  int // runs of the decoder

	layers                      []layerState
	mel, embedded, mask, logits []float32
	bias, hidden, shift         []float32
	scores                      []float32
	positions, rows             []int64
}

type layerState struct {
	audioKey, audioValue []float32 // [heads, frames, width/heads]
	key, value, query    []float32 // [tokens, width]
}

func newNetwork(m *Model) *network {
	n := &network{Model: m, layers: make([]layerState, m.DecoderLayers)}
	for i := range n.layers {
		l := &n.layers[i]
		for _, buffer := range []*[]float32{&l.key, &l.value, &l.query} {
			*buffer = make([]float32, m.TargetPositions*m.Width)
		}
	}
	return n
}

// resize gives a buffer a length, keeping its memory if that is enough.
func resize[T any](buffer *[]T, length int) []T {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}

// encode listens to the clips, one after another, followed by silence.
func (n *network) encode(
	ctx context.Context, encoder *onnx.Session, s *Spectrogram, clips []model.Clip, silence int,
) error {
	encoded := framesOf(clips...)
	encoded += n.padding(encoded, silence)
	if encoded > n.SourcePositions {
		return fmt.Errorf("a window of %d frames is more than the model's %d", encoded, n.SourcePositions)
	}
	n.past, n.steps, n.frames = 0, 0, encoded+rememberedFrames
	s.features(resize(&n.mel, n.MelBins*2*encoded), n.MelBins, clips)
	n.weigh(resize(&n.bias, n.frames))
	for i := range resize(&n.positions, encoded) {
		n.positions[i] = int64(i)
	}
	var outputs []onnx.Tensor
	for i := range n.layers {
		l := &n.layers[i]
		outputs = append(outputs,
			n.byHead(resize(&l.audioKey, n.frames*n.Width)), n.byHead(resize(&l.audioValue, n.frames*n.Width)))
	}
	return encoder.Run(ctx, []onnx.Tensor{
		onnx.View(n.mel, 1, n.MelBins, 2*encoded), onnx.View(n.positions, encoded), onnx.View(n.bias, n.frames),
	}, outputs)
}

func (n *network) byHead(data []float32) onnx.Tensor {
	return onnx.View(data, 1, n.DecoderHeads, n.frames, n.Width/n.DecoderHeads)
}

// decode appends tokens, and keeps the logits that follow each of the last few.
func (n *network) decode(ctx context.Context, tokens []int, last int) error {
	count, total := len(tokens), n.past+len(tokens)
	resize(&n.embedded, count*n.Width)
	resize(&n.positions, count)
	clear(resize(&n.mask, count*total))
	for i, token := range tokens {
		if err := n.weights.read(tokenEmbedding, token*n.Width, n.embedded[i*n.Width:][:n.Width]); err != nil {
			return err
		}
		n.positions[i] = int64(n.past + i)
		for future := n.past + i + 1; future < total; future++ {
			n.mask[i*total+future] = masked
		}
	}
	for i := range resize(&n.rows, last) {
		n.rows[i] = int64(count - last + i)
	}

	inputs := []onnx.Tensor{
		onnx.View(n.embedded, 1, count, n.Width), onnx.View(n.positions, count),
		onnx.View(n.mask, 1, 1, count, total), onnx.View(n.rows, last), onnx.View(n.bias, n.frames),
	}
	outputs := []onnx.Tensor{
		onnx.View(resize(&n.logits, last*n.Vocabulary), 1, last, n.Vocabulary),
		onnx.View(resize(&n.hidden, last*n.Width), 1, last, n.Width), onnx.View(resize(&n.shift, last), 1, last, 1),
	}
	for _, l := range n.layers {
		inputs = append(inputs, n.byHead(l.audioKey), n.byHead(l.audioValue),
			onnx.View(l.key, 1, n.past, n.Width), onnx.View(l.value, 1, n.past, n.Width))
		for _, buffer := range [][]float32{l.key, l.value, l.query} {
			outputs = append(outputs, onnx.View(buffer[n.past*n.Width:], 1, count, n.Width))
		}
	}
	n.past = total
	n.steps++
	return n.decoder.Run(ctx, inputs, outputs)
}

// row returns one of the rows of logits that decode kept.
func (n *network) row(i int) []float32 { return n.logits[i*n.Vocabulary:][:n.Vocabulary] }

// attention returns how much the decoder listened to each frame when it chose
// what follows token number index.
func (n *network) attention(index int) []float32 {
	size := n.Width / n.DecoderHeads
	scale := float32(1 / math.Sqrt(float64(size)))
	dot := blas32.Implementation().Sdot
	resize(&n.scores, n.frames)
	attention := make([]float32, n.frames)
	for _, h := range n.AlignmentHeads {
		l, head := n.layers[h[0]], h[1]
		query, keys := l.query[index*n.Width+head*size:], l.audioKey[head*n.frames*size:]
		for t := range n.scores {
			n.scores[t] = scale * dot(size, query, 1, keys[t*size:], 1)
		}
		softmax(n.scores)
		for t, p := range n.scores {
			attention[t] += p / float32(len(n.AlignmentHeads))
		}
	}
	return attention
}

// peak returns the frame in which a token is spoken.
func peak(attention []float32) int {
	// Speech draws a broad peak, while single frames serve as resting places.
	const reach = 2
	best, most := 0, float32(0)
	for t := range attention {
		var sum, top float32
		for _, p := range attention[max(0, t-reach):min(len(attention), t+reach+1)] {
			sum, top = sum+p, max(top, p)
		}
		if sum-top > most {
			best, most = t, sum-top
		}
	}
	return best
}

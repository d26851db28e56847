package whisper

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
)

// Whisper was trained on 30 s windows that end in silence, and much of its
// attention rests there. Silence well after the speech encodes alike whatever
// was said, so a sample of it is encoded once and built into the graph. Each
// sampled frame is weighted to count for all those that it stands for.
const (
	spreadFrames     = 48 // sampled evenly from the window's last two thirds
	closingFrames    = 16 // the window's last, which draw the most attention
	rememberedFrames = spreadFrames + closingFrames

	// Silence next to the speech does depend on it, and is encoded in every
	// pass. Less does for speech that goes on, whose end will be decoded again.
	padFrames, openPadFrames = 32, 16

	// The deepest encoders stop after a word or two, or leave out punctuation, unless they get more.
	deepLayers, deepPadFrames = 32, 300
)

// padding returns the silence to encode after some frames, given what a small model needs.
func (c *config) padding(frames, usual int) int {
	if c.EncoderLayers < deepLayers {
		return usual
	}
	return max(usual, min(deepPadFrames, c.SourcePositions-frames))
}

// remembered holds the sampled frames' values [rememberedFrames, width], by name.
type remembered map[string][]float32

func (c *config) rememberedPositions() []int {
	from, to := c.SourcePositions/3, c.SourcePositions-closingFrames
	positions := make([]int, 0, rememberedFrames)
	for i := range spreadFrames {
		positions = append(positions, from+(to-from)*(2*i+1)/(2*spreadFrames))
	}
	for i := range closingFrames {
		positions = append(positions, to+i)
	}
	return positions
}

// weigh fills in what is added to the attention scores of a window's frames,
// of which the remembered ones come last. They count for nothing if the
// encoded frames leave them no room.
func (c *config) weigh(bias []float32) {
	encoded := len(bias) - rememberedFrames
	clear(bias)
	missing := c.SourcePositions - closingFrames - encoded
	for i := range rememberedFrames {
		if missing <= 0 {
			bias[encoded+i] = masked
		} else if i < spreadFrames {
			bias[encoded+i] = float32(math.Log(float64(missing) / spreadFrames))
		}
	}
}

// remember runs the graph that builder.sampler wrote, on a full window. It
// begins with noise, since the silence after a sound differs from utter silence.
func (c *config) remember(ctx context.Context, graph string, names []string) (remembered, error) {
	session, err := onnx.Open(graph, in("mel", "positions"), names, 0)
	if err != nil {
		return nil, err
	}
	noise, random := make([]float32, 2*model.SampleRate), rand.New(rand.NewPCG(1, 1))
	for i := range noise {
		noise[i] = 0.05 * float32(random.NormFloat64())
	}
	mel := make([]float32, c.MelBins*2*c.SourcePositions)
	new(Spectrogram).features(mel, c.MelBins, []model.Clip{{PCM: noise}})
	positions := make([]int64, c.SourcePositions)
	for i := range positions {
		positions[i] = int64(i)
	}

	values := remembered{}
	var outputs []onnx.Tensor
	for _, name := range names {
		values[name] = make([]float32, rememberedFrames*c.Width)
		outputs = append(outputs, onnx.View(values[name], 1, rememberedFrames, c.Width))
	}
	err = session.Run(ctx,
		[]onnx.Tensor{onnx.View(mel, 1, c.MelBins, 2*c.SourcePositions), onnx.View(positions, len(positions))}, outputs)
	return values, errors.Join(err, session.Close())
}

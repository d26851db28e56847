package whisper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"captions/internal/engine/onnx"
)

const encoderFile, decoderFile = "encoder.onnx", "decoder.onnx"

// Format names what Prepare writes on this machine. Its number rises with any
// change to the graphs, so that stale ones are not loaded.
func Format() string {
	if signedWeights {
		return "3-int8"
	}
	return "3-uint8"
}

// Prepare writes the graphs of the checkpoint into the folder graphs. ONNX
// Runtime must have been started.
func Prepare(ctx context.Context, checkpoint, graphs string) (err error) {
	c, err := readConfig(checkpoint)
	if err != nil {
		return err
	}
	w, err := openWeights(checkpoint)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	write := func(name string, build func(*builder)) error {
		file, err := os.Create(filepath.Join(graphs, name))
		if err != nil {
			return err
		}
		b := &builder{Graph: onnx.NewGraph(file, name), config: c, weights: w}
		build(b)
		return errors.Join(b.err, b.Close(), file.Sync(), file.Close())
	}

	var names []string
	if err := write(encoderFile, func(b *builder) { names = b.sampler() }); err != nil {
		return err
	}
	silence, err := c.remember(ctx, filepath.Join(graphs, encoderFile), names)
	if err != nil {
		return err
	}
	if err := write(encoderFile, func(b *builder) { b.encoder(silence) }); err != nil {
		return err
	}
	return write(decoderFile, (*builder).decoder)
}

// perLayer lists the names of values that each decoder layer has.
func (c *config) perLayer(kinds ...string) []string {
	var names []string
	for layer := range c.DecoderLayers {
		for _, kind := range kinds {
			names = append(names, layerValue(kind, layer))
		}
	}
	return names
}

func layerValue(kind string, layer int) string { return fmt.Sprint(kind, layer) }

// listen adds the encoder's layers, from mel [1, bins, 2T] and positions [T] to
// each decoder layer's keys and values, which it hands to output. Every key and
// value passes through extend first.
func (b *builder) listen(bias string, extend func(name, value string) string, output func(name, value string)) {
	x := b.convolve(b.Input("mel", onnx.Float32), "encoder.conv1", b.MelBins, 1)
	x = b.convolve(x, "encoder.conv2", b.Width, 2)
	x = b.position(b.Op("Transpose", in(x), onnx.Ints("perm", 0, 2, 1)), "encoder", b.SourcePositions)
	for i := range b.EncoderLayers {
		layer := fmt.Sprintf("encoder.layers.%d.", i)
		q, k, v := b.queryKeyValue(x, layer)
		k, v = extend(layerValue("key", i), k), extend(layerValue("value", i), v)
		x = b.attend(x, layer+"self_attn", b.EncoderHeads, q, k, v, bias)
		x = b.feedForward(x, layer, b.EncoderHidden)
	}
	x = b.norm(x, "encoder.layer_norm")
	for i := range b.DecoderLayers {
		block := fmt.Sprintf("decoder.layers.%d.encoder_attn.", i)
		key, value := layerValue("audio_key", i), layerValue("audio_value", i)
		output(key, extend(key, b.project(x, block+"k_proj")))
		output(value, extend(value, b.project(x, block+"v_proj")))
	}
}

// sampler takes a full window, and gives the keys and values of the frames to
// be remembered. It returns their names.
func (b *builder) sampler() (names []string) {
	positions := b.Integers(b.rememberedPositions()...)
	b.listen("", func(name, value string) string {
		names = append(names, name)
		b.Output(name, b.Op("Gather", in(value, positions), onnx.Int("axis", 1)))
		return value
	}, func(string, string) {})
	return names
}

// encoder takes T frames, and a bias [F] for them and the remembered ones. It
// gives each decoder layer's audio_key and audio_value [1, heads, F, width/heads].
func (b *builder) encoder(silence remembered) {
	byHead := b.Integers(1, -1, b.DecoderHeads, b.Width/b.DecoderHeads)
	b.listen(b.audioBias(), func(name, value string) string {
		return b.Op("Concat", in(value, b.Floats(silence[name], 1, rememberedFrames, b.Width)), onnx.Int("axis", 1))
	}, func(name, value string) {
		b.Output(name, b.Op("Transpose", in(b.Op("Reshape", in(value, byHead))), onnx.Ints("perm", 0, 2, 1, 3)))
	})
}

// audioBias repeats the input bias for each position, as attention wants it.
func (b *builder) audioBias() string {
	shape := b.Op("Concat", in(b.Integers(1, 1), b.Op("Shape", in("positions")), b.Integers(1)), onnx.Int("axis", 0))
	return b.Op("Expand", in(b.Input("bias", onnx.Float32), shape))
}

// decoder takes N new tokens, embedded [1, N, width], their positions [N], a
// causal mask [1, 1, N, past+N], the rows [R] whose logits are wanted, the
// encoder's bias, and each layer's audio and past keys and values. It gives
// rough logits [1, R, vocabulary], the hidden states that they score, by how
// much each row is shifted, and each layer's new key and value and its query of
// the audio [1, N, width].
//
// The past is laid out [1, past, width], so that the caller extends it by
// giving the outputs the memory that follows, and rewinds it for nothing.
func (b *builder) decoder() {
	x := b.position(b.Input("embedded", onnx.Float32), "decoder", b.TargetPositions)
	mask, bias := b.Input("mask", onnx.Float32), b.audioBias()
	for i := range b.DecoderLayers {
		layer := fmt.Sprintf("decoder.layers.%d.", i)
		input := func(kind string) string { return b.Input(layerValue(kind, i), onnx.Float32) }
		extend := func(kind, value string) string {
			b.Output(layerValue(kind, i), value)
			return b.Op("Concat", in(input("past_"+kind), value), onnx.Int("axis", 1))
		}
		q, k, v := b.queryKeyValue(x, layer)
		x = b.attend(x, layer+"self_attn", b.DecoderHeads, q, extend("key", k), extend("value", v), mask)

		q = b.project(b.norm(x, layer+"encoder_attn_layer_norm"), layer+"encoder_attn.q_proj")
		b.Output(layerValue("query", i), q)
		x = b.attend(x, layer+"encoder_attn", b.DecoderHeads, q, input("audio_key"), input("audio_value"), bias)
		x = b.feedForward(x, layer, b.DecoderHidden)
	}
	x = b.norm(b.Op("Gather", in(x, b.Input("rows", onnx.Int64)), onnx.Int("axis", 1)), "decoder.layer_norm")
	logits, mean := b.roughLogits(x)
	b.Output("logits", logits)
	b.Output("hidden", x)
	b.Output("shift", b.Op("MatMul", in(x, mean)))
}

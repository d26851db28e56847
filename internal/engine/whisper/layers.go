package whisper

import (
	"bytes"
	"cmp"
	"math"
	"runtime"

	"golang.org/x/sys/cpu"

	"captions/internal/engine/onnx"
)

// signedWeights says whether this processor multiplies signed bytes exactly,
// which is also its fastest way. Without VNNI, x86 can saturate on them.
var signedWeights = runtime.GOARCH == "arm64" || cpu.X86.HasAVX512VNNI || cpu.X86.HasAVXVNNI

// A builder adds a checkpoint's layers to a graph, and keeps the first error.
type builder struct {
	*onnx.Graph
	*config
	weights *weights
	err     error
}

func in(names ...string) []string { return names }

func (b *builder) read(name string, first int, dst []float32) {
	b.err = cmp.Or(b.err, b.weights.read(name, first, dst))
}

func (b *builder) tensor(name string, shape ...int) string {
	size := 1
	for _, n := range shape {
		size *= n
	}
	values := make([]float32, size)
	b.read(name, 0, values)
	return b.Floats(values, shape...)
}

// A linear layer's weights are rounded to 8 bits, with a scale for each result.
type linear struct{ matrix, scales, zeros, bias string }

// linear joins the named layers, each from `from` to `to` features, into one
// with their results side by side.
func (b *builder) linear(from, to int, layers ...string) linear {
	columns := to * len(layers)
	kind, zero := onnx.Uint8, 128
	if signedWeights {
		kind, zero = onnx.Int8, 0
	}
	matrix := make([]byte, from*columns)
	scales, bias := make([]float32, columns), make([]float32, columns)
	row := make([]float32, from)
	for n, layer := range layers {
		if b.weights.tensors["model."+layer+".bias"] != nil {
			b.read(layer+".bias", 0, bias[n*to:][:to])
		}
		for r := 0; r < to && b.err == nil; r++ {
			b.read(layer+".weight", r*from, row)
			peak := float32(1e-12)
			for _, v := range row {
				peak = max(peak, v, -v)
			}
			column := n*to + r
			scales[column] = peak / 127
			for i, v := range row {
				matrix[i*columns+column] = byte(zero + int(math.RoundToEven(float64(v/scales[column]))))
			}
		}
	}
	return linear{
		b.Constant(kind, matrix, from, columns), b.Floats(scales, columns),
		b.Constant(kind, bytes.Repeat([]byte{byte(zero)}, columns), columns), b.Floats(bias, columns),
	}
}

// apply rounds all of x to one scale, so x should have been normalized.
func (b *builder) apply(l linear, x string) string {
	return b.Op("com.microsoft.DynamicQuantizeMatMul", in(x, l.matrix, l.scales, l.zeros, l.bias))
}

// applyUneven is for an x in which a few positions are far larger than the
// rest. Each is brought to the same size, and back.
func (b *builder) applyUneven(l linear, x string) string {
	size := b.Op("Max", in(b.Op("ReduceMax", in(x), onnx.Ints("axes", -1)), b.Floats([]float32{1}, 1)))
	y := b.apply(linear{l.matrix, l.scales, l.zeros, ""}, b.Op("Div", in(x, size)))
	return b.add(b.Op("Mul", in(y, size)), l.bias)
}

func (b *builder) project(x string, layers ...string) string {
	return b.apply(b.linear(b.Width, b.Width, layers...), x)
}

func (b *builder) add(x, y string) string { return b.Op("Add", in(x, y)) }
func (b *builder) gelu(x string) string   { return b.Op("com.microsoft.Gelu", in(x)) }

func (b *builder) norm(x, layer string) string {
	return b.Op("LayerNormalization", in(x, b.tensor(layer+".weight", b.Width), b.tensor(layer+".bias", b.Width)))
}

func (b *builder) convolve(x, layer string, channels, stride int) string {
	return b.gelu(b.Op("Conv", in(x, b.tensor(layer+".weight", b.Width, channels, 3), b.tensor(layer+".bias", b.Width)),
		onnx.Ints("pads", 1, 1), onnx.Ints("strides", stride)))
}

// position adds the embeddings of the positions given as an input.
func (b *builder) position(x, half string, count int) string {
	table := b.tensor(half+".embed_positions.weight", count, b.Width)
	return b.add(x, b.Op("Gather", in(table, b.Input("positions", onnx.Int64))))
}

func (b *builder) queryKeyValue(x, layer string) (q, k, v string) {
	parts := b.Split(b.project(b.norm(x, layer+"self_attn_layer_norm"),
		layer+"self_attn.q_proj", layer+"self_attn.k_proj", layer+"self_attn.v_proj"), 3)
	return parts[0], parts[1], parts[2]
}

// attend adds one attention block's result to x.
func (b *builder) attend(x, block string, heads int, q, k, v, bias string) string {
	mixed := b.Op("com.microsoft.MultiHeadAttention", in(q, k, v, "", "", bias), onnx.Int("num_heads", heads))
	return b.add(x, b.applyUneven(b.linear(b.Width, b.Width, block+".out_proj"), mixed))
}

func (b *builder) feedForward(x, layer string, hidden int) string {
	wide := b.gelu(b.apply(b.linear(b.Width, hidden, layer+"fc1"), b.norm(x, layer+"final_layer_norm")))
	return b.add(x, b.applyUneven(b.linear(hidden, b.Width, layer+"fc2"), wide))
}

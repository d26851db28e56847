package voiceprint

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"

	"captions/internal/engine/onnx"
)

// Format names what Prepare writes. It changes when the graph does.
const Format = "voiceprint-1"

const layers = 3

// Prepare writes the network in a PyTorch checkpoint as an ONNX model.
func Prepare(checkpoint, target string) error {
	w, err := readWeights(checkpoint)
	if err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	g := onnx.NewGraph(file, "voiceprint")
	x, width := g.Input("mel", onnx.Float32), bands // frames, 1, bands
	for layer := range layers {
		gates := func(name string, columns int) []float32 {
			return reorderGates(w.get(fmt.Sprintf("lstm.%s_l%d", name, layer), 4*size*columns))
		}
		x = g.Op("LSTM", []string{
			x, g.Floats(gates("weight_ih", width), 1, 4*size, width),
			g.Floats(gates("weight_hh", size), 1, 4*size, size),
			g.Floats(slices.Concat(gates("bias_ih", 1), gates("bias_hh", 1)), 1, 8*size),
		}, onnx.Int("hidden_size", size))
		x, width = g.Op("Squeeze", []string{x, g.Integers(1)}), size
	}
	last := g.Op("Flatten", []string{g.Op("Gather", []string{x, g.Integers(-1)})})
	linear := g.Op("Gemm", []string{
		last, g.Floats(w.get("linear.weight", size*size), size, size), g.Floats(w.get("linear.bias", size), size),
	}, onnx.Int("transB", 1))
	g.Output("print", g.Op("LpNormalization", []string{g.Op("Relu", []string{linear})}))
	return errors.Join(w.err, g.Close(), file.Close())
}

// reorderGates turns PyTorch's input, forget, cell, output into ONNX's input, output, forget, cell.
func reorderGates(v []float32) []float32 {
	n := len(v) / 4
	return slices.Concat(v[:n], v[3*n:], v[n:3*n])
}

// weights are a checkpoint's tensors, and the first error in getting one.
type weights struct {
	state *types.OrderedDict
	err   error
}

func readWeights(checkpoint string) (*weights, error) {
	loaded, err := pytorch.Load(checkpoint) // it runs none of a pickle's code
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", checkpoint, err)
	}
	if top, ok := loaded.(*types.Dict); ok {
		entry, _ := top.Get("model_state")
		if state, ok := entry.(*types.OrderedDict); ok {
			return &weights{state: state}, nil
		}
	}
	return nil, fmt.Errorf("%s holds no model_state", checkpoint)
}

func (w *weights) get(name string, count int) []float32 {
	entry, _ := w.state.Get(name)
	if t, ok := entry.(*pytorch.Tensor); ok {
		if storage, ok := t.Source.(*pytorch.FloatStorage); ok && t.StorageOffset+count <= len(storage.Data) {
			return storage.Data[t.StorageOffset:][:count]
		}
	}
	if w.err == nil {
		w.err = fmt.Errorf("the checkpoint lacks %s", name)
	}
	return make([]float32, count)
}

package whisper

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"captions/internal/engine/model"
)

const tokenEmbedding = "decoder.embed_tokens.weight"

// weights reads parts of a checkpoint's safetensors files, which are never held in memory.
type weights struct {
	dir     string
	files   []*os.File
	tensors map[string]*tensor
}

type tensor struct {
	*safetensors.TensorInfo
	file *os.File
	data int64 // where the file's tensors begin
}

func openWeights(dir string) (*weights, error) {
	names, err := model.WeightFiles(dir)
	if err != nil {
		return nil, err
	}
	w := &weights{dir: dir, tensors: map[string]*tensor{}}
	for _, name := range names {
		if err := w.add(filepath.Join(dir, name)); err != nil {
			return nil, errors.Join(err, w.close())
		}
	}
	return w, nil
}

func (w *weights) add(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	w.files = append(w.files, file)
	var size int64
	var header safetensors.Metadata
	err = binary.Read(file, binary.LittleEndian, &size)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(file, size)).Decode(&header)
	}
	if err != nil {
		return fmt.Errorf("%s is not a safetensors file (in a Git clone, run `git lfs pull`): %w", path, err)
	}
	for name, info := range header.Tensors() {
		w.tensors[name] = &tensor{info, file, 8 + size}
	}
	return nil
}

func (w *weights) close() (err error) {
	for _, file := range w.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// read fills dst with a tensor's elements, from element number first.
func (w *weights) read(name string, first int, dst []float32) error {
	info := w.tensors["model."+name]
	if info == nil {
		return fmt.Errorf("the weights in %s have no tensor model.%s", w.dir, name)
	}
	size := int(info.DType.Size())
	if uint64((first+len(dst))*size) > info.DataOffsets[1]-info.DataOffsets[0] {
		return fmt.Errorf("tensor %s has shape %v, less than config.json implies", name, info.Shape)
	}
	raw := make([]byte, len(dst)*size)
	if _, err := info.file.ReadAt(raw, info.data+int64(info.DataOffsets[0])+int64(first*size)); err != nil {
		return fmt.Errorf("%s is cut short or unreadable: %w", info.file.Name(), err)
	}
	for i := range dst {
		switch info.DType {
		case safetensors.F32:
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		case safetensors.F16:
			dst[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		case safetensors.BF16:
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		default:
			return fmt.Errorf("tensor %s is %v; only F32, F16 and BF16 weights can be read", name, info.DType)
		}
	}
	return nil
}

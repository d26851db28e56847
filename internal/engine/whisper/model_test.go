package whisper

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	fixtures "captions/audio-fixtures"
	"captions/internal/engine/assets"
	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestWeightsOfEachPrecision(t *testing.T) {
	for dtype, data := range map[safetensors.DType][]byte{
		safetensors.F32:  {0, 0, 0, 0, 0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0},
		safetensors.F16:  {0, 0, 0, 0x3e, 0, 0xc0},
		safetensors.BF16: {0, 0, 0xc0, 0x3f, 0, 0xc0},
	} {
		dir := t.TempDir()
		file := must(safetensors.Serialize(map[string]safetensors.TensorView{
			"model.x": must(safetensors.NewTensorView(dtype, []uint64{3}, data))}, nil))
		if err := os.WriteFile(filepath.Join(dir, "model.safetensors"), file, 0o644); err != nil {
			t.Fatal(err)
		}
		w, got := must(openWeights(dir)), make([]float32, 2)
		if err := w.read("x", 1, got); err != nil || !slices.Equal(got, []float32{1.5, -2}) {
			t.Errorf("%v: read %v, %v", dtype, got, err)
		}
		if w.read("x", 2, got) == nil || w.read("y", 0, got) == nil {
			t.Errorf("%v: read what is not there", dtype)
		}
		w.close()
	}
}

func TestWeightsInShards(t *testing.T) {
	dir := t.TempDir()
	files := map[string][]byte{
		model.ShardIndex: []byte(`{"weight_map": {"model.x": "x.safetensors", "model.long": "long.safetensors"}}`),
	}
	for name, data := range map[string][]byte{"x": {0, 0x3e}, "long": {0, 0xc0}} {
		view := must(safetensors.NewTensorView(safetensors.F16, []uint64{1}, data))
		files[name+".safetensors"] = must(safetensors.Serialize(map[string]safetensors.TensorView{"model." + name: view}, nil))
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w, got := must(openWeights(dir)), make([]float32, 2)
	err := errors.Join(w.read("x", 0, got[:1]), w.read("long", 0, got[1:]), w.close())
	if err != nil || !slices.Equal(got, []float32{1.5, -2}) {
		t.Errorf("read %v, %v", got, err)
	}
}

func prepared(t testing.TB, name string) (checkpoint, graphs string) {
	t.Helper()
	store := assets.Store{Dir: must(assets.DefaultDir())}
	must(onnx.Start(must(store.Runtime(t.Context()))))
	checkpoint, graphs = must(store.Checkpoint(t.Context(), name)).Dir, t.TempDir()
	if err := Prepare(t.Context(), checkpoint, graphs); err != nil {
		t.Fatal(err)
	}
	return checkpoint, graphs
}

// speech returns the start of a fixture.
func speech(seconds int) []float32 {
	const header = 44
	wav := must(fixtures.FS.ReadFile("a.wav"))[header:]
	pcm := make([]float32, seconds*model.SampleRate)
	for i := range pcm {
		pcm[i] = float32(int16(binary.LittleEndian.Uint16(wav[2*i:]))) / math.MaxInt16
	}
	return pcm
}

func TestTiny(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	checkpoint, graphs := prepared(t, "tiny")
	m := must(Open(checkpoint, graphs, model.Threads{Usual: 1, Rushed: 2})).(*Model)
	defer m.Close()

	pcm := speech(3)
	transcribe := func(r model.Request) model.Transcript {
		r.Clips = []model.Clip{{PCM: pcm}}
		return must(must(m.NewDecoder("")).Transcribe(t.Context(), r))
	}
	const want = "The morning train was late again."
	plain := transcribe(model.Request{})
	if model.Text(plain.Words) != want || plain.Heard != "en" {
		t.Fatalf("heard %+v", plain)
	}

	t.Run("words are placed in order", func(t *testing.T) {
		if !slices.IsSortedFunc(plain.Words, func(a, b model.Word) int { return int(a.First - b.First) }) ||
			plain.Words[5].First-plain.Words[0].First < model.SampleRate/2 {
			t.Errorf("words = %+v", plain.Words)
		}
	})
	t.Run("only the last word reads as an end", func(t *testing.T) {
		for i, w := range transcribe(model.Request{Rushed: true}).Words {
			if (w.Finished > 0.5) != (i == 5) {
				t.Errorf("%q is finished with probability %v", w.Text, w.Finished)
			}
		}
	})
	t.Run("a draft does not change the text", func(t *testing.T) {
		for _, draft := range []string{" " + want, " The evening train was late again. Sorry.", " Nothing alike"} {
			if got := model.Text(transcribe(model.Request{Draft: []model.Word{{Tokens: must(m.tokens(draft))}}}).Words); got != want {
				t.Errorf("draft %q gave %q", draft, got)
			}
		}
	})
	t.Run("rethinking finds a likelier text in noise, and never a worse one", func(t *testing.T) {
		n, random, gains := m.borrow(), rand.New(rand.NewPCG(3, 3)), 0
		defer m.giveBack(n)
		for range 8 {
			noisy := slices.Clone(pcm)
			for i := range noisy {
				noisy[i] += 0.25 * float32(random.NormFloat64())
			}
			clips := []model.Clip{{PCM: noisy}}
			if err := n.encode(t.Context(), m.encoder, new(Spectrogram), clips, padFrames); err != nil {
				t.Fatal(err)
			}
			surprise := func(rethink int) float64 {
				s := search{network: n, request: model.Request{Clips: clips, Rethink: rethink}, prefix: m.task("transcribe", "en"), limit: 40}
				return must(s.run(t.Context())).surprise()
			}
			if greedy, rethought := surprise(0), surprise(3); rethought > greedy {
				t.Errorf("surprise rose from %v to %v", greedy, rethought)
			} else if rethought < greedy {
				gains++
			}
		}
		if gains == 0 {
			t.Error("no text became likelier")
		}
	})
	t.Run("words already said are not repeated", func(t *testing.T) {
		if got := model.Text(transcribe(model.Request{Said: plain.Words[:3]}).Words); got != "was late again." {
			t.Errorf("continued with %q", got)
		}
	})
	t.Run("a prompt changes the spelling", func(t *testing.T) {
		prompted := must(m.NewDecoder("We took the Morning Train, and the Morning Train left."))
		got := model.Text(must(prompted.Transcribe(t.Context(), model.Request{Clips: []model.Clip{{PCM: pcm}}})).Words)
		if !strings.Contains(got, "Morning Train") {
			t.Errorf("prompted text = %q", got)
		}
	})
	t.Run("tokens spell any text", func(t *testing.T) {
		const text = " Zürich's 邓铁梅 <|endoftext|> 🙂"
		var spelled strings.Builder
		for _, id := range must(m.tokens(text)) {
			spelled.WriteString(m.tokenizer.pieces[id])
		}
		if spelled.String() != text {
			t.Errorf("spelled %q", spelled.String())
		}
	})
	t.Run("a cancelled pass says so", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		_, err := must(m.NewDecoder("")).Transcribe(ctx, model.Request{Clips: []model.Clip{{PCM: slices.Repeat(pcm, 6)}}})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("err = %v", err)
		}
	})
}

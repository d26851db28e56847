package engine

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/agnivade/levenshtein"

	"captions/asr"
	fixtures "captions/audio-fixtures"
	"captions/settings"
)

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func fixture(t *testing.T, name string, gain float32) (pcm []float32, lines []string) {
	t.Helper()
	wav, err := fixtures.FS.ReadFile(name + ".wav")
	if err != nil {
		t.Fatal(err)
	}
	const header = 44
	for sample := range slices.Chunk(wav[header:], 2) {
		pcm = append(pcm, gain*float32(int16(binary.LittleEndian.Uint16(sample)))/math.MaxInt16)
	}
	text, err := fixtures.FS.ReadFile(name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return pcm, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func TestRealRecognizer(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	cfg := Config{Model: "base", Threads: 1}
	e, err := Load(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if !Cached(cfg) || e.Info().Model != "openai/whisper-base" {
		t.Errorf("after Load, Cached = %v and Info = %+v", Cached(cfg), e.Info())
	}

	var wg sync.WaitGroup
	for _, c := range []struct {
		name string
		gain float32
	}{{"a", 1}, {"a", 0.02}, {"words", 1}, {"no-speech", 1}} {
		pcm, want := fixture(t, c.name, c.gain)
		var got []string
		s, err := e.NewStream(StreamConfig{MinSpeech: settings.DefaultMinSpeech, SpeechPad: settings.DefaultSpeechPad, Wait: true, FinalsOnly: true},
			func(r asr.Result) { got = append(got, r.Text) }, nil)
		if err != nil {
			t.Fatal(err)
		}
		wg.Go(func() {
			defer s.Close()
			s.Feed(pcm)
			err := s.Flush()
			// Processors round differently, which may change a letter or two.
			if err != nil || !slices.EqualFunc(got, want, func(got, want string) bool {
				return levenshtein.ComputeDistance(letters(got), letters(want)) <= len(want)/10
			}) {
				t.Errorf("%s at gain %v: got %q, %v; want %q", c.name, c.gain, got, err, want)
			}
		})
	}
	wg.Wait()

	for remedy, bad := range map[string]StreamConfig{
		"choose another --model": {Language: "yue"},
		"keep only the names":    {Prompt: strings.Repeat("Kubernetes, ", 200)},
	} {
		if _, err := e.NewStream(bad, nil, nil); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("NewStream = %v, want %q in it", err, remedy)
		}
	}
}

func TestPartialModelIsLoadedOnlyIfItIsAnother(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	for partial, want := range map[string]string{"tiny": "openai/whisper-tiny", "openai/whisper-base": ""} {
		e, err := Load(t.Context(), Config{Model: "base", PartialModel: partial, Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Info().PartialModel; got != want || (len(e.models) == 1) != (want == "") {
			t.Errorf("--partial-model %s is %q, with %d models loaded", partial, got, len(e.models))
		}
		e.Close()
	}
}

func TestSetupNamesWhatIsWrong(t *testing.T) {
	folder := func(config string) string {
		dir := t.TempDir()
		for name, text := range map[string]string{"config.json": config, "generation_config.json": "{}", "model.safetensors": ""} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	for want, cfg := range map[string]Config{
		"give --model tiny, base, small":   {Model: "basse"},
		"not a folder with a config.json":  {Model: t.TempDir()},
		`a "wav2vec2" model, not Whisper`:  {Model: folder(`{"model_type": "wav2vec2"}`)},
		"lacks one of the model's sizes":   {Model: folder(`{"model_type": "whisper"}`)},
		"--onnxruntime none is not a file": {Runtime: "none"},
	} {
		cfg.CacheDir = t.TempDir()
		if _, err := Setup(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) || Cached(cfg) {
			t.Errorf("Setup = %v, want %q in it", err, want)
		}
	}
}

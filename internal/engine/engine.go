// Package engine is the built-in recognizer: Whisper, made live.
//
// Audio fed to a Stream is cut into utterances by a voice detector
// (segmenter.go). The stream's goroutine chooses the next pass (plan.go,
// lag.go), waits for its turn on the cores (gate.go), and has a window of
// audio decoded (window.go, pass.go).
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"captions/internal/engine/silero"
	"captions/internal/engine/whisper"
)

// chooseThreads gives a pass at most four threads, as more hardly speed it up.
// The light models do more for each core on half of them, and their encoders are
// small enough to be held twice, so they take all only for a pass that someone
// waits for.
func chooseThreads(model string, cores int) whisper.Threads {
	threads := whisper.Threads{Usual: min(cores, 4), Rushed: min(cores, 4)}
	if model == "openai/whisper-tiny" || model == "openai/whisper-base" {
		threads.Usual = min(max(cores/2, 1), 4)
	}
	return threads
}

// smallerModels lists what a model may give way to, best first. They share
// its vocabulary, so that a stream can change in mid-sentence.
var smallerModels = map[string][]string{
	"openai/whisper-small": {"openai/whisper-base", "openai/whisper-tiny"},
	"openai/whisper-base":  {"openai/whisper-tiny"},
}

// Info describes a loaded engine.
type Info struct {
	Model    string // the Hugging Face id, or the folder
	Revision string
	Runtime  string // the version of ONNX Runtime
	Threads  int    // the most that a pass uses
}

// An Engine holds one copy of a model for any number of streams.
type Engine struct {
	cfg     Config
	info    Info
	threads whisper.Threads
	vad     *silero.Model
	model   *whisper.Model
	gate    *gate

	mu      sync.Mutex
	streams map[*Stream]bool // nil once closed

	loading sync.Mutex
	spares  map[string]*whisper.Model // smaller models, loaded when first needed
}

// Load sets up, loads and warms a model.
func Load(ctx context.Context, cfg Config) (*Engine, error) {
	if cfg.Threads < 0 {
		return nil, fmt.Errorf("--threads %d is negative; give a count, or 0 to choose", cfg.Threads)
	}
	in, err := install(ctx, cfg, false)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	version, err := in.start()
	if err != nil {
		return nil, err
	}
	cores := runtime.GOMAXPROCS(0)
	threads := cmp.Or(whisper.Threads{Usual: cfg.Threads, Rushed: cfg.Threads}, chooseThreads(in.checkpoint.Name, cores))
	e := &Engine{
		cfg:     cfg,
		info:    Info{Model: in.checkpoint.Name, Revision: in.checkpoint.Revision, Runtime: version, Threads: threads.Rushed},
		threads: threads,
		gate:    newGate(max(1, cores/threads.Usual)),
		streams: map[*Stream]bool{},
		spares:  map[string]*whisper.Model{},
	}
	if e.vad, err = silero.Open(in.VAD); err != nil {
		return nil, fmt.Errorf("%w; delete that file and run `captions setup`", err)
	}
	if e.model, err = whisper.Open(in.Model, in.graphs, threads); err != nil {
		return nil, errors.Join(fmt.Errorf("load model %s: %w; if it is damaged, delete %s and run `captions setup`",
			e.info.Model, err, in.graphs), e.vad.Close())
	}
	if err := e.warm(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("run model %s: %w", e.info.Model, err), e.Close())
	}
	cfg.Log.Debug().Str("model", e.info.Model).Str("onnxruntime", version).Int("threads", e.info.Threads).
		Dur("load_ms", time.Since(began)).Msg("recognizer loaded")
	return e, nil
}

// warm makes the first run's allocations before anyone waits for them.
func (e *Engine) warm(ctx context.Context) error {
	silence := make([]float32, 2*whisper.SampleRate)
	if _, err := e.vad.NewDetector().Speech(silence[:frameSize]); err != nil {
		return err
	}
	r := whisper.Request{Clips: []whisper.Clip{{PCM: silence}}, Spectrogram: new(whisper.Spectrogram), Language: "en", Open: true}
	_, err := e.model.Transcribe(ctx, r)
	if r.Rushed = true; err == nil && e.threads.Rushed > e.threads.Usual {
		_, err = e.model.Transcribe(ctx, r)
	}
	return err
}

// Info describes the engine.
func (e *Engine) Info() Info { return e.info }

// NewStream starts a stream. emit and notify are called one at a time, from a
// goroutine of the stream's, and must not call its Flush or Close.
func (e *Engine) NewStream(cfg StreamConfig, emit func(Result), notify func(Notice)) (*Stream, error) {
	language, err := parseLanguage(cfg.Language)
	if err != nil {
		return nil, err
	}
	if !e.model.Multilingual() {
		language.code = cmp.Or(language.code, "en")
	}
	if language.code != "" && !e.model.Speaks(language.code) {
		return nil, fmt.Errorf("model %s does not know --language %s; choose another --model", e.info.Model, cfg.Language)
	}
	prompt, err := e.encodePrompt(cfg.Prompt)
	if err != nil {
		return nil, err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streams == nil {
		return nil, errClosed
	}
	s := newStream(cfg, parts{
		detector: e.vad.NewDetector(), decoder: e.model, smaller: e.stepsDown(), gate: e.gate,
		language: language, prompt: prompt, emit: emit, notify: notify, closed: e.forget, log: e.cfg.Log,
	})
	e.streams[s] = true
	return s, nil
}

func (e *Engine) forget(s *Stream) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.streams, s)
}

// stepsDown returns a function that gives the next smaller model in the cache
// each time, and then nil.
func (e *Engine) stepsDown() func() (decoder, string) {
	names := smallerModels[e.info.Model]
	return func() (decoder, string) {
		for len(names) > 0 {
			name := names[0]
			names = names[1:]
			model, err := e.spare(name)
			if err == nil {
				return model, name
			}
			e.cfg.Log.Debug().Err(err).Str("model", name).Msg("smaller model unavailable")
		}
		return nil, ""
	}
}

func (e *Engine) spare(name string) (*whisper.Model, error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	if model := e.spares[name]; model != nil {
		return model, nil
	}
	cfg := e.cfg
	cfg.Model = name
	in, err := install(context.Background(), cfg, true)
	if err != nil {
		return nil, err
	}
	model, err := whisper.Open(in.Model, in.graphs, whisper.Threads{Usual: e.threads.Usual})
	if err == nil {
		e.spares[name] = model
	}
	return model, err
}

// Close closes the open streams and frees the models.
func (e *Engine) Close() error {
	e.mu.Lock()
	streams := e.streams
	e.streams = nil
	e.mu.Unlock()
	if streams == nil {
		return nil
	}
	for s := range streams {
		s.Close()
	}
	err := e.vad.Close()
	for _, model := range append(slices.Collect(maps.Values(e.spares)), e.model) {
		err = errors.Join(err, model.Close())
	}
	return err
}

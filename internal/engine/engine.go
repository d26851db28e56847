// Package engine is the built-in recognizer: it makes a model of whole windows live.
//
// Audio fed to a Stream is cut into utterances by a voice detector
// (segmenter.go). The stream's goroutine chooses the next pass (plan.go,
// lag.go), waits for its turn on the cores (gate.go), and has a window of
// audio decoded (window.go, pass.go, whole.go). Running speech is closed
// phrase by phrase (phrase.go).
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/engine/silero"
	"captions/internal/finetime"
)

// Info describes a loaded engine.
type Info struct {
	Model        string // the Hugging Face id, or the folder
	PartialModel string // likewise; "" if Model makes the partials too
	Revision     string
	Runtime      string // the version of ONNX Runtime
	Threads      int    // the most that a pass uses
}

// An Engine holds one copy of a model for any number of streams.
type Engine struct {
	cfg          Config
	info         Info
	cores        int
	vad          *silero.Model
	model        model.Model
	partialModel model.Model // nil if model makes the partials too
	gate         *gate

	mu      sync.Mutex
	streams map[*Stream]bool // nil once closed

	loading sync.Mutex
	models  map[string]model.Model // all that are loaded, by name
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
	began := finetime.Now()
	version, err := in.start()
	if err != nil {
		return nil, err
	}
	e := &Engine{cfg: cfg, cores: runtime.GOMAXPROCS(0), streams: map[*Stream]bool{}, models: map[string]model.Model{}}
	threads := e.threads(in.checkpoint.Name)
	e.info = Info{
		Model: in.checkpoint.Name, Revision: in.checkpoint.Revision, Runtime: version, Threads: threads.Rushed,
	}
	e.gate = newGate(max(1, e.cores/threads.Usual))
	if e.vad, err = silero.Open(in.VAD); err != nil {
		return nil, fmt.Errorf("%w; delete that file and run `captions setup`", err)
	}
	// The first run's allocations are made before anyone waits for them.
	_, err = e.vad.NewDetector().Speech(make([]float32, frameSize))
	if err == nil {
		e.model, err = e.open(ctx, in, forCaptions)
	}
	if err == nil && cfg.PartialModel != "" {
		err = e.openPartialModel(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	cfg.Log.Debug().Str("model", e.info.Model).Str("onnxruntime", version).Int("threads", e.info.Threads).
		Dur("load_ms", finetime.Since(began)).Msg("recognizer loaded")
	return e, nil
}

// Info describes the engine.
func (e *Engine) Info() Info { return e.info }

// NewStream starts a stream. emit and notify are called one at a time, from a
// goroutine of the stream's, and must not call its Flush or Close.
func (e *Engine) NewStream(cfg StreamConfig, emit func(asr.Result), notify func(asr.Note)) (*Stream, error) {
	return e.startStream(cfg, nil, emit, notify)
}

// startStream starts a stream that translates with t, or transcribes if t is nil.
func (e *Engine) startStream(
	cfg StreamConfig, t *Translator, emit func(asr.Result), notify func(asr.Note),
) (*Stream, error) {
	language, err := parseLanguage(cfg.Language)
	if err != nil {
		return nil, err
	}
	m, name := e.model, e.info.Model
	if t != nil {
		m, name = t.model, t.Model
	}
	if !m.Multilingual() {
		language.code = cmp.Or(language.code, "en")
	}
	unknown := func(code string) bool { return code != "" && !m.Speaks(code) }
	if unknown(language.code) || slices.ContainsFunc(language.among, unknown) {
		return nil, fmt.Errorf("model %s does not know --language %s; choose another --model", name, cfg.Language)
	}
	var partialDecoder model.Decoder
	decoder, err := m.NewDecoder(cfg.Prompt)
	if err == nil && e.partialModel != nil {
		partialDecoder, err = e.partialModel.NewDecoder(cfg.Prompt)
	}
	if err != nil {
		return nil, err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streams == nil {
		return nil, errClosed
	}
	s := newStream(cfg, parts{
		detector: e.vad.NewDetector(), decoder: decoder, translates: t != nil,
		partialDecoder: partialDecoder, partialName: e.info.PartialModel,
		smaller: e.stepsDown(cfg.Prompt), gate: e.gate, choice: language,
		emit: emit, notify: notify, closed: e.forget, log: e.cfg.Log,
	})
	e.streams[s] = true
	return s, nil
}

func (e *Engine) forget(s *Stream) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.streams, s)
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
	for _, m := range e.models {
		err = errors.Join(err, m.Close())
	}
	return err
}

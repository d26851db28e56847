package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"captions/internal/engine/model"
	"captions/internal/engine/whisper"
)

// kinds are the families of model on offer.
var kinds = []model.Kind{whisper.Kind}

// smallerModels lists what a model may give way to, best first. They share
// its vocabulary, so that a stream can change in mid-sentence.
var smallerModels = map[string][]string{
	"openai/whisper-small": {"openai/whisper-base", "openai/whisper-tiny"},
	"openai/whisper-base":  {"openai/whisper-tiny"},
}

// threads gives a pass at most four, as more hardly speed it up. The light
// models do more for each core on half of them, and their encoders are small
// enough to be held twice, so they take all only for a pass that someone waits for.
func (e *Engine) threads(name string) model.Threads {
	if given := e.cfg.Threads; given > 0 {
		return model.Threads{Usual: given, Rushed: given}
	}
	threads := model.Threads{Usual: min(e.cores, 4), Rushed: min(e.cores, 4)}
	if name == "openai/whisper-tiny" || name == "openai/whisper-base" {
		threads.Usual = min(max(e.cores/2, 1), 4)
	}
	return threads
}

// A purpose is what a model is loaded for.
type purpose int

const (
	forCaptions    purpose = iota
	forCatchingUp          // a stream is already behind: one encoder, and no warming
	forTranslating         // it gets the cores that one pass of the captions' model leaves, and no more
	forOneThread           // a translation at low priority, which the threads of a pool would not share
)

// open loads and warms a model, unless it is loaded. Close frees it.
func (e *Engine) open(ctx context.Context, in installation, why purpose) (model.Model, error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	name := in.checkpoint.Name
	key, threads := name, e.threads(name)
	switch {
	case why == forTranslating:
		threads.Usual = e.threads(e.info.Model).Usual
	case why == forOneThread && threads.Usual > 1:
		key, threads.Usual = name+" on one thread", 1
	}
	if m := e.models[key]; m != nil {
		return m, nil
	}
	if why != forCaptions {
		threads.Rushed = threads.Usual
	}
	m, err := in.kind.Open(in.Model, in.graphs, threads)
	if err != nil {
		return nil, fmt.Errorf("load model %s: %w; if it is damaged, delete %s and run `captions setup`",
			name, err, in.graphs)
	}
	e.models[key] = m
	if why == forCatchingUp {
		return m, nil
	}

	decoder, err := m.NewDecoder("")
	for _, rushed := range slices.Compact([]bool{false, threads.Rushed > threads.Usual}) {
		if err == nil {
			silence := []model.Clip{{PCM: make([]float32, 2*model.SampleRate)}}
			_, err = decoder.Transcribe(ctx, model.Request{Clips: silence, Language: "en", Open: true, Rushed: rushed})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("run model %s: %w", name, err)
	}
	return m, nil
}

func (e *Engine) openPartialModel(ctx context.Context) error {
	in, err := install(ctx, e.cfg.with(e.cfg.PartialModel), false)
	if err != nil {
		return fmt.Errorf("--partial-model: %w", err)
	}
	m, err := e.open(ctx, in, forCaptions)
	if err != nil || m == e.model {
		return err
	}
	if !m.SharesTokens(e.model) {
		return fmt.Errorf("--partial-model %s has another vocabulary than --model %s; "+
			"choose two that are both multilingual, or both English-only",
			in.checkpoint.Name, e.info.Model)
	}
	e.partialModel, e.info.PartialModel = m, in.checkpoint.Name
	return nil
}

// stepsDown returns a function that gives the next smaller model in the cache
// each time, and then nil.
func (e *Engine) stepsDown(prompt string) func() (model.Decoder, string) {
	names := smallerModels[cmp.Or(e.info.PartialModel, e.info.Model)]
	return func() (model.Decoder, string) {
		for len(names) > 0 {
			name := names[0]
			names = names[1:]
			var m model.Model
			var smaller model.Decoder
			in, err := install(context.Background(), e.cfg.with(name), true)
			if err == nil {
				m, err = e.open(context.Background(), in, forCatchingUp)
			}
			if err == nil {
				smaller, err = m.NewDecoder(prompt)
			}
			if err == nil {
				return smaller, name
			}
			e.cfg.Log.Debug().Err(err).Str("model", name).Msg("smaller model unavailable")
		}
		return nil, ""
	}
}

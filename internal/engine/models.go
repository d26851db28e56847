package engine

import (
	"context"
	"fmt"

	"captions/internal/engine/whisper"
)

// smallerModels lists what a model may give way to, best first. They share
// its vocabulary, so that a stream can change in mid-sentence.
var smallerModels = map[string][]string{
	"openai/whisper-small": {"openai/whisper-base", "openai/whisper-tiny"},
	"openai/whisper-base":  {"openai/whisper-tiny"},
}

// threads gives a pass at most four, as more hardly speed it up. The light
// models do more for each core on half of them, and their encoders are small
// enough to be held twice, so they take all only for a pass that someone waits for.
func (e *Engine) threads(model string) whisper.Threads {
	if given := e.cfg.Threads; given > 0 {
		return whisper.Threads{Usual: given, Rushed: given}
	}
	threads := whisper.Threads{Usual: min(e.cores, 4), Rushed: min(e.cores, 4)}
	if model == "openai/whisper-tiny" || model == "openai/whisper-base" {
		threads.Usual = min(max(e.cores/2, 1), 4)
	}
	return threads
}

// open loads and warms a model, unless it is loaded. Close frees it.
func (e *Engine) open(ctx context.Context, in installation) (*whisper.Model, error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	name := in.checkpoint.Name
	if model := e.models[name]; model != nil {
		return model, nil
	}
	threads := e.threads(name)
	model, err := whisper.Open(in.Model, in.graphs, threads)
	if err != nil {
		return nil, fmt.Errorf("load model %s: %w; if it is damaged, delete %s and run `captions setup`", name, err, in.graphs)
	}
	e.models[name] = model

	silence := []whisper.Clip{{PCM: make([]float32, 2*whisper.SampleRate)}}
	r := whisper.Request{Clips: silence, Spectrogram: new(whisper.Spectrogram), Language: "en", Open: true}
	_, err = model.Transcribe(ctx, r)
	if r.Rushed = true; err == nil && threads.Rushed > threads.Usual {
		_, err = model.Transcribe(ctx, r)
	}
	if err != nil {
		return nil, fmt.Errorf("run model %s: %w", name, err)
	}
	return model, nil
}

func (e *Engine) openPartialModel(ctx context.Context) error {
	in, err := install(ctx, e.cfg.with(e.cfg.PartialModel), false)
	if err != nil {
		return fmt.Errorf("--partial-model: %w", err)
	}
	model, err := e.open(ctx, in)
	if err != nil || model == e.model {
		return err
	}
	if !model.SharesTokens(e.model) {
		return fmt.Errorf("--partial-model %s has another vocabulary than --model %s; choose two that are both multilingual, or both English-only",
			in.checkpoint.Name, e.info.Model)
	}
	e.partialModel, e.info.PartialModel = model, in.checkpoint.Name
	return nil
}

// stepsDown returns a function that gives the next smaller model in the cache
// each time, and then nil.
func (e *Engine) stepsDown() func() (decoder, string) {
	names := smallerModels[e.info.Model]
	return func() (decoder, string) {
		for len(names) > 0 {
			name := names[0]
			names = names[1:]
			var model *whisper.Model
			in, err := install(context.Background(), e.cfg.with(name), true)
			if err == nil {
				model, err = e.open(context.Background(), in)
			}
			if err == nil {
				return model, name
			}
			e.cfg.Log.Debug().Err(err).Str("model", name).Msg("smaller model unavailable")
		}
		return nil, ""
	}
}

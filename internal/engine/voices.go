package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"captions/internal/engine/silero"
	"captions/internal/engine/voiceprint"
)

// Voices are the models that tell one input's speakers apart. They need no recognizer, and serve one goroutine.
type Voices struct {
	*silero.Detector
	*voiceprint.Encoder
	vad    *silero.Model
	prints *voiceprint.Model
}

// SetupVoices fetches and prepares whatever LoadVoices needs.
func SetupVoices(ctx context.Context, cfg Config) error {
	_, _, err := installVoices(ctx, cfg, false)
	return err
}

func installVoices(ctx context.Context, cfg Config, lookOnly bool) (files Files, graph string, err error) {
	store, err := cfg.store(lookOnly)
	if err != nil {
		return files, "", err
	}
	if files.Model, err = store.Voiceprint(ctx); err != nil {
		return files, "", err
	}
	graph = filepath.Join(store.Dir, "graphs", voiceprint.Format+".onnx")
	err = store.Ensure(ctx, graph, func(partial string) error { return voiceprint.Prepare(files.Model, partial) })
	if err == nil {
		err = files.addRuntime(ctx, store, cfg.Runtime)
	}
	return files, graph, err
}

// LoadVoices fetches and prepares whatever is missing, and loads it.
func LoadVoices(ctx context.Context, cfg Config) (*Voices, error) {
	files, graph, err := installVoices(ctx, cfg, false)
	if err != nil {
		return nil, err
	}
	if _, err := files.start(); err != nil {
		return nil, err
	}
	v := new(Voices)
	if v.vad, err = silero.Open(files.VAD); err != nil {
		return nil, fmt.Errorf("%w; delete that file and run `captions setup`", err)
	}
	if v.prints, err = voiceprint.Open(graph); err != nil {
		return nil, errors.Join(err, v.vad.Close())
	}
	v.Detector, v.Encoder = v.vad.NewDetector(), v.prints.NewEncoder()
	return v, nil
}

// Close frees the models.
func (v *Voices) Close() error { return errors.Join(v.vad.Close(), v.prints.Close()) }

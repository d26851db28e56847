package live

import (
	"context"
	"fmt"

	"captions/capture"
	"captions/internal/engine"
	"captions/internal/pipeline"
	"captions/internal/servers"
	"captions/internal/speaker"
	"captions/settings"
)

// loadVoices returns nil unless the settings ask for voices to be told apart here.
func (o *Options) loadVoices(ctx context.Context, set settings.Set) (*engine.Voices, error) {
	if !set.Speakers.Local {
		return nil, nil
	}
	host := servers.Host{Log: o.Log, Progress: o.Progress, Executable: o.Program.Executable}
	voices, err := engine.LoadVoices(ctx, host.EngineConfig(set))
	if err != nil {
		return nil, fmt.Errorf("load the model for --speakers: %w", err)
	}
	return voices, nil
}

// prepareVoices fetches the models, and sees that they load. Each run loads its own, which is quick.
func (o *Options) prepareVoices(ctx context.Context, set settings.Set) error {
	voices, err := o.loadVoices(ctx, set)
	if voices == nil {
		return err
	}
	return voices.Close()
}

// labelSpeakers has the pipeline's finals labelled, if the settings say so. Call stop after the run.
func (o *Options) labelSpeakers(ctx context.Context, set settings.Set, cfg *pipeline.Config) (stop func(), err error) {
	voices, err := o.loadVoices(ctx, set)
	if voices == nil {
		return func() {}, err
	}
	labeller := speaker.Start(speaker.Config{
		Models: speaker.Models{Speech: voices.Speech, Print: voices.Print},
		Count:  set.Speakers.Count, Wait: o.Unpaced,
		Failed: func(err error) { o.Log.Error().Msgf("speakers are no longer told apart: %v", err) },
	})
	next := cfg.OnChunk
	cfg.OnChunk = func(c capture.Chunk) {
		next(c)
		labeller.Hear(c)
	}
	cfg.Speakers = labeller.Label
	return func() {
		labeller.Close()
		_ = voices.Close() // the run is complete whatever this says
	}, nil
}

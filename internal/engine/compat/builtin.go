package compat

import (
	"cmp"
	"context"

	"captions/asr"
	"captions/internal/engine"
)

// Use has the routes answer with an engine. Translations come from the named model, which is loaded now so that
// no request sets off a download. With no name they come from the engine's own, if it can translate.
func (s *Service) Use(ctx context.Context, e *engine.Engine, translationModel string) error {
	s.Transcriber = modelOf(e.Info(), e.NewStream)
	translator, err := e.NewTranslator(ctx, cmp.Or(translationModel, e.Info().Model))
	if err != nil {
		if translationModel == "" {
			return nil
		}
		return err
	}
	s.Translator = modelOf(engine.Info{Model: translator.Model}, translator.NewStream)
	if translator.Poor() {
		s.Translator.Warning = "model " + translator.Model + " translates poorly, and may leave sentences out; " +
			translatorRemedy
	}
	return nil
}

const translatorRemedy = "start the server with --translate-model " + engine.TranslationModel

func modelOf(
	info engine.Info, open func(engine.StreamConfig, func(asr.Result), func(asr.Note)) (*engine.Stream, error),
) Model {
	return Model{
		Info: info,
		NewStream: func(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error) {
			return open(cfg, emit, notify)
		},
	}
}

package translate

import (
	"context"

	"captions/internal/engine"
)

// Whisper translates audio into English with the built-in model.
type Whisper struct {
	Model *engine.Translator
	// Speech holds the settings by which the speech is found in a stretch.
	Speech engine.StreamConfig
}

// Listens implements Translator.
func (Whisper) Listens() bool { return true }

// Translate implements Translator.
func (w Whisper) Translate(ctx context.Context, r Request) (string, error) {
	cfg := w.Speech
	cfg.Language, cfg.Prompt = r.Language, "" // terms in the language spoken would draw the text away from English
	if engine.CheckLanguage(r.Language) != nil {
		cfg.Language = "auto" // another server's name for it
	}
	return w.Model.Translate(ctx, cfg, r.Audio)
}

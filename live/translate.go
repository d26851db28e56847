package live

import (
	"context"

	"captions/capture"
	"captions/internal/engine"
	"captions/internal/pipeline"
	"captions/internal/servers"
	"captions/internal/translate"
	"captions/ledger"
	"captions/settings"
)

// A translation is a run's further tracks. The zero value has none.
type translation struct {
	config translate.Config
	// model is the one in effect.
	model string
}

func (c *Client) startTranslation(
	ctx context.Context, o *Options, set settings.Set, started []*servers.Recognizer,
) (t translation, err error) {
	t.config = translate.Config{
		Tracks: set.Translation.Tracks(), Language: started[0].Settings.Language, Unpaced: o.Unpaced, Stop: o.Stop,
	}
	if len(t.config.Tracks) == 0 {
		return translation{}, nil
	}
	if !set.Translation.Builtin() {
		chat, err := translate.OpenChat(set)
		if err != nil {
			return translation{}, err
		}
		t.config.Translator, t.model = chat, chat.Model
		return t, nil
	}
	whisper, err := translate.OpenWhisper(ctx, &c.pool, o.host(), set, started)
	if err != nil {
		return translation{}, err
	}
	t.config.Translator, t.model = whisper, whisper.Model.Model
	if whisper.Model.Poor() {
		c.warn(o.Log, []string{t.model + " translates poorly; try --translate-model " + engine.TranslationModel})
	}
	return t, nil
}

func (t translation) join(cfg *pipeline.Config) {
	if t.config.Translator == nil {
		return
	}
	session, others := translate.NewSession(t.config), cfg.OnChunk
	cfg.Companions = append(cfg.Companions, session.Run)
	cfg.OnChunk = func(c capture.Chunk) {
		others(c)
		session.Hear(c)
	}
}

func (t translation) describe(h *ledger.Header) {
	h.Tracks = t.config.Tracks
	if t.model != "" {
		const name = "translate-model"
		h.Settings[name] = ledger.Setting{Requested: h.Settings[name].Requested, Effective: &t.model}
	}
}

func (t translation) close() {
	if chat, ok := t.config.Translator.(translate.Chat); ok {
		chat.Close()
	}
}

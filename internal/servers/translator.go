package servers

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"captions/internal/engine"
	"captions/settings"
)

// Translator returns the built-in one. It joins the engine of a recognizer that was started in this
// process, whose passes then come first. Otherwise it has an engine of its own, on half the cores.
func (p *Pool) Translator(
	ctx context.Context, host Host, set settings.Set, started []*Recognizer,
) (*engine.Translator, error) {
	name, open := set.Translation.Model, (*engine.Engine).NewLiveTranslator
	if started[0].Options.FinalsOnly { // no one reads along, and other programs should not starve it
		open = (*engine.Engine).NewTranslator
	}
	for _, s := range started {
		if s.engine != nil {
			return open(s.engine, ctx, name)
		}
	}
	cfg := host.EngineConfig(set)
	cfg.Model, cfg.PartialModel = cmp.Or(name, engine.TranslationModel), ""
	cfg.Threads = cmp.Or(cfg.Threads, min(max(runtime.GOMAXPROCS(0)/2, 1), 4))
	key := poolKey{modelFlags: fmt.Sprintf("translator %q %q %d", cfg.Model, cfg.Runtime, cfg.Threads)}
	b, err := p.keep(key, func() (*builtin, error) {
		e, err := engine.Load(ctx, cfg)
		return &builtin{engine: e, stop: func() { e.Close() }}, err
	})
	if err != nil {
		return nil, err
	}
	return open(b.engine, ctx, cfg.Model)
}

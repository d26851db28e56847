package translate

import (
	"context"
	"fmt"

	"golang.org/x/text/language"

	"captions/internal/engine"
	"captions/internal/servers"
	"captions/internal/service"
	"captions/settings"
	"captions/transport"
)

// Check returns a settings.Error if the settings of translation do not fit together. It contacts nothing.
func Check(set settings.Set) error {
	tracks := set.Translation.Tracks()
	if len(tracks) > 0 && !set.Translation.Builtin() {
		_, err := OpenChat(set)
		return err
	}
	for _, track := range tracks {
		if baseOf(language.Make(track)) != baseOf(language.English) {
			return settings.Error{Err: fmt.Errorf("--translate %s needs a chat server, as the built-in translator "+
				"writes only English; give its address, such as --translate-server http://127.0.0.1:8080", track)}
		}
	}
	return nil
}

// OpenChat returns the translator that --translate-server names. It contacts nothing.
func OpenChat(set settings.Set) (Chat, error) {
	target := transport.Target{Kind: transport.HTTP}
	server, err := servers.Service("translate", set.Translation.Service, target, service.ChatPath)
	if err != nil {
		return Chat{}, settings.Error{Err: err}
	}
	return Chat{server}, nil
}

// OpenWhisper downloads and loads the built-in translator, beside the recognizers that were started.
func OpenWhisper(
	ctx context.Context, pool *servers.Pool, host servers.Host, set settings.Set, started []*servers.Recognizer,
) (Whisper, error) {
	model, err := pool.Translator(ctx, host, set, started)
	if err != nil {
		return Whisper{}, fmt.Errorf("--translate-model: %w", err)
	}
	return Whisper{model, engine.StreamConfigOf(set)}, nil
}

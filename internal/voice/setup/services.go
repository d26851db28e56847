package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/servers"
	"captions/internal/voice"
	"captions/internal/voice/reply"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

// giveUp is how long a conversation waits for a recognizer that went away.
const giveUp = 30 * time.Second

// Check reports what is wrong with the settings, without contacting anything.
func Check(set settings.Set) error {
	cfg, err := configure(set, 0)
	if err == nil && cfg.Cascade != nil {
		_, err = servers.Primary(set)
	}
	return err
}

func configure(set settings.Set, seed uint64) (cfg voice.Config, err error) {
	v := set.Voice
	cfg = voice.Config{Policy: set.Policy(), Prebuffer: v.Prebuffer, Timeout: v.TurnTimeout, Mute: !v.BargeIn}
	cfg.Session = reply.SessionOptions{Instructions: v.Instructions, Voice: v.Voice, EndpointSilence: set.EndpointSilence}
	if code, _, _ := strings.Cut(strings.ToLower(set.Language), "-"); code != "auto" {
		cfg.Session.Language = code
	}
	named := func(name string, s settings.Service, kind transport.Kind, path string) *reply.Service {
		service, bad := newService(name, s, transport.Target{Kind: kind, Link: set.Link(seed)}, path)
		err = errors.Join(err, bad)
		return service
	}
	if v.Path == ledger.PathRealtime {
		cfg.Realtime = named("realtime", v.Realtime, transport.WebSocket, reply.RealtimePath)
	}
	if v.Path == ledger.PathCascade || v.OrCascade {
		synthesizer, path := &reply.Synthesizer{Piper: v.TTSAPI == "piper", Voice: v.Voice, Rate: v.TTSRate}, reply.SpeechPath
		if synthesizer.Piper {
			path = reply.PiperPath
		}
		cfg.Cascade = &voice.Cascade{Chat: named("chat", v.Chat, transport.HTTP, reply.ChatPath), Synthesizer: synthesizer, Parallel: v.TTSParallel}
		synthesizer.Service = named("tts", v.TTS, transport.HTTP, path)
	}
	return cfg, err
}

func newService(name string, s settings.Service, target transport.Target, path string) (_ *reply.Service, err error) {
	if s.Address == "" {
		return nil, fmt.Errorf("this path needs --%s-server, which has no default; give its address, such as %s://127.0.0.1:PORT", name, target.Kind)
	}
	if target.URL, err = transport.ParseURL(s.Address); err != nil {
		return nil, fmt.Errorf("--%s-server: %w", name, err)
	}
	key := strings.TrimSpace(os.Getenv(cmp.Or(s.KeyEnv, settings.ServiceKeyVariable(name))))
	switch {
	case s.KeyFile != "":
		if key, err = servers.ReadKey(s.KeyFile); err != nil {
			return nil, fmt.Errorf("--%s-key-file: %w", name, err)
		}
	case s.KeyEnv != "" && key == "":
		return nil, fmt.Errorf("the variable that --%[1]s-key-env names is not set; export it, or use --%[1]s-key-file", name)
	}
	return reply.NewService(target, path, s.Model, key), nil
}

func captioning(s *servers.Recognizer, source capture.Info) pipeline.Config {
	return pipeline.Config{Primary: s.Server, Chunk: servers.ChunkLength(s.Settings.Chunk, source, s), Buffer: s.Settings.ReconnectBuffer, GiveUp: giveUp}
}

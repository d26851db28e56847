package setup

import (
	"errors"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/servers"
	"captions/internal/service"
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
	cfg.Session = reply.SessionOptions{
		Instructions: v.Instructions, Voice: v.Voice, EndpointSilence: set.EndpointSilence,
		Transcriber: v.Transcriber, Languages: asr.Options{Language: set.Language}.Languages(),
	}
	named := func(name string, s settings.Service, kind transport.Kind, path string) *service.Service {
		found, bad := servers.Service(name, s, transport.Target{Kind: kind, Link: set.Link(seed)}, path)
		err = errors.Join(err, bad)
		return found
	}
	if v.Path == ledger.PathRealtime {
		cfg.Realtime = named("realtime", v.Realtime, transport.WebSocket, reply.RealtimePath)
	}
	if v.Path == ledger.PathCascade || v.OrCascade {
		synthesizer, path := &reply.Synthesizer{Piper: v.TTSAPI == "piper", Voice: v.Voice, Rate: v.TTSRate}, reply.SpeechPath
		if synthesizer.Piper {
			path = reply.PiperPath
		}
		cfg.Cascade = &voice.Cascade{Chat: named("chat", v.Chat, transport.HTTP, service.ChatPath), Synthesizer: synthesizer, Parallel: v.TTSParallel}
		synthesizer.Service = named("tts", v.TTS, transport.HTTP, path)
	}
	return cfg, err
}

func captioning(s *servers.Recognizer, source capture.Info) pipeline.Config {
	return pipeline.Config{Primary: s.Server, Chunk: servers.ChunkLength(s.Settings.Chunk, source, s), Buffer: s.Settings.ReconnectBuffer, GiveUp: giveUp}
}

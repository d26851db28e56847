package settings

import (
	"strings"
	"time"

	"captions/ledger"
)

// Voice holds the settings of 'captions turns'.
type Voice struct {
	Path                   string
	Realtime, Chat, TTS    Service
	Transcriber            string
	TTSAPI, Voice          string
	TTSRate, TTSParallel   int
	Instructions, Output   string
	Prebuffer, TurnTimeout time.Duration
	BargeIn, OrCascade     bool
}

// A Service is one of the servers that make a reply. Each has its own key.
type Service struct{ Address, Model, KeyEnv, KeyFile string }

// ServiceKeyVariable names the variable that holds a service's key, unless the user names another.
func ServiceKeyVariable(service string) string {
	return "CAPTIONS_" + strings.ToUpper(service) + "_KEY"
}

var prebufferPresets = map[string]string{"conversation": "200ms", "narration": "1s"}

var voiceTable = func() []Setting {
	table := []Setting{{
		Name: "path", Default: ledger.PathCascade,
		Help: "how a reply is made",
		kind: choice(func(v *Values) *string { return &v.Voice.Path }, ledger.PathCascade, ledger.PathRealtime),
	}, {
		Name: "or-cascade", Default: "false",
		Help: "leave the realtime path for the cascade when a fallback rule fires",
		kind: boolean(func(v *Values) *bool { return &v.Voice.OrCascade }),
	}}
	table = append(table, service("realtime", "an OpenAI Realtime server", func(v *Values) *Service { return &v.Voice.Realtime })...)
	table = append(table, Setting{
		Name: "realtime-transcriber", Default: "gpt-transcribe", Sweep: []string{},
		Help: "the Realtime server's model for writing down what is said",
		kind: text(func(v *Values) *string { return &v.Voice.Transcriber }),
	})
	table = append(table, service("chat", "a server of /v1/chat/completions", func(v *Values) *Service { return &v.Voice.Chat })...)
	table = append(table, service("tts", "a speech synthesizer", func(v *Values) *Service { return &v.Voice.TTS })...)
	table = append(table, []Setting{{
		Name: "tts-api", Default: "openai", Sweep: []string{},
		Help: "whether the synthesizer serves /v1/audio/speech or Piper's /synthesize",
		kind: choice(func(v *Values) *string { return &v.Voice.TTSAPI }, "openai", "piper"),
	}, {
		Name: "tts-rate", Default: "24000", Fixed: true,
		Help: "rate of synthesized audio that does not state its own",
		kind: integer("Hz", 4000, 384000, func(v *Values) *int { return &v.Voice.TTSRate }),
	}, {
		Name: "tts-parallel", Default: "1", Sweep: []string{"1", "2", "4"},
		Help: "sentences to synthesize at once",
		kind: integer("sentences", 1, 8, func(v *Values) *int { return &v.Voice.TTSParallel }),
	}, {
		Name: "voice",
		Help: "the server's name for a voice",
		kind: text(func(v *Values) *string { return &v.Voice.Voice }),
	}, {
		Name: "instructions", Default: "Answer in one or two short spoken sentences.",
		Help: "system prompt of the conversation",
		kind: text(func(v *Values) *string { return &v.Voice.Instructions }),
	}, {
		Name: "output",
		Help: "output device, as for --device, or null to play nowhere at real time",
		kind: text(func(v *Values) *string { return &v.Voice.Output }),
	}, {
		Name: "prebuffer", Default: "400ms", Sweep: []string{"400ms", "100ms", "200ms", "800ms"},
		Help: "audio collected before a reply plays, or conversation (200ms) or narration (1s); more rides out longer stalls",
		kind: duration(0, 1500*ms, func(v *Values) *time.Duration { return &v.Voice.Prebuffer }).orPreset(prebufferPresets),
	}, {
		Name: "barge-in", Default: "true", Fixed: true,
		Help: "speech stops a reply; false mutes the input meanwhile, for a loudspeaker that the microphone hears",
		kind: boolean(func(v *Values) *bool { return &v.Voice.BargeIn }),
	}, {
		Name: "turn-timeout", Default: "30s", Fixed: true,
		Help: "time without progress after which a turn has failed",
		kind: duration(time.Second, 10*time.Minute, func(v *Values) *time.Duration { return &v.Voice.TurnTimeout }),
	}}...)
	for i := range table {
		table[i].Group = GroupVoice
	}
	return table
}()

func service(name, what string, of func(*Values) *Service) []Setting {
	return []Setting{{
		Name: name + "-server", Help: "address of " + what,
		kind: server(func(v *Values) *string { return &of(v).Address }),
	}, {
		Name: name + "-model", Help: "model to ask that server for",
		kind: text(func(v *Values) *string { return &of(v).Model }),
	}, {
		Name: name + "-key-env", Fixed: true, Help: "environment variable that holds its key (default " + ServiceKeyVariable(name) + ")",
		kind: variable(func(v *Values) *string { return &of(v).KeyEnv }),
	}, {
		Name: name + "-key-file", Fixed: true, Help: "file that holds its key",
		kind: keyFile(func(v *Values) *string { return &of(v).KeyFile }),
	}}
}

// orPreset also accepts names that stand for values.
func (k kind) orPreset(presets map[string]string) kind {
	parse := k.parse
	k.parse = func(v *Values, text string) (string, error) {
		if value, ok := presets[strings.ToLower(text)]; ok {
			text = value
		}
		return parse(v, text)
	}
	return k
}

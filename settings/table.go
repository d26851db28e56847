package settings

import (
	"slices"
	"time"

	"captions/asr"
	"captions/ledger"
)

// MostStreams is the most copies of a replay that run at once.
const MostStreams = 256

// Values holds every setting, parsed.
type Values struct {
	Device              string
	Blocksize           Blocksize
	Samplerate          int
	Chunk               time.Duration
	HostLatency         string
	RawFormat           string
	Channels            int
	Channel, AudioTrack int

	Preset, Model, ONNXRuntime string
	PartialModel               string
	Threads                    int

	Glossary                              string
	Language, Prompt, Endpoint            string
	EndpointSilence, MinSpeech, SpeechPad time.Duration
	EndpointAuto                          bool
	VADThreshold                          float64

	Server, Dialect, Transport, Connection, Region string
	TLS, Insecure                                  bool
	CA, ClientCert, ClientKey                      string
	Header, KeyEnv, KeyFile                        string

	NetProfile          string
	NetDelay, NetJitter time.Duration
	NetRate             int64
	Streams             int

	MaxLag, ReconnectBuffer   time.Duration
	OnLag                     string
	Fallback, FallbackDialect string
	FallbackErrors            int
	FallbackCooldown          time.Duration

	Columns, Lines, Stability int
	MinDisplay, Offset        time.Duration

	Speakers Speakers

	Archive, LogLevel string

	Translation Translation
	Voice       Voice

	// added holds the dialects of Set.WithDialects.
	added *[]asr.Dialect
}

// The groups of settings.
const (
	GroupInput     Group = "Input"
	GroupModel     Group = "Model"
	GroupSpeech    Group = "Speech"
	GroupServer    Group = "Server"
	GroupLoad      Group = "Link and load"
	GroupRecovery  Group = "Staying up"
	GroupSubtitles Group = "Subtitles"
	GroupGeneral   Group = "General"
	GroupVoice     Group = "Voice turns"
)

// RunGroups are the settings of a captioning run.
var RunGroups = []Group{
	GroupInput, GroupModel, GroupSpeech, GroupServer, GroupLoad, GroupRecovery, GroupSubtitles, GroupTranslation,
}

// Defaults and limits of the speech settings, which the built-in server applies to its clients too.
const (
	DefaultEndpointSilence = 500 * ms
	DefaultMinSpeech       = 96 * ms
	DefaultSpeechPad       = 384 * ms
	DefaultVADThreshold    = 0.5

	// SpeechResolution is the voice detector's frame, and the least endpoint-silence and min-speech.
	SpeechResolution       = 32 * ms
	LongestEndpointSilence = 10 * time.Second
	LongestMinSpeech       = 2 * time.Second
	LongestSpeechPad       = 640 * ms
)

// Builtin is the name of the server that captions starts itself.
const Builtin = "builtin"

const ms = time.Millisecond

// Table declares each setting, once.
var Table = append([]Setting{
	{
		Name: "device", Group: GroupInput, Segment: ledger.Capture,
		Help: "input: an index or part of a name from 'captions devices', or system; repeat for several, as NAME=DEVICE",
		kind: devices(func(v *Values) *string { return &v.Device }),
	},
	{
		Name: "blocksize", Group: GroupInput, Segment: ledger.Capture, Default: "20ms", Sweep: []string{"20ms", "60ms", "120ms", "250ms"},
		Help: "audio per callback, in frames or as a duration; 0 lets the host choose",
		kind: blocksize(func(v *Values) *Blocksize { return &v.Blocksize }),
	},
	{
		Name: "samplerate", Group: GroupInput, Segment: ledger.Capture, Default: "0", Sweep: []string{"16000", "44100", "48000"},
		Help: "rate of the device or of raw input; 0 chooses one that the device offers, or 16000",
		kind: integer("Hz", 4000, 384000, func(v *Values) *int { return &v.Samplerate }).orZero(),
	},
	{
		Name: "chunk", Group: GroupInput, Segment: ledger.Capture, Default: "0s", Sweep: []string{"20ms", "100ms", "200ms", "500ms"},
		Help: "audio per send; 0 sends each block",
		kind: duration(ms, 5*time.Second, func(v *Values) *time.Duration { return &v.Chunk }).orZero(),
	},
	{
		Name: "host-latency", Group: GroupInput, Segment: ledger.Capture, Default: "low",
		Help: "PortAudio's buffering preset; high survives a busier machine",
		kind: choice(func(v *Values) *string { return &v.HostLatency }, "low", "high"),
	},
	{
		Name: "raw-format", Group: GroupInput, Default: "s16le", Fixed: true,
		Help: "sample format of raw input, such as s16le or f32le",
		kind: text(func(v *Values) *string { return &v.RawFormat }),
	},
	{
		Name: "channels", Group: GroupInput, Default: "1", Fixed: true,
		Help: "channels of raw input",
		kind: integer("channels", 1, 64, func(v *Values) *int { return &v.Channels }),
	},
	{
		Name: "channel", Group: GroupInput, Default: "0", Fixed: true,
		Help: "the one channel of the device or file to caption, from 1; 0 mixes them",
		kind: integer("number", 1, 64, func(v *Values) *int { return &v.Channel }).orZero(),
	},
	{
		Name: "audio-track", Group: GroupInput, Default: "0", Fixed: true,
		Help: "audio track of a video, from 1; 0 takes its default track",
		kind: integer("number", 1, 99, func(v *Values) *int { return &v.AudioTrack }).orZero(),
	},

	{
		Name: "preset", Group: GroupModel, InEffect: BuiltinServer, Segment: ledger.Recognition, Default: PresetAuto,
		Sweep: []string{PresetFast, PresetBalanced, PresetAccurate},
		Help: "chooses the built-in recognizer's models unless --model does " +
			"(the best that 'captions setup' found this machine can carry; tiny; base; small with base for partials)",
		kind: choice(func(v *Values) *string { return &v.Preset }, PresetAuto, PresetFast, PresetBalanced, PresetAccurate),
	},
	{
		Name: "model", Group: GroupModel, Segment: ledger.Recognition, Default: "base", Sweep: []string{"base", "tiny", "small"},
		Help: "tiny, base, small, a Hugging Face id or a folder; with --server, that server's name for one",
		kind: text(func(v *Values) *string { return &v.Model }), perServer: true,
	},
	{
		Name: "partial-model", Group: GroupModel, Segment: ledger.Recognition, Default: SameModel, Sweep: []string{SameModel, "tiny"},
		Help: "a quicker model for the built-in recognizer's partials, named as for --model; or same",
		kind: partialModel(),
	},
	{
		Name: "threads", Group: GroupModel, Segment: ledger.Recognition, Default: "0", Sweep: []string{"1", "2", "4"},
		Help: "threads for decoding; 0 chooses",
		kind: integer("threads", 0, 256, func(v *Values) *int { return &v.Threads }),
	},
	{
		Name: "onnxruntime", Group: GroupModel, InEffect: BuiltinServer, Segment: ledger.Recognition,
		Help: "ONNX Runtime library to use in place of the downloaded one",
		kind: path(func(v *Values) *string { return &v.ONNXRuntime }),
	},

	{
		Name: "language", Group: GroupSpeech, Segment: ledger.Recognition, Default: "auto", Sweep: []string{"auto", "en"},
		Help: "language code such as en, de or zh-Hant; auto; or a choice, such as zh,en",
		kind: text(func(v *Values) *string { return &v.Language }),
	},
	{
		Name: "prompt", Group: GroupSpeech, Segment: ledger.Recognition,
		Help: "names and terms that the speaker will use",
		kind: text(func(v *Values) *string { return &v.Prompt }),
	},
	{
		Name: "endpoint-silence", Group: GroupSpeech, Segment: ledger.Recognition, Default: "auto", Sweep: []string{"500ms", "200ms", "350ms", "800ms"},
		Help: "silence that ends an utterance; less is sooner, but splits sentences. auto is short after a finished sentence and long in mid-phrase, or 500ms where it cannot adapt",
		kind: endpointSilence(),
	},
	{
		Name: "endpoint", Group: GroupSpeech, Segment: ledger.Recognition, Default: "server",
		Help: "whose detector ends an utterance",
		kind: choice(func(v *Values) *string { return &v.Endpoint }, "server", "client"),
	},
	{
		Name: "vad-threshold", Group: GroupSpeech, Segment: ledger.Recognition, Default: formatFloat(DefaultVADThreshold), Sweep: []string{"0.3", "0.5", "0.7"},
		Help: "how sure the recognizer must be that it hears speech",
		kind: number(0.01, 0.99, func(v *Values) *float64 { return &v.VADThreshold }),
	},
	{
		Name: "min-speech", Group: GroupSpeech, Segment: ledger.Recognition, Default: DefaultMinSpeech.String(), Sweep: []string{"32ms", "256ms", "512ms"},
		Help: "shortest sound that counts as speech",
		kind: duration(SpeechResolution, LongestMinSpeech, func(v *Values) *time.Duration { return &v.MinSpeech }),
	},
	{
		Name: "speech-pad", Group: GroupSpeech, Segment: ledger.Recognition, Default: DefaultSpeechPad.String(), Sweep: []string{"32ms", "96ms", "400ms"},
		Help: "audio kept before speech; the built-in recognizer keeps half as much after it",
		kind: duration(0, LongestSpeechPad, func(v *Values) *time.Duration { return &v.SpeechPad }),
	},

	{
		Name: "server", Group: GroupServer, InEffect: AnyServer, Segment: ledger.Transport, Default: Builtin,
		Help: "address of a recognizer, a name from the config file, or with --transport pipe a command",
		kind: server(func(v *Values) *string { return &v.Server }), perServer: true,
	},
	{
		Name: "dialect", Group: GroupServer, InEffect: AnyServer, Segment: ledger.Recognition, Default: asr.Builtin.Name, Sweep: []string{},
		Help: "protocol that the server speaks",
		kind: dialect(func(v *Values) *string { return &v.Dialect }), perServer: true,
	},
	{
		Name: "region", Group: GroupServer, InEffect: AnyServer, Segment: ledger.Transport,
		Help: "picks the config file's server in that region, and labels the run",
		kind: text(func(v *Values) *string { return &v.Region }), perServer: true,
	},
	{
		Name: "transport", Group: GroupServer, Segment: ledger.Transport, Default: "ws",
		Help: "WebSocket, streamed HTTP, or a child process's stdin and stdout",
		kind: choice(func(v *Values) *string { return &v.Transport }, "ws", "http", "pipe"), perServer: true,
	},
	{
		Name: "tls", Group: GroupServer, Segment: ledger.Transport, Default: "false",
		Help: "use TLS even if the address does not say so; the built-in server makes a throw-away certificate",
		kind: boolean(func(v *Values) *bool { return &v.TLS }), perServer: true,
	},
	{
		Name: "connection", Group: GroupServer, Segment: ledger.Transport, Default: "reuse",
		Help: "keep one connection, or make one when each utterance starts",
		kind: choice(func(v *Values) *string { return &v.Connection }, "reuse", "per-utterance"), perServer: true,
	},
	{
		Name: "header", Group: GroupServer, InEffect: NamedServer, Secret: true, Fixed: true,
		Help: "'Name: value' to send when connecting; may be repeated",
		kind: headers(func(v *Values) *string { return &v.Header }), perServer: true,
	},
	{
		Name: "key-env", Group: GroupServer, InEffect: NamedServer, Fixed: true,
		Help: "environment variable that holds the server's key (default CAPTIONS_KEY)",
		kind: variable(func(v *Values) *string { return &v.KeyEnv }), perServer: true,
	},
	{
		Name: "key-file", Group: GroupServer, InEffect: NamedServer, Fixed: true,
		Help: "file that holds the server's key",
		kind: keyFile(func(v *Values) *string { return &v.KeyFile }), perServer: true,
	},
	{
		Name: "ca", Group: GroupServer, InEffect: SecureServer, Fixed: true,
		Help: "PEM certificates to trust in place of the system's",
		kind: path(func(v *Values) *string { return &v.CA }), perServer: true,
	},
	{
		Name: "client-cert", Group: GroupServer, InEffect: SecureServer, Fixed: true,
		Help: "PEM client certificate",
		kind: path(func(v *Values) *string { return &v.ClientCert }), perServer: true,
	},
	{
		Name: "client-key", Group: GroupServer, InEffect: SecureServer, Fixed: true,
		Help: "PEM key of the client certificate, unless it is in the same file",
		kind: path(func(v *Values) *string { return &v.ClientKey }), perServer: true,
	},
	{
		Name: "insecure", Group: GroupServer, InEffect: SecureServer, Default: "false", Fixed: true,
		Help: "do not verify the server's certificate",
		kind: boolean(func(v *Values) *bool { return &v.Insecure }), perServer: true,
	},

	{
		Name: "net-profile", Group: GroupLoad, InEffect: AnyServer, Segment: ledger.Transport, Default: "none",
		Help: "emulated link: good is 30ms, 10ms of jitter, 20Mbit; weak is 200ms, 120ms, 500kbit",
		kind: choice(func(v *Values) *string { return &v.NetProfile }, "none", "good", "weak"), perServer: true,
	},
	{
		Name: "net-delay", Group: GroupLoad, Segment: ledger.Transport, Default: "0s", Sweep: []string{"0s", "50ms", "100ms", "250ms"},
		Help: "round trip to add",
		kind: duration(0, 3*time.Second, func(v *Values) *time.Duration { return &v.NetDelay }), perServer: true,
	},
	{
		Name: "net-jitter", Group: GroupLoad, Segment: ledger.Transport, Default: "0s", Sweep: []string{"0s", "20ms", "100ms", "250ms"},
		Help: "most that is added to a round trip at random",
		kind: duration(0, 3*time.Second, func(v *Values) *time.Duration { return &v.NetJitter }), perServer: true,
	},
	{
		Name: "net-rate", Group: GroupLoad, Segment: ledger.Transport, Default: "0", Sweep: []string{"0", "2Mbit", "500kbit", "300kbit"},
		Help: "bits per second each way, such as 500kbit; 0 is no limit",
		kind: bitRate(func(v *Values) *int64 { return &v.NetRate }), perServer: true,
	},
	{
		Name: "streams", Group: GroupLoad, Segment: ledger.Recognition, Default: "1", Sweep: []string{"1", "2", "4", "8"},
		Help: "copies of a replay to run at once",
		kind: integer("streams", 1, MostStreams, func(v *Values) *int { return &v.Streams }),
	},

	{
		Name: "max-lag", Group: GroupRecovery, InEffect: AnyServer, Segment: ledger.Recognition, Default: "3s", Sweep: []string{"3s", "1s", "10s"},
		Help: "most audio that any queue may hold",
		kind: duration(500*ms, time.Minute, func(v *Values) *time.Duration { return &v.MaxLag }),
	},
	{
		Name: "on-lag", Group: GroupRecovery, InEffect: AnyServer, Segment: ledger.Recognition, Default: "drop",
		Help: "at --max-lag, drop the oldest speech or fall further behind",
		kind: choice(func(v *Values) *string { return &v.OnLag }, "drop", "wait"),
	},
	{
		Name: "reconnect-buffer", Group: GroupRecovery, InEffect: AnyServer, Segment: ledger.Transport, Default: "30s",
		Help: "most audio kept while reconnecting",
		kind: duration(time.Second, 90*time.Second, func(v *Values) *time.Duration { return &v.ReconnectBuffer }),
	},
	{
		Name: "fallback", Group: GroupRecovery, InEffect: AnyServer, Segment: ledger.Transport,
		Help: "server to use when the first one fails: builtin, an address, or a name from the config file",
		kind: server(func(v *Values) *string { return &v.Fallback }),
	},
	{
		Name: "fallback-dialect", Group: GroupRecovery, InEffect: WithFallback, Default: asr.Builtin.Name, Fixed: true,
		Help: "protocol of a fallback given by its address",
		kind: dialect(func(v *Values) *string { return &v.FallbackDialect }),
	},
	{
		Name: "fallback-errors", Group: GroupRecovery, InEffect: WithFallback, Segment: ledger.Transport, Default: "3",
		Help: "retryable errors in a row that bring the fallback in",
		kind: integer("errors", 1, 100, func(v *Values) *int { return &v.FallbackErrors }),
	},
	{
		Name: "fallback-cooldown", Group: GroupRecovery, InEffect: WithFallback, Segment: ledger.Transport, Default: "30s",
		Help: "time on the fallback before the first server is tried again",
		kind: duration(time.Second, 24*time.Hour, func(v *Values) *time.Duration { return &v.FallbackCooldown }),
	},

	{
		Name: "stability", Group: GroupSubtitles, InEffect: AnyServer, Default: "0", Sweep: []string{"0", "1", "2", "3"},
		Help: "further partials that must agree on a word before it is shown; more is steadier, and later",
		kind: integer("partials", 0, 3, func(v *Values) *int { return &v.Stability }),
	},
	{
		Name: "speakers", Group: GroupSubtitles, Segment: ledger.Recognition, Default: "off", Sweep: []string{"off", "auto"},
		Help: "label who speaks: auto or the number of speakers does it here, and server asks the server",
		kind: speakers(func(v *Values) *Speakers { return &v.Speakers }),
	},
	{
		Name: "glossary", Group: GroupSubtitles, InEffect: AnyServer, Fixed: true,
		Help: "file of names and 'heard => written' pairs, one a line; read again when it changes",
		kind: path(func(v *Values) *string { return &v.Glossary }),
	},
	{
		Name: "columns", Group: GroupSubtitles, InEffect: AnyServer, Default: "42", Fixed: true,
		Help: "width of a subtitle line; a Chinese character takes two",
		kind: integer("columns", 10, 200, func(v *Values) *int { return &v.Columns }),
	},
	{
		Name: "lines", Group: GroupSubtitles, InEffect: AnyServer, Default: "2", Fixed: true,
		Help: "lines of a subtitle",
		kind: integer("lines", 1, 10, func(v *Values) *int { return &v.Lines }),
	},
	{
		Name: "min-display", Group: GroupSubtitles, InEffect: AnyServer, Default: "1s", Fixed: true,
		Help: "least time that a subtitle stays on screen",
		kind: duration(0, 10*time.Second, func(v *Values) *time.Duration { return &v.MinDisplay }),
	},
	{
		Name: "offset", Group: GroupSubtitles, InEffect: AnyServer, Default: "0s", Fixed: true,
		Help: "time to add to every cue of an SRT or VTT file, to match a video; may be negative",
		kind: duration(-24*time.Hour, 24*time.Hour, func(v *Values) *time.Duration { return &v.Offset }),
	},

	{
		Name: "archive", Group: GroupGeneral, Fixed: true,
		Help: "folder of ledgers (default: captions/runs in the user's data folder)",
		kind: path(func(v *Values) *string { return &v.Archive }),
	},
	{
		Name: "log-level", Group: GroupGeneral, Default: "info", Fixed: true,
		Help: "diagnostics on stderr; debug shows every stamp",
		kind: choice(func(v *Values) *string { return &v.LogLevel }, "debug", "info", "warn", "error"),
	},
}, slices.Concat(translationTable, voiceTable)...)

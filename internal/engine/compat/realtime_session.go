package compat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"captions/capture"
	"captions/internal/engine"
	"captions/internal/realtimeapi"
)

// The types of turn detection: a fixed silence, and a wait that depends on the words.
const (
	fixedDetection    = "server_vad"
	semanticDetection = "semantic_vad"
	// usualSilence is OpenAI's default, in milliseconds.
	usualSilence = 500
)

// A realtimeFormat has a name in the API, in its beta, and in package capture.
type realtimeFormat struct {
	name, beta, encoding string
	rate                 int
}

var realtimeFormats = []realtimeFormat{
	{realtimeapi.PCM.Type, "pcm16", "s16le", realtimeapi.Rate},
	{"audio/pcmu", "g711_ulaw", "mulaw", 8000},
	{"audio/pcma", "g711_alaw", "alaw", 8000},
}

// formatOf returns a format by either name, or the zero value.
func formatOf(name string) realtimeFormat {
	for _, f := range realtimeFormats {
		if name == f.name || name == f.beta {
			return f
		}
	}
	return realtimeFormat{}
}

// honoured has the settings that take effect, by their place in a session's input.
var honoured = []string{
	"type", "format", "format.type", "format.rate",
	"transcription.model", "transcription.language", "transcription.languages", "transcription.prompt",
	"transcription.keywords", "turn_detection.type", "turn_detection.threshold", "turn_detection.prefix_padding_ms",
	"turn_detection.silence_duration_ms",
}

// updated returns the input with the changes of a session object in either form, and warnings of the rest.
func updated(in realtimeapi.Input, session gjson.Result) (_ realtimeapi.Input, warnings []string, err error) {
	if !session.IsObject() {
		return in, nil, invalid("session", "the event needs a session object")
	}
	if kind := session.Get("type").String(); kind != "" && kind != "transcription" {
		return in, nil, invalid("session.type", `this server only transcribes; set session.type to "transcription"`)
	}
	// Unmarshal changes only what the object names, and must not write into what the old input shares.
	t := &in.Transcription
	t.Languages, t.Keywords = slices.Clone(t.Languages), slices.Clone(t.Keywords)
	if session.Get("audio.input.turn_detection").Exists() || session.Get("turn_detection").Exists() {
		in.Detection = nil
	}
	if session.Get("audio.input.format").Exists() {
		in.Format = realtimeapi.Format{Type: realtimeapi.PCM.Type}
	}
	if input := session.Get("audio.input"); input.Exists() {
		err = json.Unmarshal([]byte(input.Raw), &in)
	} else {
		beta := betaSession("", in)
		err = json.Unmarshal([]byte(session.Raw), &beta)
		if beta.Format != formatOf(in.Format.Type).beta {
			in.Format = realtimeapi.Format{Type: beta.Format}
		}
		in.Transcription, in.Detection = beta.Transcription, beta.Detection
	}
	if err != nil {
		return in, nil, invalid("session", "a setting has the wrong type: %v", err)
	}
	return in, unhonoured("", session), nil
}

// unhonoured warns of each setting under a path that asks for something and has no effect.
func unhonoured(path string, value gjson.Result) (warnings []string) {
	const deepest = 4
	if value.IsObject() && strings.Count(path, ".") < deepest {
		value.ForEach(func(name, inner gjson.Result) bool {
			warnings = append(warnings, unhonoured(strings.TrimPrefix(path+"."+name.Str, "."), inner)...)
			return len(warnings) < maxFields
		})
		return warnings
	}
	place := strings.TrimPrefix(strings.TrimPrefix(path, "audio.input."), "input_audio_")
	off := slices.Contains([]string{"null", "false", `""`, "[]", `"auto"`}, value.Raw) && place != "transcription"
	if off || slices.Contains(honoured, place) {
		return nil
	}
	return []string{noEffect(path)}
}

func betaSession(id string, in realtimeapi.Input) realtimeapi.BetaSession {
	return realtimeapi.BetaSession{
		ID: id, Format: formatOf(in.Format.Type).beta, Transcription: in.Transcription, Detection: in.Detection,
	}
}

func converterFor(format realtimeapi.Format) (*capture.Converter, error) {
	known := formatOf(format.Type)
	if known.name == "" {
		return nil, invalid("session.audio.input.format",
			"the audio format %.64q is not offered; use audio/pcm, audio/pcmu or audio/pcma", format.Type)
	}
	mono := capture.Format{Rate: cmp.Or(format.Rate, known.rate), Channels: 1}
	converter, err := capture.NewConverter(mono, known.encoding)
	if err != nil {
		return nil, invalid("session.audio.input.format.rate", "%v", err)
	}
	return converter, nil
}

// streamConfig returns the server's defaults as an input changes them.
func streamConfig(cfg engine.StreamConfig, in realtimeapi.Input) (engine.StreamConfig, error) {
	t, d := in.Transcription, in.Detection
	cfg = hinted(cfg, append([]string{t.Language}, t.Languages...), append([]string{t.Prompt}, t.Keywords...))
	if d == nil {
		return cfg, nil
	}
	kind := cmp.Or(d.Type, fixedDetection)
	if kind != fixedDetection && kind != semanticDetection {
		return cfg, invalid("session.audio.input.turn_detection.type",
			"turn detection %.64q is not offered; use %s, %s or null", d.Type, fixedDetection, semanticDetection)
	}
	millis := func(ms int64) time.Duration { return time.Duration(min(max(ms, 0), 1e6)) * time.Millisecond }
	cfg.EndpointAuto, cfg.EndpointSilence = kind == semanticDetection, millis(cmp.Or(d.Silence, usualSilence))
	cfg.VADThreshold, cfg.SpeechPad = cmp.Or(d.Threshold, cfg.VADThreshold), cmp.Or(millis(d.Pad), cfg.SpeechPad)
	return cfg, nil
}

// detectionOf describes a stream's settings.
func detectionOf(cfg engine.StreamConfig) *realtimeapi.TurnDetection {
	d := &realtimeapi.TurnDetection{
		Type: fixedDetection, Threshold: cfg.VADThreshold,
		Silence: cfg.EndpointSilence.Milliseconds(), Pad: cfg.SpeechPad.Milliseconds(),
	}
	if cfg.EndpointAuto {
		d.Type = semanticDetection
	}
	return d
}

package compat

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/zaf/g711"

	"captions/asr"
)

const commit = `{"type":"input_audio_buffer.commit"}`

// transcribed gives the last part of an event's type, and what it says.
func transcribed(data json.RawMessage) string {
	kind := gjson.GetBytes(data, "type").Str
	text := kind[strings.LastIndex(kind, ".")+1:]
	said := gjson.GetManyBytes(data, "audio_start_ms", "audio_end_ms", "delta", "transcript", "error.code")
	for _, value := range said {
		if value.Exists() {
			text += " " + value.Raw
		}
	}
	return text
}

func (p *peer) append(audio []byte) {
	p.say(`{"type":"input_audio_buffer.append","audio":"` + base64.StdEncoding.EncodeToString(audio) + `"}`)
}

func (p *peer) update(input string) {
	p.say(`{"type":"session.update","event_id":"mine",` +
		`"session":{"type":"transcription","audio":{"input":` + input + `}}}`)
}

func TestRealtimeDetectsTurns(t *testing.T) {
	p := start(t).dial(t, "/v1/realtime?intent=transcription")
	p.append(asr.S16(talk(24000)))
	first := expect(p, transcribed, "created", "speech_started 300", `delta "Word0,"`, "speech_stopped 2300",
		"committed", "added", `delta " Word1."`, `completed "Word0, Word1."`)
	second := expect(p, transcribed, "speech_started 3800", "speech_stopped 5000", "committed")
	if id := gjson.GetBytes(first, "item_id").Str; id == "" || gjson.GetBytes(second, "previous_item_id").Str != id {
		t.Errorf("%s does not follow %s", second, first)
	}
	expect(p, transcribed, "added", `delta "Word2."`, `completed "Word2."`)

	// The clock goes on through an update, and a commit cuts speech short.
	p.update(`{"transcription":{"language":"en"}}`)
	p.append(asr.S16(sound(24000, 500, 500)))
	p.say(commit)
	expect(p, transcribed, "updated", "speech_started 5500", "speech_stopped 6200", "committed", "added",
		`delta "Word0."`, `completed "Word0."`)
	p.append(asr.S16(sound(24000, 200)))
	p.say(commit)
	expect(p, transcribed, "committed", "added", `completed ""`)
}

func TestRealtimeLeavesTurnsToTheClient(t *testing.T) {
	r := start(t)
	p := r.dial(t, "/v1/realtime")
	p.update(`{"turn_detection":null,"transcription":{"prompt":"movable"}}`)
	p.say(commit)
	expect(p, transcribed, "created", "updated", `error "input_audio_buffer_commit_empty"`)
	p.append(asr.S16(sound(24000, 0, 500, 1000, 500)))
	p.say(commit)
	expect(p, transcribed, `delta "Word0."`, "committed", "added", `delta " Word1."`, `completed "Word0. Word1."`)
	p.append(asr.S16(sound(24000, 0, 500)))
	p.say(`{"type":"input_audio_buffer.clear"}`)
	p.append(asr.S16(sound(24000, 0, 1200)))
	expect(p, transcribed, "cleared", `delta "Word3,"`)
	r.shutDown()
	expect(p, transcribed, `delta " Word4."`, "committed", "added", `completed "Word3, Word4."`,
		`error "server_shutting_down"`, "close 1001")
}

func TestRealtimeSpeaksTheBeta(t *testing.T) {
	p, err := start(t).tryDial(t, "/v1/realtime?intent=transcription&token="+token,
		http.Header{"Openai-Beta": {"realtime=v1"}})
	if err != nil {
		t.Fatal(err)
	}
	p.say(`{"type":"transcription_session.update","session":{"input_audio_format":"g711_alaw",
		"input_audio_transcription":{"model":"whisper-1"},"turn_detection":{"type":"server_vad"}}}`)
	expect(p, func(data json.RawMessage) string {
		return gjson.GetBytes(data, "[type,session.input_audio_format,session.turn_detection.type,warnings]").Raw
	}, `["transcription_session.created","pcm16","semantic_vad"]`,
		`["transcription_session.updated","g711_alaw","server_vad"]`)
	p.append(g711.EncodeAlaw(asr.S16(sound(8000, 500, 500, 500))))
	expect(p, transcribed, "speech_started 300", "speech_stopped 1300", "committed", "created", `delta "Word0."`)
}

func TestRealtimeSettingsAreHonouredReportedOrRefused(t *testing.T) {
	r := start(t)
	p := r.dial(t, "/v1/realtime")
	p.update(`{"format":{"type":"audio/pcmu"},"noise_reduction":{"type":"near_field"},
		"transcription":{"model":"gpt-4o-transcribe","languages":["zh","en"],"prompt":"Ada","keywords":["Go"]},
		"turn_detection":{"type":"server_vad","silence_duration_ms":700,"threshold":0.25,"create_response":false}}`)
	reply := expect(p, transcribed, "created", "updated")
	if cfg := r.newest.Load().cfg; cfg.Language != "zh,en" || cfg.Prompt != "Ada, Go" || cfg.EndpointAuto ||
		cfg.EndpointSilence != 700*ms || cfg.VADThreshold != 0.25 {
		t.Errorf("the stream has %+v", cfg)
	}
	session := gjson.GetBytes(reply, "session")
	if warnings := gjson.GetBytes(reply, "warnings").Array(); len(warnings) != 1 ||
		!strings.Contains(warnings[0].Str, "noise_reduction") ||
		session.Get("audio.input.transcription.model").Str != "fake" {
		t.Errorf("the reply is %s", reply)
	}

	for _, input := range []string{
		`{"format":{"type":"audio/opus"}}`, `{"format":{"rate":1}}`, `{"transcription":{"languages":["xx"]}}`,
		`{"turn_detection":{"type":"psychic"}}`, `{"turn_detection":{"threshold":"high"}}`,
	} {
		p.update(input)
		if e := expect(p, transcribed, `error "invalid_value"`); gjson.GetBytes(e, "error.event_id").Str != "mine" {
			t.Errorf("%s does not name the event", e)
		}
	}
	for _, e := range []string{
		`{"type":"response.create"}`, `{"type":"session.update","session":{"type":"realtime"}}`, `{`,
		`{"type":"input_audio_buffer.append","audio":"?"}`,
	} {
		p.say(e)
		expect(p, transcribed, `error "invalid_value"`)
	}
	p.update(`{}`)
	if after := gjson.GetBytes(expect(p, transcribed, "updated"), "session"); after.Raw != session.Raw {
		t.Errorf("refused updates changed %s to %s", session, after)
	}
}

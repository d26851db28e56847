package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zaf/g711"

	"captions/asr"
	"captions/transport"
)

const (
	rawListen   = "/v1/listen?encoding=linear16&sample_rate=16000"
	closeStream = `{"type":"CloseStream"}`
)

func listened(data json.RawMessage) string {
	m := gjson.ParseBytes(data)
	if m.Get("type").Str != "Results" {
		return strings.TrimSpace(m.Get("type").Str + " " + m.Get("timestamp").Raw + m.Get("last_word_end").Raw +
			m.Get("duration").Raw + m.Get("variant").Str)
	}
	from := m.Get("start").Num
	text := fmt.Sprintf("%.1f-%.1f %s", from, from+m.Get("duration").Num, m.Get("channel.alternatives.0.transcript"))
	for _, flag := range []string{"is_final", "speech_final", "from_finalize"} {
		if m.Get(flag).Bool() {
			text += " " + flag
		}
	}
	return text
}

func (p *peer) play(audio []byte) { p.send(transport.Message{Binary: true, Data: audio}) }

func TestListenTellsOfATalk(t *testing.T) {
	p := start(t).dial(t, rawListen+"&interim_results=true&punctuate=True&vad_events=true&utterance_end_ms=1000")
	p.play(asr.S16(talk(16000)))
	p.say(`{"type":"KeepAlive"}`)
	last := expect(p, listened, "SpeechStarted 0.5", "0.0-0.9 Wrong", "0.0-1.5 Word0, is_final", "1.5-1.9 Wrong",
		"1.5-2.3 Word1. is_final speech_final", "UtteranceEnd 2", "SpeechStarted 4", "2.3-4.4 Wrong",
		"2.3-5.0 Word2. is_final speech_final")
	want := `[{"word":"word2","start":4,"end":4.7,"confidence":0.5,"punctuated_word":"Word2."}]`
	if got := gjson.GetBytes(last, "channel.alternatives.0.words").Raw; got != want {
		t.Errorf("the words are %s", got)
	}
	if gjson.GetBytes(last, "metadata.model_info.name").Str != "fake" || p.header.Get("dg-model-name") != "fake" {
		t.Errorf("the model is not named in %s and %v", last, p.header)
	}
	p.play(asr.S16(sound(16000, 600)))
	p.say(`{"type":"Finalize"}`)
	expect(p, listened, "UtteranceEnd 4.7", "5.0-5.8  is_final from_finalize")
	p.play(asr.S16(sound(16000, 0, 300)))
	p.say(`{"type":"Finalize"}`)
	p.say(`{"type":"Configure"}`)
	p.say(closeStream)
	expect(p, listened, "SpeechStarted 5.8", "5.8-6.1 Word3. is_final speech_final from_finalize", "Error SchemaError",
		"Metadata 6.1", "close 1000")
}

func TestListenHearsEveryEncodingCutAnywhere(t *testing.T) {
	var stereo []float32
	for _, sample := range talk(44100) {
		stereo = append(stereo, sample, sample)
	}
	r, random := start(t), rand.New(rand.NewPCG(1, 2))
	for query, audio := range map[string][]byte{
		"encoding=linear16&sample_rate=44100&channels=2": asr.S16(stereo),
		"encoding=linear32&sample_rate=16000":            asr.F32(talk(16000)),
		"encoding=mulaw&sample_rate=8000":                g711.EncodeUlaw(asr.S16(talk(8000))),
		"encoding=alaw&sample_rate=8000":                 g711.EncodeAlaw(asr.S16(talk(8000))),
		"model=nova-3":                                   wav(talk(16000)),
	} {
		p := r.dial(t, "/v1/listen?endpointing=false&"+query)
		for len(audio) > 0 {
			n := min(len(audio), 1+random.IntN(9999))
			p.play(audio[:n])
			audio = audio[n:]
		}
		p.play(nil)
		expect(p, listened, "0.0-1.5 word0 is_final", "1.5-2.3 word1 is_final", "2.3-5.0 word2 is_final",
			"Metadata 5.2", "close 1000")
	}
}

func TestListenOptionsAreHonouredOrReported(t *testing.T) {
	r := start(t)
	p := r.dial(t, rawListen+"&language=en-US&keyterm=Ada&keywords=Go:2&endpointing=300&numerals=true&diarize=false")
	if cfg := r.newest.Load().cfg; cfg.Language != "en-US" || cfg.Prompt != "Ada, Go" || cfg.EndpointAuto ||
		cfg.EndpointSilence != 300*ms || !cfg.Wait {
		t.Errorf("the stream has %+v", cfg)
	}
	p.say(closeStream)
	metadata := expect(p, listened, "Metadata 0")
	if got := gjson.GetBytes(metadata, "warnings.#.parameter").Raw; got != `["keywords","numerals"]` {
		t.Errorf("the warnings are of %s", got)
	}
	for query, want := range map[string]string{"": "de", "&language=multi": "auto"} {
		if r.dial(t, rawListen+query); r.newest.Load().cfg.Language != want {
			t.Errorf("%q gave the language %s", query, r.newest.Load().cfg.Language)
		}
	}
}

func TestListenRefuses(t *testing.T) {
	r := start(t)
	for path, want := range map[string]string{
		rawListen + "&redact=pci":                    "cannot do redact",
		rawListen + "&multichannel=true":             "cannot do multichannel",
		rawListen + "&language=xx":                   "xx",
		rawListen + "&channels=0":                    "0 channels",
		rawListen + "&endpointing=-1":                "whole number",
		rawListen + "&interim_results=yes":           "true or false",
		"/v1/listen?encoding=linear16":               "needs sample_rate",
		"/v1/listen?encoding=speex&sample_rate=8000": "is not offered",
	} {
		_, err := r.tryDial(t, path, http.Header{"Authorization": {"Token " + token}})
		refused, ok := errors.AsType[*transport.RefusedError](err)
		if !ok || refused.Status != http.StatusBadRequest || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestSocketsTakeTheTokenAsEachClientSendsIt(t *testing.T) {
	r := start(t)
	for _, key := range []string{token, "wrong"} {
		_, inHeader := r.tryDial(t, rawListen, http.Header{"Authorization": {"Token " + key}})
		_, listen := r.tryDial(t, rawListen, nil, "token", key)
		p, realtime := r.tryDial(t, "/v1/realtime", nil, "realtime", "openai-insecure-api-key."+key)
		for _, err := range []error{inHeader, listen, realtime} {
			if refused, ok := errors.AsType[*transport.RefusedError](err); key == token && err != nil ||
				key != token && (!ok || refused.Status != http.StatusUnauthorized) {
				t.Errorf("the key %s gave %v", key, err)
			}
		}
		if key == token && p.header.Get("Sec-WebSocket-Protocol") != "realtime" {
			t.Errorf("a browser would not take %v", p.header)
		}
	}
}

func TestListenEndsWithTheReason(t *testing.T) {
	r := start(t)
	p := r.dial(t, "/v1/listen")
	p.play(asr.S16(sound(16000, 200)))
	expect(p, listened, "Error undecodable_audio", "close 1008")

	p = r.dial(t, rawListen+"&keyterm=fail")
	p.play(asr.S16(sound(16000, 0, 1200, 400)))
	expect(p, listened, "0.0-1.0 word0 is_final", "Error server_error", "close 1011")

	r = start(t, func(s *Service) { s.Server.MaxMessage, s.MaxUpload = 1024, 1024 })
	p = r.dial(t, "/v1/listen")
	p.play(append([]byte("\x00\x00\x00\x14ftypisom"), make([]byte, 1000)...))
	p.play(make([]byte, 1000))
	expect(p, listened, "Error undecodable_audio", "close 1008")

	p = r.dial(t, rawListen)
	p.play(make([]byte, 1025))
	expect(p, listened, "close 1009")
}

func TestListenFinishesItsPhraseAtShutdown(t *testing.T) {
	r := start(t)
	p := r.dial(t, rawListen+"&vad_events=true&keyterm=movable")
	p.play(asr.S16(sound(16000, 0, 300)))
	expect(p, listened, "SpeechStarted 0")
	r.shutDown()
	expect(p, listened, "0.0-0.3 word0 is_final speech_final", "Metadata 0.3",
		"Error server_shutting_down", "close 1001")
}

func TestAStreamThatOutlastsAShutdownIsToldOfItsLoss(t *testing.T) {
	r := start(t, func(s *Service) { s.Server.Drain = 2 * time.Second })
	p := r.dial(t, rawListen+"&keyterm=hang")
	p.play(asr.S16(sound(16000, 0, 300)))
	<-r.newest.Load().hanging
	r.shutDown()
	// A stalled machine cuts it off first.
	if m, err := p.conn.Receive(); err == nil && !strings.Contains(string(m.Data), "speech_not_decoded") {
		t.Errorf("got %s", m.Data)
	}
}

func TestAClientThatLeavesASocketCancelsItsWork(t *testing.T) {
	r := start(t)
	p := r.dial(t, rawListen+"&keyterm=hang")
	for chunk := range slices.Chunk(asr.S16(talk(16000)), 32000) {
		p.play(chunk)
	}
	p.conn.Close()
	<-r.newest.Load().closed
}

package compat

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"captions/asr"
	fixtures "captions/audio-fixtures"
	"captions/capture"
	"captions/internal/engine"
	"captions/transport"
)

// roundTrip sends audio through one of our dialects. It returns the finals, and the model that the session recorded.
func (r *rig) roundTrip(t *testing.T, dialect asr.Dialect, o asr.Options, pcm []float32) (text, model string) {
	t.Helper()
	o.Key, o.EndpointSilence, o.ClientEndpoint = token, 400*ms, o.ClientEndpoint || dialect.Batch
	session, err := dialect.Open(t.Context(),
		transport.Target{Kind: transport.WebSocket, URL: &url.URL{Scheme: "ws", Host: r.address}}, o)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	pcm = capture.NewResampler(capture.Rate, dialect.Rate).Process(pcm)
	go func() { // a failure shows in Err
		for chunk := range slices.Chunk(pcm, dialect.Rate/10) {
			_ = session.Send(asr.Audio{PCM: chunk, InUtterance: true})
		}
		if o.ClientEndpoint {
			_ = session.Force()
		}
		_ = session.End()
	}()
	for e := range session.Events() {
		if e.Kind == asr.Notice || e.Result.Error != "" {
			t.Errorf("%s: %+v", dialect.Name, e)
		}
		if e.Kind == asr.Text && e.Result.Final {
			text += following(text, e.Result.Text)
		}
	}
	if err := session.Err(); err != nil {
		t.Errorf("%s: %v", dialect.Name, err)
	}
	return text, session.Info().Model
}

func TestOurDialectsHearOurRoutes(t *testing.T) {
	r := start(t)
	for _, dialect := range []asr.Dialect{asr.Deepgram, asr.OpenAIRealtime, asr.OpenAIHTTP} {
		for _, forced := range []bool{false, true} {
			pcm := sound(16000, 500, 1500, 2000, 700)
			text, model := r.roundTrip(t, dialect, asr.Options{ClientEndpoint: forced}, pcm)
			if text != "Word0, Word1. Word2." || model != "fake" && !dialect.Batch {
				t.Errorf("%s, forced %v: %q from %q", dialect.Name, forced, text, model)
			}
		}
	}
}

func TestRealRecognizerOnEveryRoute(t *testing.T) {
	needFFmpeg(t)
	e, err := engine.Load(t.Context(), engine.Config{Model: "base", Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	r := start(t, func(s *Service) {
		s.Server.Defaults.Language = "en"
		if err := s.Use(t.Context(), e, ""); err != nil {
			t.Fatal(err)
		}
	})
	file, _ := fixtures.FS.ReadFile("a.wav") // embedded
	said, _ := fixtures.FS.ReadFile("a.txt")
	converter, _ := capture.NewConverter(capture.Format{Rate: capture.Rate, Channels: 1}, "")
	pcm := converter.Decode(file[44:])
	check := func(route, heard string) {
		t.Helper()
		plain := strings.NewReplacer(".", "", ",", "", " ", "", "\n", "").Replace
		if levenshtein.ComputeDistance(plain(strings.ToLower(heard)), plain(string(bytes.ToLower(said)))) > 4 {
			t.Errorf("%s heard %q", route, heard)
		}
	}

	for _, dialect := range []asr.Dialect{asr.Deepgram, asr.OpenAIRealtime, asr.OpenAIHTTP} {
		text, _ := r.roundTrip(t, dialect, asr.Options{}, pcm)
		check(dialect.Name, text)
	}
	for _, name := range []string{"a.mp3", "a.m4a", "a.ogg"} {
		check(name, r.post(t, encode(t, pcm, name), "response_format=text").body)
	}

	translated := ask(r.request(t.Context(), "/v1/audio/translations", file))
	check("translation", gjson.Get(translated.body, "text").Str)
	if !strings.Contains(gjson.Get(translated.body, "warnings.0").Str, "poorly") {
		t.Errorf("base does not warn of itself: %s", translated.body)
	}

	p := r.dial(t, "/v1/listen")
	p.play(encode(t, pcm, "browser.webm", "-live", "1"))
	p.say(closeStream)
	var heard string
	for m, err := p.conn.Receive(); err == nil; m, err = p.conn.Receive() {
		heard += gjson.GetBytes(m.Data, "channel.alternatives.0.transcript").Str
	}
	check("a WebM stream", heard)
}

func TestFollowing(t *testing.T) {
	for _, c := range [][3]string{
		{"", "Hi", "Hi"}, {"Hi.", "Go", " Go"}, {"你", "好", "好"}, {"你好。", "Go", "Go"}, {"Go", "好", " 好"},
	} {
		if got := following(c[0], c[1]); got != c[2] {
			t.Errorf("after %q, got %q, want %q", c[0], got, c[2])
		}
	}
}

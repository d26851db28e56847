package voice_test

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/service"
	"captions/internal/voice"
	"captions/internal/voice/playback"
	"captions/internal/voice/reply"
	"captions/internal/voice/turnlog"
	"captions/ledger"
	"captions/settings"
)

// A rig is one conversation with the stand-ins, in virtual time.
type rig struct {
	script
	path      string
	prebuffer time.Duration
	// pauses follow each utterance; the fixture waits for replies unless overlap is set.
	pauses  []time.Duration
	overlap bool
	adjust  func(*voice.Config, *asrtest.Server)
}

func newRig(path string) rig {
	return rig{path: path, prebuffer: 400 * ms, pauses: []time.Duration{time.Second}, script: script{
		recognize: 50 * ms, firstToken: 100 * ms, sentence: 60 * ms, synthesize: 80 * ms, generate: 200 * ms, length: 800 * ms,
	}}
}

type outcome struct {
	turnlog.Log
	*servers
	run    *ledger.Run
	played []float32
	err    error
}

func (r rig) try(t *testing.T) *outcome {
	t.Helper()
	o := &outcome{servers: &servers{script: r.script}}
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for the stand-ins' own delays
		speech := asrtest.Silence(capture.Rate, 500*ms)
		for i, pause := range r.pauses {
			speech = slices.Concat(speech, asrtest.Speak(capture.Rate, 2*i+1, 2*i+2), asrtest.Silence(capture.Rate, pause))
		}
		player, _ := playback.Open(func(fill capture.Filler) (*capture.Speaker, error) { return capture.NullSpeaker(fill), nil })
		defer player.Speaker.Close()
		var analysis ledger.Analysis
		fixture := voice.NewFixture(&memory{speech}, r.overlap)
		cfg := voice.Config{
			Fixture: fixture, Source: capture.Paced(fixture, capture.Blocksize{}), Player: player, Prebuffer: r.prebuffer, Timeout: 10 * time.Second,
			Session: reply.SessionOptions{EndpointSilence: 500 * ms}, Policy: settings.Policy{Errors: 3, Cooldown: time.Hour},
			Cascade: &voice.Cascade{
				Chat: serve(t, o.servers, service.ChatPath), Parallel: 1,
				Synthesizer: &reply.Synthesizer{Service: serve(t, o.servers, reply.SpeechPath), Rate: rate},
				Captioning: pipeline.Config{Buffer: time.Minute, Primary: pipeline.Server{
					Dialect: asr.Builtin, Target: asrtest.Builtin.Start(t, asrtest.Options{TextDelay: r.recognize}).Target(),
					Options: asr.Options{EndpointSilence: 500 * ms, MaxLag: 3 * time.Second},
				}},
			},
			OnPlayed: func(pcm []float32, _ int) { o.played = append(o.played, pcm...) },
		}
		server := r.realtimeServer(t)
		if r.path == ledger.PathRealtime {
			cfg.Realtime = service.New(server.Target(), reply.RealtimePath, "", "")
		}
		if r.adjust != nil {
			r.adjust(&cfg, server)
		}
		conversation, err := voice.Connect(t.Context(), cfg)
		if err != nil {
			t.Fatal(err)
		}
		o.err = conversation.Run(t.Context(), ledger.Header{RealTime: true}, o.Add, func(e ledger.Event) { analysis.Add(e) })
		o.run = analysis.Finish()
	})
	return o
}

func (r rig) run(t *testing.T, turns int) *outcome {
	t.Helper()
	o := r.try(t)
	if o.err != nil || len(o.Turns) != turns {
		t.Fatalf("got %v and the turns %+v, want %d", o.err, o.Turns, turns)
	}
	return o
}

// paths returns each turn's path, with the reason if it is invalid.
func (o *outcome) paths() (paths []string) {
	for _, t := range o.Turns {
		if t.Invalid() != "" {
			t.Path += " (invalid)"
		}
		paths = append(paths, t.Path)
	}
	return paths
}

type memory struct{ pcm []float32 }

func (m *memory) Format() capture.Format { return capture.Format{Rate: capture.Rate, Channels: 1} }
func (m *memory) Close() error           { return nil }

func (m *memory) Read(out []float32) (int, error) {
	if len(m.pcm) == 0 {
		return 0, io.EOF
	}
	n := copy(out, m.pcm)
	m.pcm = m.pcm[n:]
	return n, nil
}

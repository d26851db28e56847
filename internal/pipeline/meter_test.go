package pipeline_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/url"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"captions/capture"
	"captions/internal/engine/server"
	"captions/internal/ledgertest"
	"captions/ledger"
	"captions/transport"
)

// conditions are what a check of the meter can inject.
type conditions struct {
	fake
	block, chunk, stall, silence time.Duration
	link                         transport.Link
	perUtterance                 bool
	// lead is silence before the talk's own, and more the sentences after its first.
	lead        time.Duration
	words, more int
	// settings and streams are what the header says.
	settings []string
	streams  int
}

var baseline = conditions{fake: fake{decode: 30 * ms}, block: 20 * ms, silence: 500 * ms, words: 2}

func (c conditions) rig(t *testing.T) *rig {
	h := newHost(t, c.fake)
	h.stall = c.stall
	r := newRig(new(script).pause(time.Second+c.lead).sentences(1+c.more, c.words), h.as("primary"))
	r.block, r.Chunk, r.Primary.Target.Link, r.Primary.Options.EndpointSilence = c.block, c.chunk, c.link, c.silence
	r.Primary.PerUtterance, r.settings, r.streams = c.perUtterance, ledgertest.Settings(c.settings...), c.streams
	return r
}

func measure(t *testing.T, c conditions) (run *ledger.Run) {
	synctest.Test(t, func(t *testing.T) { run = c.rig(t).runWhole(t) })
	return run
}

// A known delay put into one place must show in that place alone.
func TestMeter(t *testing.T) {
	type parts = map[string]ledger.Millis
	// The first word ends at 1.2 s, in the chunk after the eleventh; the endpoint fires 500 ms after speech.
	base := parts{
		"first.capture": 20, "first.queue": 0, "first.send_to_first_resp": 0, "first.first_text": 230,
		"final.capture": 20, "final.queue": 0, "final.send_to_first_resp": 0, "final.silence_wait": 500, "final.converge": 30,
	}
	for _, test := range []struct {
		name   string
		inject func(*conditions)
		moves  parts
	}{
		{"nothing", func(*conditions) {}, nil},
		{"larger block", func(c *conditions) { c.block = 100 * ms }, parts{"first.capture": 80, "final.capture": 80}},
		{"larger chunk", func(c *conditions) { c.chunk = 100 * ms }, parts{"first.capture": 80, "final.capture": 80}},
		{"link delay", func(c *conditions) { c.link.Delay = 100 * ms }, parts{"first.send_to_first_resp": 100, "final.send_to_first_resp": 100}},
		// Each write takes 1 ms more than its audio, so chunk n waits n ms: the deciding ones are 60 and 96.
		{"stalled writer", func(c *conditions) { c.stall = 21 * ms }, parts{"first.queue": 60, "final.queue": 96}},
		{"slower decoding", func(c *conditions) { c.decode = 130 * ms }, parts{"first.first_text": 100, "final.converge": 100}},
		{"queue at the decoder", func(c *conditions) { c.queue = 100 * ms },
			parts{"first.first_text": 100, "final.converge": 100}},
		{"later passes", func(c *conditions) { c.late = 100 * ms }, parts{"first.first_text": 100}},
		{"wrong first pass", func(c *conditions) { c.doubt = 100 * ms }, nil},
		{"longer endpoint silence", func(c *conditions) { c.silence = 900 * ms }, parts{"final.silence_wait": 400}},
		{"longer sentence", func(c *conditions) { c.words = 20 }, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := baseline
			test.inject(&c)
			run := measure(t, c)
			for name, value := range base {
				if got, want := median(t, run, name), value+test.moves[name]; got != want {
					t.Errorf("%s = %v ms, want %v", name, got, want)
				}
			}
		})
	}
}

func TestViewersFiguresCountFromTheEdgeOfSpeech(t *testing.T) {
	c := baseline
	c.block = 100 * ms // speech ends 40 ms into a chunk
	u := measure(t, c).Utterances[0]
	if *u.SpeechToFirstText != 330 || *u.SpeechEndToFinal != 590 || *u.FirstToFinal != 700 || u.Final.Total != 630 {
		t.Errorf("first text %v, final %v, between them %v, total %v", *u.SpeechToFirstText, *u.SpeechEndToFinal, *u.FirstToFinal, u.Final.Total)
	}
}

// stopwatch times a run's two waits from outside: from the start of the chunk that holds an edge of the scripted speech
// until the text reaches the test. It uses none of the ledger's stamps.
func stopwatch(t *testing.T, c conditions) (u ledger.Utterance, first, final time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		r := c.rig(t)
		source := &timedSource{Source: capture.Paced(r.audio(), capture.Blocksize{Duration: c.block})}
		r.Source = source
		r.onEvent = func(e ledger.Event) {
			if e.Text != nil && first == 0 {
				first = time.Since(source.began)
			}
			if e.Type == ledger.TypeFinal {
				final = time.Since(source.began)
			}
		}
		u = r.runWhole(t).Utterances[0]
		chunk := cmp.Or(c.chunk, time.Duration(source.Info().Blocksize)*samplePeriod)
		firstSample := time.Second
		lastSample := firstSample + time.Duration(c.words)*(wordLength+wordGap) - wordGap - samplePeriod
		first -= firstSample.Truncate(chunk)
		final -= lastSample.Truncate(chunk)
	})
	return u, first, final
}

// A timedSource notes when its audio began to play.
type timedSource struct {
	capture.Source
	began time.Time
}

func (s *timedSource) Read(ctx context.Context) (capture.Block, error) {
	if s.began.IsZero() {
		s.began = time.Now()
	}
	return s.Source.Read(ctx)
}

func TestPartsAreNeverNegativeAndSumToTheTotal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for range 40 {
		c := conditions{
			block: 5*ms + upTo(200*ms), chunk: time.Duration(random.IntN(4)) * 70 * ms, stall: upTo(5 * ms),
			fake: fake{decode: upTo(200 * ms)}, silence: 100*ms + upTo(time.Second), words: 1 + random.IntN(5),
			link: transport.Link{Delay: upTo(300 * ms), Jitter: upTo(200 * ms), Rate: int64(random.IntN(2)) * 400_000, Seed: random.Uint64()},
		}
		u, firstWait, finalWait := stopwatch(t, c)
		if !u.Valid || u.First == nil || u.Final == nil {
			t.Fatalf("%+v: not timed: %+v", c, u)
		}
		first, final := u.First, u.Final
		for _, wait := range []struct {
			name  string
			want  time.Duration
			parts []ledger.Millis
		}{
			{"first wait", firstWait, []ledger.Millis{first.Capture, first.Queue, first.SendToFirstResp, first.FirstText}},
			{"first total", firstWait, []ledger.Millis{first.Total}},
			{"final wait", finalWait, []ledger.Millis{
				final.Capture, final.Queue, final.SendToFirstResp, *final.SilenceWait, final.Converge,
			}},
			{"final total", finalWait, []ledger.Millis{final.Total}},
			{"capture", final.Capture.Duration(), []ledger.Millis{final.DriverBlock, final.ResamplerDelay, final.ChunkFill}},
		} {
			var sum time.Duration
			for _, part := range wait.parts {
				sum += part.Duration()
			}
			// Stamps are whole microseconds.
			if slices.Min(wait.parts) < 0 || (sum-wait.want).Abs() > time.Microsecond {
				t.Errorf("%+v: the %s is %v, but its parts %v sum to %v", c, wait.name, wait.want, wait.parts, sum)
			}
		}
	}
}

func TestArchivedLedgerGivesTheSameFigures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(4, 3), newHost(t, fake{decode: 77 * ms}).as("primary"))
		r.Primary.Target.Link = transport.Link{Delay: 33 * ms, Jitter: 20 * ms}
		var file bytes.Buffer
		r.onEvent = func(e ledger.Event) {
			if err := ledger.Write(&file, e); err != nil {
				t.Error(err)
			}
		}
		live := r.runWhole(t)
		var again ledger.Analysis
		if err := ledger.Read(&file, func(e ledger.Event) bool { again.Add(e); return true }); err != nil {
			t.Fatal(err)
		}
		if archived := again.Finish(); !reflect.DeepEqual(archived.Summary, live.Summary) || !reflect.DeepEqual(archived.Utterances, live.Utterances) {
			t.Errorf("archived %+v\nlive %+v", archived, live)
		}
	})
}

func TestAddedRoundTripOverRealSockets(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in real time")
	}
	certificate, err := transport.NewThrowAway()
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []transport.Kind{transport.WebSocket, transport.HTTP} {
		for _, secure := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s tls=%v", kind, secure), func(t *testing.T) {
				t.Parallel()
				r := newRig(new(script).pause(500*ms), (&host{}).as("primary"))
				for word := range 5 {
					r.script.say(word + 1).pause(400 * ms)
				}
				r.Primary.Options.EndpointSilence = 200 * ms
				r.Primary.Target = serveOnLoopback(t, kind, secure, certificate)
				r.Primary.Target.Link.Delay = 100 * ms
				// A busy machine only ever adds time, so the least of ten waits is the link's own.
				least := math.Inf(1)
				for _, u := range r.runWhole(t).Utterances {
					least = min(least, float64(u.First.Queue+u.First.SendToFirstResp), float64(u.Final.Queue+u.Final.SendToFirstResp))
				}
				if least < 100 || least > 105 {
					t.Errorf("transport = %.1f ms, want 100 to 105", least)
				}
			})
		}
	}
}

func serveOnLoopback(t testing.TB, kind transport.Kind, secure bool, certificate transport.ThrowAway) transport.Target {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	target := transport.Target{Kind: kind, URL: &url.URL{Scheme: "ws", Host: listener.Addr().String()}}
	if secure {
		var config *tls.Config
		if config, target.TLS, err = certificate.Configs(); err != nil {
			t.Fatal(err)
		}
		listener, target.URL.Scheme = tls.NewListener(listener, config), "wss"
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- (&server.Server{Recognizer: fake{}}).Serve(ctx, listener) }()
	t.Cleanup(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return target
}

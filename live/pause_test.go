package live_test

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/capture"
	"captions/ledger"
	"captions/live"
	"captions/transport"
)

const ms = time.Millisecond

// wordPeriod is the time from one word of a sentence to the next.
const wordPeriod = asrtest.WordLength + asrtest.WordGap

// A steered is a run of sentences that begin at given times, with edits made at others.
type steered struct {
	live.Options
	server  *asrtest.Server
	audio   samples
	began   time.Time
	updates []live.Update
	script  []func()
}

func newSteered(t *testing.T, standIn asrtest.StandIn, length time.Duration) *steered {
	s := &steered{server: standIn.Start(t, asrtest.Options{}), audio: asrtest.Silence(capture.Rate, length)}
	own := standIn.Dialect
	own.Name = "own"
	own.Open = func(ctx context.Context, _ transport.Target, options asr.Options) (asr.Session, error) {
		target := s.server.Target()
		if own.Batch {
			target.Kind, target.URL.Scheme = transport.HTTP, "http"
		}
		return standIn.Dialect.Open(ctx, target, options)
	}
	s.Options = live.Options{
		Source: capture.Paced(&s.audio, capture.Blocksize{}), Dialects: []asr.Dialect{own}, Control: &live.Control{},
		Settings: map[string]string{"server": "ws://127.0.0.1:1", "dialect": "own", "archive": t.TempDir()},
		OnUpdate: func(u live.Update) {
			if s.updates = append(s.updates, u); u.Event.Type == ledger.TypeHeader {
				s.began = time.Now()
				go func() {
					for _, step := range s.script {
						step()
					}
				}()
			}
		},
	}
	return s
}

func (s *steered) say(at time.Duration, words ...int) {
	copy(s.audio[at*capture.Rate/time.Second:], asrtest.Speak(capture.Rate, words...))
}

func (s *steered) at(at time.Duration, do func()) {
	s.script = append(s.script, func() {
		time.Sleep(time.Until(s.began.Add(at)))
		do()
	})
}

func (s *steered) edit(t *testing.T, at time.Duration, edit ledger.Edit) {
	s.at(at, func() {
		if err := s.Control.Apply(edit); err != nil {
			t.Errorf("%+v: %v", edit, err)
		}
	})
}

func (s *steered) pause(t *testing.T, from, to time.Duration) {
	s.edit(t, from, ledger.Edit{Kind: ledger.EditPause})
	s.edit(t, to, ledger.Edit{Kind: ledger.EditResume})
}

// run returns the run as the archive has it.
func (s *steered) run(t *testing.T) *ledger.Run {
	t.Helper()
	run, err := live.Run(t.Context(), s.Options)
	if err == nil {
		run, err = ledger.Load(ledger.Archive{Dir: s.Settings["archive"]}.Path(run.Header.ID))
	}
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Minute) // for the stand-in's timers
	return run
}

func wantWords(t *testing.T, run *ledger.Run, want string) {
	t.Helper()
	if got := strings.ToLower(strings.Join(texts(run.Utterances), " ")); strings.ReplaceAll(got, ".", "") != want {
		t.Errorf("heard %q, want %q", got, want)
	}
}

func TestPauseWithEveryServer(t *testing.T) {
	for _, standIn := range asrtest.StandIns {
		for _, connection := range []string{"reuse", "per-utterance"} {
			if (connection != "reuse" || testing.Short()) && standIn.Name != "builtin" {
				continue
			}
			t.Run(standIn.Name+"/"+connection, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { testPause(t, standIn, connection) })
			})
		}
	}
}

func testPause(t *testing.T, standIn asrtest.StandIn, connection string) {
	const from, to = time.Second + 2*wordPeriod - 30*ms, 14 * time.Second
	s := newSteered(t, standIn, to+5*time.Second)
	s.Settings["connection"] = connection
	s.say(time.Second, 1, 2, 90, 91)
	s.say(to-2*wordPeriod+50*ms, 92, 93, 3, 4)
	s.pause(t, from, to)
	run := s.run(t)

	wantWords(t, run, "w1 w2 w3 w4")
	if len(run.Utterances) != 2 {
		t.Fatalf("got %d utterances, want one on either side", len(run.Utterances))
	}
	before, after := run.Utterances[0], run.Utterances[1]
	if wait := before.FinalAt.Duration() - from; wait > 1500*ms {
		t.Errorf("the last final came %v after the pause", wait)
	}
	if start := after.Speech[0].Start.Duration(); (start-to-50*ms).Abs() > 100*ms || !after.Valid {
		t.Errorf("the speech after the pause is at %v, and invalid for %q", start, after.Reason)
	}
	m := &run.Summary
	if m.Paused.Duration() != to-from || len(m.Outages)+len(m.Diagnoses)+len(m.Stalls)+len(m.Uncaptioned) > 0 ||
		m.Lost > 0 || m.Disconnects > 0 {
		t.Errorf("paused %v ms, lost %v ms; outages %v, diagnoses %v, stalls %v, uncaptioned %v",
			m.Paused, m.Lost, m.Outages, m.Diagnoses, m.Stalls, m.Uncaptioned)
	}
	for _, u := range s.updates {
		at := u.Event.T.Duration()
		if at != from && at != to && u.Paused != (at > from && at < to) || u.Lag != nil && *u.Lag > 1000 {
			t.Fatalf("at %v: paused %v, lag %v", at, u.Paused, u.Lag)
		}
		if stamps := u.Event.Stamps; stamps != nil && at < to &&
			(at > from+time.Second && len(stamps.Sends.Chunk) > 0 ||
				at > from+6*time.Second && len(stamps.Pings.Sent) > 0) {
			t.Fatalf("the server was still spoken to at %v", at)
		}
	}
}

func TestPausedAudioIsNotRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const from, to = 1210 * ms, 3130 * ms
		s := newSteered(t, asrtest.Builtin, 5*time.Second)
		s.Record, s.Settings["chunk"] = true, "500ms"
		for i := range s.audio {
			s.audio[i] = 0.01
		}
		s.pause(t, from, to)
		run := s.run(t)
		wav, err := os.ReadFile(ledger.Archive{Dir: s.Settings["archive"]}.Recording(run.Header.ID))
		if err != nil || len(wav) < 44+2*5*capture.Rate {
			t.Fatalf("%d bytes, %v", len(wav), err)
		}
		for i := range 5 * capture.Rate {
			at := time.Duration(i) * time.Second / capture.Rate
			if silent := wav[44+2*i] == 0 && wav[45+2*i] == 0; silent != (at >= from && at < to) {
				t.Fatalf("at %v the recording is silent: %v", at, silent)
			}
		}
	})
}

func TestALongBreakOutlastsTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSteered(t, asrtest.Builtin, 150*time.Second)
		s.say(time.Second, 1, 2)
		s.say(145*time.Second, 3)
		s.edit(t, 4*time.Second, ledger.Edit{Kind: ledger.EditPause})
		s.at(6*time.Second, s.server.Cut)
		s.edit(t, 144*time.Second, ledger.Edit{Kind: ledger.EditResume})
		run := s.run(t)
		wantWords(t, run, "w1 w2 w3")
		if m := run.Summary; len(m.Diagnoses) > 0 || m.Connections != 2 || m.Valid != 2 {
			t.Errorf("%d connections, %d valid, diagnoses %v", m.Connections, m.Valid, m.Diagnoses)
		}
	})
}

func TestARunEndsWhilePaused(t *testing.T) {
	for _, length := range []time.Duration{1800 * ms, 6 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newSteered(t, asrtest.Builtin, length)
			s.say(time.Second, 1, 2)
			s.edit(t, 1750*ms, ledger.Edit{Kind: ledger.EditPause})
			run := s.run(t)
			wantWords(t, run, "w1 w2")
			if m := run.Summary; (m.Paused.Duration()-length+1750*ms).Abs() > 100*ms || m.Lost > 0 {
				t.Errorf("paused %v ms of %v, and lost %v", m.Paused, length, m.Lost)
			}
		})
	}
}

// Pauses of any length and broken connections, in any order, leave exactly the words said outside the pauses.
func TestPausesAmongCuts(t *testing.T) {
	seeds := uint64(10)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := newSteered(t, asrtest.Builtin, 20*time.Second)
			var want []string
			paused := false
			for i := range 36 {
				at := time.Second + time.Duration(i)*wordPeriod
				if random.IntN(4) == 0 {
					paused = !paused
					kind := map[bool]ledger.EditKind{true: ledger.EditPause, false: ledger.EditResume}[paused]
					s.edit(t, at-50*ms, ledger.Edit{Kind: kind})
				}
				if random.IntN(7) == 0 {
					s.at(at-time.Duration(random.IntN(50))*ms, s.server.Cut)
				}
				if s.say(at, i+1); !paused {
					want = append(want, asrtest.Word{Number: i + 1}.String())
				}
			}
			run := s.run(t)
			got := strings.Fields(strings.Join(texts(run.Utterances), " "))
			if !slices.Equal(got, want) || run.Summary.Lost > 0 {
				t.Errorf("seed %d: lost %v ms, heard\n%v, want\n%v", seed, run.Summary.Lost, got, want)
			}
		})
	}
}

func TestAnOutageBeforeAPauseEndsInIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSteered(t, asrtest.Builtin, 20*time.Second)
		s.say(time.Second, 1, 2, 3)
		s.at(2*time.Second, s.server.Cut)
		s.edit(t, 2150*ms, ledger.Edit{Kind: ledger.EditPause})
		run := s.run(t)
		wantWords(t, run, "w1 w2 w3")
		if o := run.Summary.Outages; len(o) != 1 || o[0].CaughtUp == nil || *o[0].CaughtUp > 4000 {
			t.Errorf("outages: %+v", o)
		}
	})
}

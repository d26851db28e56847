package voice_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/fallback"
	"captions/internal/voice"
	"captions/internal/voice/turnlog"
	"captions/ledger"
	"captions/settings"
)

const (
	cascade  = ledger.PathCascade
	realtime = ledger.PathRealtime
)

var paths = []string{cascade, realtime}

func TestADelayShowsInItsStageAlone(t *testing.T) {
	const delay = 200 * ms
	for _, c := range []struct {
		name, path string
		inject     func(*rig)
		moves      string
	}{
		{"recognizer", cascade, func(r *rig) { r.recognize += delay }, "first_packet transcript text"},
		{"first token", cascade, func(r *rig) { r.firstToken += delay }, "first_packet chat_first_token text"},
		{"first sentence", cascade, func(r *rig) { r.sentence += delay }, "text_convergence text"},
		{"synthesis", cascade, func(r *rig) { r.synthesize += delay }, "synthesis_first_packet synthesis"},
		{"prebuffer", cascade, func(r *rig) { r.prebuffer += delay }, "buffering"},
		{"transcript", realtime, func(r *rig) { r.recognize += delay }, "first_packet transcript"},
		{"generation", realtime, func(r *rig) { r.generate += delay }, "first_packet"},
		{"prebuffer", realtime, func(r *rig) { r.prebuffer += delay }, "buffering"},
	} {
		t.Run(c.path+"/"+c.name, func(t *testing.T) {
			r := newRig(c.path)
			r.paced = true
			before := r.run(t, 1).Turns[0]
			c.inject(&r)
			after := r.run(t, 1).Turns[0]
			moves, sum := strings.Fields(c.moves+" first_audible total"), ledger.Millis(0)
			for _, metric := range ledger.TurnMetrics {
				was, is, want := before.Figure(metric.Name), after.Figure(metric.Name), 0.0
				if slices.Contains(moves, strings.TrimPrefix(metric.Name, "turn.")) {
					want = float64(delay / ms)
				} else if was == nil && is == nil {
					continue
				}
				if was == nil || is == nil {
					t.Fatalf("no %s in %+v", metric.Name, after)
				}
				if moved := float64(*is - *was); math.Abs(moved-want) > 5 {
					t.Errorf("%s moved by %v ms, want %v", metric.Name, moved, want)
				}
				if metric.Part {
					sum += *is
				}
			}
			if total := *after.Figure(ledger.TurnFirstAudible); math.Abs(float64(sum-total)) > 1e-6 {
				t.Errorf("the stages sum to %v of %v", sum, total)
			}
		})
	}
}

func TestStampsAreThoseOfTheScript(t *testing.T) {
	for _, path := range paths {
		r := newRig(path)
		r.pauses = []time.Duration{time.Second, 0}
		o := r.run(t, 2)
		// Two words end 1.2 s into the audio; the first reply is 500 ms of silence and its stages later.
		first, stages := o.Turns[0], map[string]ledger.Millis{cascade: 790, realtime: 750}[path]
		if end, wait := first.InputEnd.Millis(), *first.Figure(ledger.TurnFirstAudible); math.Abs(float64(end-1200)) > 10 || wait < stages-10 || wait > stages+30 {
			t.Errorf("%s: speech ended at %v, and was answered after %v", path, end, wait)
		}
		if second := o.Turns[1]; second.Heard != "w3 w4" || second.Invalid() != "" || second.Cold || !first.Cold {
			t.Errorf("%s: the second turn is %+v", path, second)
		}
		if captions := o.run.Summary.Valid; path == cascade && captions != 2 {
			t.Errorf("the ledger times %d of the recognizer's utterances", captions)
		}
	}
}

func TestSlackPredictsUnderruns(t *testing.T) {
	for _, path := range paths {
		for prebuffer, underruns := range map[time.Duration]int{200 * ms: 1, 800 * ms: 0} {
			r := newRig(path)
			r.paced, r.length, r.stall, r.prebuffer = true, 2*time.Second, 600*ms, prebuffer
			r.adjust = func(cfg *voice.Config, _ *asrtest.Server) { cfg.Cascade.Parallel = 2 }
			got := turnlog.Summarize(nil, &r.run(t, 1).Log).Paths[path].Playback
			// The worst wait is the stall and a packet.
			if slack := ledger.ToMicros(prebuffer - r.stall).Millis(); got.Underruns != underruns || *got.Slack != slack {
				t.Errorf("%s at %v: %d underruns and a slack of %v, want %d and %v", path, prebuffer, got.Underruns, *got.Slack, underruns, slack)
			}
		}
	}
}

func TestSentencesPlayInOrderHoweverTheyFinish(t *testing.T) {
	r := newRig(cascade)
	r.slow = map[string]time.Duration{"Soft": time.Second}
	r.adjust = func(cfg *voice.Config, _ *asrtest.Server) { cfg.Cascade.Parallel = 2 }
	o := r.run(t, 1)
	first, last := capture.Measure(o.played[:rate/2]).Peak, capture.Measure(o.played[len(o.played)-rate/2:]).Peak
	if !o.requests[0].Equal(o.requests[1]) || math.Abs(first-0.3) > 0.01 || math.Abs(last-0.5) > 0.01 {
		t.Errorf("asked at %v, and played the levels %v then %v", o.requests, first, last)
	}
}

func TestAFullBufferHoldsSynthesisBack(t *testing.T) {
	r := newRig(cascade)
	r.length = 4 * time.Second
	o := r.run(t, 1)
	if held := o.requests[1].Sub(o.requests[0]) - r.synthesize; (held - 2500*ms).Abs() > 20*ms {
		t.Errorf("the second sentence was asked for %v into the first, of 4s", held)
	}
}

func TestALostSentenceBecomesSilence(t *testing.T) {
	r := newRig(cascade)
	r.lost = "Soft"
	o := r.run(t, 1)
	if turn := o.Turns[0]; turn.Status != 503 || turn.Invalid() == "" || turn.Playback.Gaps != 1 || len(o.played) != rate {
		t.Errorf("played %d samples of %+v", len(o.played), turn)
	}
}

func TestRepeatedAudioPlaysOnce(t *testing.T) {
	r := newRig(realtime)
	r.repeat = true
	if o := r.run(t, 1); o.Turns[0].Playback.Repeats != 20 || len(o.played) != rate*8/10 {
		t.Errorf("played %d samples, with %+v", len(o.played), o.Turns[0].Playback.Faults)
	}
}

func TestSpeechStopsPlayback(t *testing.T) {
	for _, path := range paths {
		r := newRig(path)
		r.length, r.overlap, r.pauses = 4*time.Second, true, []time.Duration{1500 * ms, 0}
		o := r.run(t, 2)
		first := o.Turns[0]
		if first.Error != "interrupted" || first.PlayEnd != nil || first.Discarded.Duration() < 2*time.Second || o.Turns[1].Invalid() != "" {
			t.Errorf("%s: %+v", path, o.Turns)
		}
		r.adjust = func(cfg *voice.Config, _ *asrtest.Server) { cfg.Mute = true }
		if turn := r.run(t, 1).Turns[0]; turn.Invalid() != "" {
			t.Errorf("%s, muted: %+v", path, turn)
		}
	}
}

func TestSpeechBeforeTheReplyReopensTheTurn(t *testing.T) {
	for _, path := range paths {
		r := newRig(path)
		r.synthesize, r.generate, r.overlap, r.pauses = time.Second, time.Second, true, []time.Duration{700 * ms, 0}
		o := r.run(t, 1)
		turn := o.Turns[0]
		if turn.Reopened != 1 || turn.Heard != "w1 w2 w3 w4" || turn.Invalid() != "" || math.Abs(float64(turn.InputEnd.Millis()-2600)) > 10 {
			t.Errorf("%s: %+v", path, turn)
		}
		if path == realtime && (turn.Discarded.Duration() != r.length || len(o.played) != rate*8/10) {
			t.Errorf("discarded %v, and played %d samples", turn.Discarded.Duration(), len(o.played))
		}
		if path == cascade && !slices.Equal(o.asked, []string{"w1 w2", turn.Heard}) {
			t.Errorf("the chat was asked %q", o.asked)
		}
	}
}

func TestFallback(t *testing.T) {
	rule := func(metric string) func(*voice.Config, *asrtest.Server) {
		return func(cfg *voice.Config, _ *asrtest.Server) {
			cfg.Policy.Rules = []settings.Rule{{Name: metric, Metric: metric, Over: 600 * ms, Share: 1, Last: 2}}
		}
	}
	const failed = realtime + " (invalid)"
	for _, c := range []struct {
		overloaded int
		adjust     func(*voice.Config, *asrtest.Server)
		trigger    string
		want       []string
	}{
		{0, rule(ledger.TurnFirstPacket), ledger.TurnFirstPacket, []string{realtime, realtime, cascade, cascade}},
		{0, rule(ledger.TurnFirstAudible), ledger.TurnFirstAudible, []string{realtime, realtime, cascade, cascade}},
		{3, nil, fallback.TriggerErrors, []string{failed, failed, failed, cascade}},
		{2, nil, "", []string{failed, failed, realtime, realtime}},
		{0, func(_ *voice.Config, s *asrtest.Server) { s.Kill() }, fallback.TriggerErrors, []string{cascade, cascade, cascade, cascade}},
		{2, func(cfg *voice.Config, _ *asrtest.Server) {
			cfg.Policy = settings.Policy{Errors: 2, Cooldown: 2 * time.Second}
		}, fallback.TriggerErrors, []string{failed, failed, cascade, failed}},
	} {
		r := newRig(realtime)
		r.overloaded, r.adjust, r.pauses = c.overloaded, c.adjust, slices.Repeat([]time.Duration{time.Second}, 4)
		o := r.run(t, 4)
		if switches := append(o.Switches, ledger.Switch{}); !slices.Equal(o.paths(), c.want) || switches[0].Trigger != c.trigger {
			t.Errorf("took %q with the switches %v, want %q on %q", o.paths(), o.Switches, c.want, c.trigger)
		}
	}
}

func TestALostConnectionIsMadeAgain(t *testing.T) {
	r := newRig(realtime)
	r.pauses = []time.Duration{time.Second, 0}
	r.adjust = func(_ *voice.Config, s *asrtest.Server) { time.AfterFunc(1800*ms, s.Cut) }
	if got := r.run(t, 2).paths(); !slices.Equal(got, []string{realtime + " (invalid)", realtime}) {
		t.Errorf("took %q", got)
	}
}

func TestRefusals(t *testing.T) {
	for status, turns := range map[int]int{http.StatusTooManyRequests: 2, http.StatusUnauthorized: 1} {
		r := newRig(cascade)
		r.chatStatus, r.pauses = status, []time.Duration{time.Second, 0}
		o := r.try(t)
		if len(o.Turns) != turns || (o.err != nil) != (turns == 1) || o.Turns[0].Status != status || strings.Contains(o.Turns[0].Error, testKey) {
			t.Errorf("%d: got %v and %+v", status, o.err, o.Turns)
		}
	}
}

func TestAReplyAfterTheTimeOutIsNotTheNextTurns(t *testing.T) {
	for _, path := range paths {
		r := newRig(path)
		r.generate, r.firstToken, r.pauses = 14*time.Second, 14*time.Second, []time.Duration{time.Second, 0}
		for _, turn := range r.run(t, 2).Turns {
			if turn.Error != "no progress for 10s" {
				t.Errorf("%s: %+v", path, turn)
			}
		}
	}
}

func TestAFinalThatBeatsTheDetectorIsAnsweredAtOnce(t *testing.T) {
	r := newRig(cascade)
	r.recognize = 0
	r.adjust = func(cfg *voice.Config, _ *asrtest.Server) {
		cfg.Cascade.Captioning.Primary.Options.EndpointSilence = 180 * ms
	}
	turn := r.run(t, 1).Turns[0]
	if heard, wait := turn.Transcript.Millis()-turn.InputEnd.Millis(), *turn.Figure(ledger.TurnFirstAudible); heard > 200 || wait > 700 {
		t.Errorf("heard after %v ms, and answered after %v", heard, wait)
	}
}

package experiments

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/ledger"
)

// tune starts from slow settings, with runs that take as long as real ones.
func tune(t *testing.T, l *lab, budget time.Duration) (result *Result) {
	l.Record.Rounds, l.Record.LeadInSpan = 0, 250*time.Millisecond
	l.Record.Settings = []Assignment{{Name: "blocksize", Value: "250ms"}, {Name: "endpoint-silence", Value: "1.2s"}}
	if l.Record.Search == nil {
		l.Record.Search = &Search{}
	}
	l.Run = func(ctx context.Context, job Job) (string, error) {
		if slices.Contains(job.Changes, Assignment{Name: "model", Value: "missing"}) {
			return "", errors.New("no such model")
		}
		time.Sleep(map[bool]time.Duration{true: 4 * time.Second, false: 10500 * time.Millisecond}[job.WarmUp])
		return l.run(ctx, job)
	}
	tuner := &Tuner{
		Runner: l.Runner, Budget: budget, Condition: func([]Assignment) (Condition, error) { return Condition{}, nil },
		Knobs: []Knob{
			{"model", "final.converge", []string{"missing", "tiny"}},
			{"blocksize", "final.capture", []string{"20ms", "60ms"}},
			{"endpoint-silence", "final.silence_wait", []string{"200ms", "350ms", "500ms"}},
		},
	}
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if err := tuner.Tune(t.Context()); err != nil || time.Since(began) > budget {
			t.Fatalf("error %v after %v", err, time.Since(began))
		}
	})
	saved, err := l.Store.Load("test")
	if err != nil {
		t.Fatal(err)
	}
	return Analyse(l.Store.Archive, saved)
}

func outcomes(tuning *Tuning) string {
	var all []string
	for _, trial := range tuning.Trials[1:] {
		all = append(all, strings.TrimSpace(trial.Change.Value+" "+trial.Reason))
	}
	return strings.Join(all, "; ")
}

func TestTuneHalvesLatencyWithoutSplittingOrLosingWords(t *testing.T) {
	l := newLab(t, "")
	l.Record.Search = &Search{MaxErrorRate: new(0.5)}
	l.adjust = func(s *scene, given map[string]string, _ int) {
		if given["endpoint-silence"] == "200ms" {
			s.finals = []string{"the train", "was late open the window", said[2]}
		}
		if given["model"] == "tiny" {
			s.converge, s.finals = [3]ledger.Micros{}, []string{said[0], "open window", said[2]}
		}
	}
	result := tune(t, l, 4*time.Minute)
	const want = "200ms split sentences; 350ms; 20ms; missing failed: model=missing: no such model; tiny lost words"
	if got := strings.Replace(outcomes(result.Tuning), "endpoint-silence=350ms blocksize=20ms ", "", 1); got != want || !result.Tuning.Confirmed {
		t.Fatalf("got %q, want %q; %s", got, want, result.Tuning.Reason)
	}
	arms := result.Experiments[0].Arms
	if before, after := *arms[0].Metrics[FinalLatency].P50, *arms[1].Metrics[FinalLatency].P50; after > before/2 || len(result.Tuning.Winner) != 2 {
		t.Errorf("%v took latency from %v to %v", result.Tuning.Winner, before, after)
	}
	for _, trial := range result.Tuning.Trials {
		if slices.ContainsFunc(trial.Runs, func(id string) bool { return slices.Contains(slices.Concat(arms[0].Runs, arms[1].Runs), id) }) {
			t.Errorf("a run of trial %v also confirms the winner", trial.Change)
		}
	}
}

func TestTuneKeepsToItsErrorLimit(t *testing.T) {
	for limit, want := range map[float64]string{0.05: "200ms made 9.1% errors, over 5.0%; 350ms;", 0.1: "200ms; 20ms;"} {
		l := newLab(t, "")
		l.Record.Search, l.Record.Fixtures[0].Transcript = &Search{MaxErrorRate: &limit}, nil
		l.adjust = func(s *scene, given map[string]string, _ int) {
			if given["endpoint-silence"] == "200ms" {
				s.finals = []string{"the rain was late", said[1], said[2]}
			}
		}
		if tuning := tune(t, l, 4*time.Minute).Tuning; !strings.HasPrefix(outcomes(tuning), want) || !tuning.OwnReference || !tuning.Confirmed {
			t.Errorf("limit %v: got %q, %+v", limit, outcomes(tuning), tuning)
		}
	}
}

func TestTuneDoesNotRecommendWhatFreshRunsRefute(t *testing.T) {
	for want, spoil := range map[string]func(*scene){
		"not significantly faster": func(s *scene) { s.silence = 1200 * ms },
		"lost words":               func(s *scene) { s.finals = said[:2] },
	} {
		l := newLab(t, "")
		l.adjust = func(s *scene, given map[string]string, n int) {
			if given["endpoint-silence"] == "200ms" && n >= trialRuns {
				spoil(s)
			}
		}
		// There is time for one trial only.
		if tuning := tune(t, l, l.Record.TuneTime(1)).Tuning; tuning.Confirmed || !tuning.OutOfTime || !strings.Contains(tuning.Reason, want) {
			t.Errorf("got %+v, want %q", tuning, want)
		}
	}
}

func TestTuneShortensAWordsWait(t *testing.T) {
	l := newLab(t, "")
	l.Record.Search = &Search{Goal: ledger.WordToShown}
	l.Record.Fixtures[0].Words = []Word{{Start: 100 * time.Millisecond, End: 300 * time.Millisecond, Text: "the"}}
	l.adjust = func(s *scene, _ map[string]string, _ int) { s.finals = []string{"the"} }
	l.Record.Fixtures[0].Transcript = []string{"the"}
	// The silence shortens only the final, which is not the goal.
	tuning := tune(t, l, 4*time.Minute).Tuning
	if got := outcomes(tuning); !strings.HasPrefix(got, "200ms was not clearly faster; 20ms;") || !tuning.Confirmed ||
		tuning.Goal != ledger.WordToShown {
		t.Errorf("got %q, confirmed %v: %s", got, tuning.Confirmed, tuning.Reason)
	}
}

func TestTuneDoesNotBuySpeedWithWhatViewersFeel(t *testing.T) {
	arm := func(metric string, value ledger.Millis) *Arm {
		a := &Arm{Price: Price{ErrorRate: new(0.0), DeletionRate: new(0.0)}, Metrics: Figures{}}
		a.Metrics[FinalLatency] = Figure{Distribution: ledger.Distribute([]ledger.Millis{500})}
		a.Metrics[metric] = Figure{Distribution: ledger.Distribute([]ledger.Millis{value})}
		return a
	}
	for _, c := range []struct {
		metric             string
		was, passes, fails ledger.Millis
		want               string
	}{
		{ledger.UncaptionedSpeech, 0, 0, 1001, "left speech uncaptioned"},
		{ledger.LongestStall, 1500, 2400, 2600, "stalled for longer"},
		{ledger.Erasure, 0.4, 0.55, 0.7, "took back more words"},
		{ledger.WordToShown, 400, 470, 480, "showed words later"},
	} {
		fault := func(is ledger.Millis) string { return new(Search).fault(arm(c.metric, c.was), arm(c.metric, is)) }
		if fault(c.passes) != "" || fault(c.fails) != c.want {
			t.Errorf("%s: %q and %q", c.metric, fault(c.passes), fault(c.fails))
		}
	}
}

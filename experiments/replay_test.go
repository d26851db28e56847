package experiments

import (
	"context"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/experiments/stats"
	"captions/ledger"
)

func TestAKnownDelayMovesItsSegmentAlone(t *testing.T) {
	for _, c := range []struct {
		setting, from, to, part string
		shift                   float64
	}{
		{"net-delay", "0s", "100ms", "final.transport", 100},
		{"endpoint-silence", "500ms", "1s", "final.silence_wait", 500},
	} {
		l := newLab(t, c.setting, c.from, c.to)
		// A sure change that is too small to matter.
		l.adjust = func(s *scene, given map[string]string, _ int) {
			if given[c.setting] == c.to {
				s.converge[1], s.converge[2] = s.converge[1]+400, s.converge[2]+400
			}
		}
		e := l.replay(t)
		if e.Arms[0].Significant || !e.Arms[1].Significant || len(e.Notes) > 0 {
			t.Errorf("%s: significant %v and %v, notes %v", c.setting, e.Arms[0].Significant, e.Arms[1].Significant, e.Notes)
		}
		for _, part := range Parts {
			change := e.Arms[1].Metrics[part].Change
			if part == c.part && (change.Verdict != stats.Higher || math.Abs(change.Shift-c.shift) > 0.01) || part != c.part && change.Verdict != stats.Noise {
				t.Errorf("%s: %s changed by %+v", c.setting, part, change)
			}
		}
	}
}

func TestARoundSharesItsLeadInAndEachServerIsWarmedOnce(t *testing.T) {
	l := newLab(t, "model", "base", "tiny", "small")
	l.Record.Conditions[2].Server = "other"
	provisional := 0
	l.OnRound = func() { provisional++ }
	l.replay(t)
	if len(l.jobs) != 2+18 || !l.jobs[1].WarmUp || l.jobs[2].WarmUp || provisional != 5 {
		t.Fatalf("%d provisional tables, and jobs %+v", provisional, l.jobs)
	}
	leadIns := map[time.Duration]bool{}
	for round := range slices.Chunk(l.jobs[2:], 3) {
		values := map[string]bool{}
		for _, job := range round {
			values[job.Changes[0].Value], leadIns[job.LeadIn] = true, true
		}
		if len(values) != 3 {
			t.Errorf("a round ran %v", values)
		}
	}
	if len(leadIns) != 6 {
		t.Errorf("six rounds had the lead-ins %v", leadIns)
	}
}

func TestInterruptKeepsWhatIsFinishedAndResumeDoesTheRest(t *testing.T) {
	twoFixtures := func() *lab {
		l := newLab(t, "net-delay", "0s", "100ms")
		l.Record.Rounds, l.Record.Fixtures = 2, append(l.Record.Fixtures, Fixture{Path: "b.wav", Length: time.Second})
		return l
	}
	whole, l := twoFixtures(), twoFixtures()
	whole.replay(t)

	ctx, interrupt := context.WithCancel(t.Context())
	l.Run = func(ctx context.Context, job Job) (string, error) {
		if len(l.jobs) == 6 {
			interrupt()
		}
		return l.run(ctx, job)
	}
	if err := l.Replay(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	saved, err := l.Store.Find("last")
	if err != nil {
		t.Fatal(err)
	}
	// The fifth take is half a sample, and the sixth was interrupted.
	result := Analyse(l.Store.Archive, saved)
	if arms := result.Experiments[0].Arms; result.Done != 5 || result.Planned != 8 || len(saved.Abandoned) != 1 || len(arms[0].Runs) != 2 || len(arms[1].Runs) != 2 {
		t.Fatalf("after the interrupt: %+v", saved)
	}

	finished := slices.Clone(l.jobs[:6])
	l.jobs, l.Runner = nil, &Runner{Store: l.Store, Record: saved, Run: l.run}
	e := l.replay(t)
	if !l.jobs[0].WarmUp || !reflect.DeepEqual(append(finished, l.jobs[1:]...), whole.jobs) || len(e.Arms[1].Samples) != 2 {
		t.Errorf("resumed with %+v, want the end of %+v", l.jobs, whole.jobs)
	}
}

func TestStreamsRunAtOnceAndAreOneSample(t *testing.T) {
	l := newLab(t, "streams", "3")
	l.Record.Rounds, l.Record.Conditions[0].Streams = 1, 3
	var all sync.WaitGroup
	all.Add(3)
	l.Run = func(ctx context.Context, job Job) (string, error) {
		if !job.WarmUp {
			all.Done()
			all.Wait()
		}
		return l.run(ctx, job)
	}
	arm := l.replay(t).Arms[0]
	if final := arm.Metrics[FinalLatency]; len(arm.Runs) != 3 || final.Samples != 1 || final.N != 9 || l.jobs[1].Seed == l.jobs[2].Seed {
		t.Errorf("runs %v gave %+v", arm.Runs, final)
	}
}

func TestAFailedRunStopsTheReplayAndDoesNotCount(t *testing.T) {
	l, broken := newLab(t, "net-delay", "0s"), errors.New("refused")
	l.Run = func(ctx context.Context, job Job) (string, error) {
		if id, err := l.run(ctx, job); len(l.jobs) < 3 {
			return id, err
		}
		return "failed", broken
	}
	if err := l.Replay(t.Context()); !errors.Is(err, broken) || len(l.Record.Takes) != 1 || !slices.Equal(l.Record.Abandoned, []string{"failed"}) {
		t.Errorf("got %v with %+v", err, l.Record)
	}
}

func TestPriceIsOfWhatWasShown(t *testing.T) {
	l := newLab(t, "stability", "0", "1")
	l.Record.Rounds, l.Record.LeadInSpan = 1, time.Second
	l.Record.Fixtures[0].Words = []Word{{Start: 100 * time.Millisecond, End: 300 * time.Millisecond, Text: "the"}}
	l.adjust = func(s *scene, _ map[string]string, _ int) {
		s.block, s.guess, s.finals = ms, "um", []string{"the train was late", "open the", "window we meet after"}
	}
	arms := l.replay(t).Arms
	p := arms[0].Price
	if *p.ErrorRate != 1.0/11 || *p.DeletionRate != 1.0/11 || *p.Split != 1 || *p.Joined != 1 || *p.CPU != 0.2 {
		t.Errorf("errors %v, deletions %v, split %v, joined %v, CPU %v", *p.ErrorRate, *p.DeletionRate, *p.Split, *p.Joined, *p.CPU)
	}
	// "the" ends at 300 ms; its partial comes at 431 ms, and its final at 1651 ms.
	for i, want := range [][2]float64{{3.0 / 13, 131}, {0, 1351}} {
		if p := arms[i].Price; *p.Flicker != want[0] || float64(*p.Emission.P50) != want[1] {
			t.Errorf("stability %d: flicker %v and emission %v, want %v", i, *p.Flicker, *p.Emission.P50, want)
		}
	}

	l.Record.Fixtures[0].Transcript, l.Record.Playback.ViaDevice = nil, new("")
	if p := l.analyse().Experiments[0].Arms[0].Price; p.ErrorRate != nil || p.Split != nil || p.Emission.N != 0 {
		t.Errorf("figures without a reference: %+v", p)
	}
}

func TestBudgets(t *testing.T) {
	l := newLab(t, "net-delay", "0s", "100ms")
	l.Record.Rounds = 1
	run := l.replay(t).Arms[0].Loaded[0]
	for text, want := range map[string]string{
		"final.transport.p50<102ms":       "",
		" Final.Transport.MAX <= 101 ms ": "",
		"final.transport.p50<101ms":       "budget final.transport.p50<101ms is broken at net-delay=100ms: it is 101.0ms (n=3)",
		"final.hidden_decode.p50<1h":      "not observed",
		"speech_end_to_finl.p95<1s":       "speech_end_to_final",
		"speech_end_to_final.p42<1s":      "p50, p90",
		"speech_end_to_final.p95<600":     "unit",
		"speech_end_to_final.p95":         "with the quotes",
	} {
		budgets, err := ParseBudgets([]string{text})
		if err == nil {
			err = CheckResult(budgets, l.analyse())
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	budgets, _ := ParseBudgets([]string{"final.converge.p50<50ms", "final.converge.p50<51ms"})
	if CheckRun(budgets, run) == nil || CheckRun(budgets[1:], run) != nil {
		t.Errorf("50 ms against %v: %v", budgets, CheckRun(budgets, run))
	}
}

func TestStoreNamesDamageAndRemovesRuns(t *testing.T) {
	l := newLab(t, "net-delay", "0s")
	l.Record.Rounds = 1
	l.replay(t)
	good, err := os.ReadFile(l.Store.Path("test"))
	if err != nil {
		t.Fatal(err)
	}
	for id, text := range map[string]string{
		"cut": string(good[:40]), "newer": `{"version":99}`, "empty": "{}",
		"index":  strings.Replace(string(good), `"condition":0`, `"condition":5`, 1),
		"escape": strings.Replace(string(good), `"runs":["`, `"runs":["../`, 1),
	} {
		if err := os.WriteFile(l.Store.Path(id), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	records, damaged, err := l.Store.List()
	if err != nil || len(damaged) != 5 || len(records) != 1 || !reflect.DeepEqual(records[0], l.Record) {
		t.Fatalf("listed %v, damaged %v, error %v", records, damaged, err)
	}
	if err := l.Store.Remove(records[0]); err != nil {
		t.Fatal(err)
	}
	_, err = l.Store.Find("test")
	if runs, _, _ := l.Store.Archive.List(); len(runs) > 0 || !errors.Is(err, ErrNotFound) {
		t.Errorf("after Remove: runs %v, and Find gives %v", runs, err)
	}
}

func TestCompareTwoRunsByUtterance(t *testing.T) {
	run := func(latency ledger.Millis) []Sample {
		return UtteranceSamples(&ledger.Run{Utterances: slices.Repeat([]ledger.Utterance{{Valid: true, SpeechEndToFinal: &latency}}, 5)})
	}
	_, after := Compare(run(700), run(600))
	if c := after[FinalLatency].Change; c.Verdict != stats.Lower || c.Shift != -100 || after["final.capture"].Change != nil {
		t.Errorf("got %+v", after)
	}
}

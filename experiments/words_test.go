package experiments_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/ledgertest"
	"captions/ledger"
)

const millisecond = time.Millisecond

func verdict(t *testing.T, text string, check func([]experiments.Budget) error) string {
	t.Helper()
	budgets, err := experiments.ParseBudgets([]string{text})
	if err == nil {
		err = check(budgets)
	}
	if err == nil {
		return "kept"
	}
	return err.Error()
}

func TestAPercentileNeedsEnoughSamples(t *testing.T) {
	for statistic, needs := range map[string]int{"p50": 2, "p90": 10, "p95": 20, "p99": 100} {
		for n, want := range map[int]string{
			needs: "kept", needs - 1: fmt.Sprintf("a %s needs at least %d samples, and has %d", statistic, needs, needs-1),
		} {
			run := ledgertest.Run{Texts: slices.Repeat([]string{"word"}, n)}.Analysed()
			check := func(b []experiments.Budget) error { return experiments.CheckRun(b, run) }
			if got := verdict(t, "speech_end_to_final."+statistic+"<1s", check); !strings.Contains(got, want) {
				t.Errorf("%s of %d: got %q, want %q", statistic, n, got, want)
			}
		}
	}
}

func TestABudgetFailsOnWhatItsFigureLeavesOut(t *testing.T) {
	for want, spoil := range map[string]func(*ledger.Run){
		"kept": func(*ledger.Run) {},
		"2 of 3 utterances left out (timed out)": func(run *ledger.Run) {
			for i := range 2 {
				run.Utterances[i].Valid, run.Utterances[i].Reason = false, "timed out"
			}
		},
		"2s of audio was lost":             func(run *ledger.Run) { run.Summary.Lost = 2000 },
		"only 3 of 7 words could be timed": func(run *ledger.Run) { run.Summary.Words = 7 },
	} {
		run := ledgertest.Run{Texts: []string{"one", "two", "three"}, WordTimes: true}.Analysed()
		spoil(run)
		check := func(b []experiments.Budget) error { return experiments.CheckRun(b, run) }
		if got := verdict(t, "word_to_final.max<1h", check); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// troubled has two sentences of three, and takes a wrong guess back.
func troubled(id string) ledgertest.Run {
	guess := &ledger.Text{Utterance: 0, Text: "not this"}
	at := func(seconds float64) *ledger.Micros { return new(ledger.Micros(seconds * 1e6)) }
	return ledgertest.Run{
		Header: ledger.Header{ID: id}, Texts: []string{"good morning", "sit down"}, WordTimes: true,
		Extra: []ledger.Event{
			{Type: ledger.TypePartial, T: *at(0.3), Text: guess},
			{Type: ledger.TypeSpeechStart, T: *at(1.85), Pos: at(1.85)},
			{Type: ledger.TypeSpeechEnd, T: *at(3.05), Pos: at(3.05)},
		},
	}
}

func TestBudgetsOnWholeRuns(t *testing.T) {
	archive := ledger.Archive{Dir: t.TempDir()}
	record := ledgertest.Experiment(t, archive, troubled("talk"), 0)
	record.Fixtures[0].Transcript = []string{"good morning", "please", "sit down"}
	check := func(b []experiments.Budget) error {
		return experiments.CheckResult(b, experiments.Analyse(archive, record))
	}
	for text, want := range map[string]string{
		"wer<=20%":                 "kept",
		"CER < 0.2":                "budget wer<20% is broken at net-delay=0s: it is 20.0%",
		"wer<10":                   "write it like 5% or 0.05",
		"wer.p95<10%":              "has no p95",
		"erasure<=0.5":             "kept",
		"erasure<0.5":              "it is 0.5 in the worst run",
		"erasure<1s":               "like 0.5",
		"longest_stall<3s":         "kept",
		"stall<2s":                 "in the worst run",
		"uncaptioned_speech<2s":    "kept",
		"uncaptioned<=0":           "budget uncaptioned_speech<=0s is broken at net-delay=0s: it is 1.2s in the worst run",
		"word_to_final.p95<1200ms": "kept",
		"word_to_final.max<1s":     "it is 1105.0ms (n=24)",
		"word_to_shown<1s":         "needs a statistic",
	} {
		if got := verdict(t, text, check); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	notes := fmt.Sprint(experiments.Analyse(archive, record).Experiments[0].Notes)
	if !strings.Contains(notes, "6 of 6 runs at 0s left speech uncaptioned, up to 1.2 s") {
		t.Errorf("notes: %s", notes)
	}
	record = record.Only("talk-0s-3")
	if got := verdict(t, "wer<10%", check); got != "budget wer<10% is broken: it is 20.0%" {
		t.Errorf("one run: %s", got)
	}
	record.Fixtures[0].Transcript = nil
	if got := verdict(t, "wer<10%", check); !strings.Contains(got, "needs a replay with a transcript") {
		t.Errorf("without a transcript: %s", got)
	}
}

func TestALinkDelayMovesTheWordsTransportAlone(t *testing.T) {
	archive := ledger.Archive{Dir: t.TempDir()}
	like := ledgertest.Run{Header: ledger.Header{ID: "talk"}, Texts: []string{"good morning"}, WordTimes: true}
	record := ledgertest.Experiment(t, archive, like, 0, 100*millisecond)
	far := experiments.Analyse(archive, record).Experiments[0].Arms[1].Metrics
	for _, wait := range experiments.WordWaits {
		for part, shift := range map[string]float64{"": 100, ".transport": 100, ".capture": 0, ".recognition": 0, ".decoding": 0} {
			if c := far[wait+part].Change; c == nil || c.Shift != shift || (c.Verdict == stats.Higher) != (shift > 0) {
				t.Errorf("%s changed by %+v", wait+part, c)
			}
		}
	}
}

func TestAWordTableTimesAServerThatGivesNoTimes(t *testing.T) {
	archive := ledger.Archive{Dir: t.TempDir()}
	like := ledgertest.Run{Header: ledger.Header{ID: "talk"}, Texts: []string{"morning", "morning"}}
	record := ledgertest.Experiment(t, archive, like, 0)
	record.Playback.Loop, record.Fixtures[0].Length = 6*time.Second, 3*time.Second
	record.Fixtures[0].Words = []experiments.Word{{Start: 200 * millisecond, End: time.Second, Text: "morning"}}
	// The finals come 1.8 s into each copy, and a millisecond later in each round.
	final := experiments.Analyse(archive, record).Experiments[0].Arms[0].Metrics[ledger.WordToFinal]
	if final.N != 12 || *final.P50 != 802.5 {
		t.Errorf("%d words waited %v ms", final.N, final.P50)
	}

	var job experiments.Job
	record.Rounds, record.LeadInSpan = 7, time.Second
	runner := experiments.Runner{Store: experiments.Store{Archive: archive}, Record: record}
	runner.Run = func(_ context.Context, j experiments.Job) (string, error) {
		job = j
		return "more", nil
	}
	if err := runner.Replay(t.Context()); err != nil || job.LeadIn == 0 || len(job.Reference) != 2 ||
		job.Reference[1].End.Duration() != job.LeadIn+4*time.Second {
		t.Errorf("error %v, job %+v", err, job)
	}
}

package fallback_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"captions/internal/fallback"
	"captions/internal/ledgertest"
	"captions/ledger"
	"captions/settings"
)

func historyOf(t *testing.T, run ledgertest.Run) []fallback.History {
	t.Helper()
	run.Header.ID = "run"
	history, err := fallback.ReadHistory(run.Save(t, ledger.Archive{Dir: t.TempDir()}))
	if err != nil {
		t.Fatal(err)
	}
	return []fallback.History{history}
}

func disconnectAt(second float64, kind string) ledger.Event {
	return ledger.Event{Type: ledger.TypeDisconnect, T: ledger.Micros(second * 1e6), Note: &ledger.Note{Kind: kind}}
}

func TestReplayCountsEachTrigger(t *testing.T) {
	const fast, slow = 100 * time.Millisecond, 900 * time.Millisecond
	histories := historyOf(t, ledgertest.Run{
		Texts:  slices.Repeat([]string{"word"}, 8),
		Decode: []time.Duration{fast, fast, fast, slow, slow, slow, slow, slow},
		Extra: []ledger.Event{
			disconnectAt(0.1, ledger.NoteRetryable), // the final at 1.8 s ends this row
			disconnectAt(2.1, ledger.NoteRetryable), disconnectAt(2.2, ledger.NoteFatal),
			disconnectAt(5.1, ledger.NoteRetryable), disconnectAt(5.2, ledger.NoteRetryable),
		},
	})
	policy := settings.Policy{Errors: 2, Rules: []settings.Rule{{Name: "slow", Metric: "final.converge", Over: 500 * time.Millisecond, Share: 1, Last: 2}}}
	// Twice over, to show that the slow utterance left at the end does not carry into the next run.
	got := fallback.Replay(policy, append(histories, histories...))
	if want := map[string]int{"slow": 4, fallback.TriggerErrors: 2}; !maps.Equal(got, want) {
		t.Errorf("firings = %v, want %v", got, want)
	}
	if total, row := fallback.Errors(histories); total != 4 || row != 2 {
		t.Errorf("Errors() = %d, %d; want 4, 2", total, row)
	}
}

func TestHistoryLeavesOutTheFallback(t *testing.T) {
	histories := historyOf(t, ledgertest.Run{Texts: []string{"primary", "fallback"}, Extra: []ledger.Event{
		{Type: ledger.TypeSwitch, T: 2_900_000, Switch: &ledger.Switch{From: "builtin", To: "spare"}},
		{Type: ledger.TypeConnect, T: 2_900_000, Connection: &ledger.Connection{Server: "spare", Basis: ledger.BasisAck}},
		disconnectAt(5.5, ledger.NoteRetryable),
	}})
	total, _ := fallback.Errors(histories)
	if n := fallback.Distribute("speech_end_to_final", histories).N; n != 1 || total != 0 {
		t.Errorf("the primary has %d utterances and %d errors, want 1 and 0", n, total)
	}
}

func TestSuggestedRuleLoadsFromAConfigFile(t *testing.T) {
	rule := fallback.Suggest("speech_end_to_final", 1203.4)
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(rule.TOML()), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := settings.Load(path)
	if err != nil || !slices.Equal(set.Rules, []settings.Rule{rule}) || rule.Over != 1210*time.Millisecond {
		t.Errorf("loaded %+v, %v; suggested %+v", set.Rules, err, rule)
	}
}

func TestRulesWatchWhatAViewerMeets(t *testing.T) {
	at := func(second float64) *ledger.Micros { return new(ledger.Micros(second * 1e6)) }
	histories := historyOf(t, ledgertest.Run{Texts: []string{"good morning", "sit down", "thank you"}, WordTimes: true, Extra: []ledger.Event{
		{Type: ledger.TypePartial, T: *at(0.3), Text: &ledger.Text{Text: "not this"}},
		{Type: ledger.TypeSpeechStart, T: *at(1.85), Pos: at(1.85)}, {Type: ledger.TypeSpeechEnd, T: *at(3.05), Pos: at(3.05)},
	}})
	// Each trouble comes once, and must not be counted again at later finals.
	for _, rule := range []settings.Rule{
		{Metric: ledger.Erasure, OverRatio: 0.5, Last: 1},
		{Metric: ledger.UncaptionedSpeech, Over: time.Second, Last: 1},
		{Metric: ledger.LongestStall, Over: 2 * time.Second, Last: 1},
		{Metric: ledger.WordToFinal, Over: 800 * time.Millisecond, Last: 3},
	} {
		err := rule.Check()
		got := fallback.Replay(settings.Policy{Errors: 1, Rules: []settings.Rule{rule}}, histories)
		if err != nil || got[rule.Metric] != 1 {
			t.Errorf("%s: error %v, firings %v", rule.Metric, err, got)
		}
	}
	if err := (&settings.Rule{Metric: ledger.Erasure, Over: time.Second, Last: 1}).Check(); err == nil {
		t.Error("erasure took a duration")
	}
}

func TestAStallIsObservedWithoutAFinal(t *testing.T) {
	var observer fallback.Observer
	var seen []ledger.Millis
	for _, stall := range []ledger.Millis{4500, 5000, 5500, 10_000, 200, 5100} {
		for _, step := range observer.Steps(ledger.Update{Stall: stall}) {
			seen = append(seen, *step.Figure(ledger.LongestStall))
		}
	}
	if !slices.Equal(seen, []ledger.Millis{5000, 10_000, 5100}) {
		t.Errorf("observed %v", seen)
	}
}

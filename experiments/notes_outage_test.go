package experiments

import (
	"fmt"
	"strings"
	"testing"

	"captions/ledger"
)

func TestAnOutageInOneRunIsToldAndNotBlamedOnTheLink(t *testing.T) {
	l := newLab(t, "model", "base", "tiny")
	l.adjust = func(s *scene, given map[string]string, n int) {
		if given["model"] == "tiny" && n == 2 {
			s.outage = 400 * ms
		}
	}
	e := l.replay(t)
	if !strings.Contains(e.Notes[0].Text, "1 of 6 runs at tiny had an outage") || kinds(e) != "outage left_out" {
		t.Errorf("notes %v", e.Notes)
	}
	if worst := *e.Arms[1].Metrics["final.transport"].Max; worst != 1 {
		t.Errorf("transport took up to %v ms", worst)
	}
}

func TestAValueThatHeardNothingIsNotToldToTakeMoreRuns(t *testing.T) {
	for heard, want := range map[int]string{0: "No speech was recognized at tiny", 1: "in 5 of 6 runs at tiny"} {
		l := newLab(t, "model", "base", "tiny")
		l.adjust = func(s *scene, given map[string]string, n int) {
			if given["model"] == "tiny" && n >= heard {
				s.finals = nil
			}
		}
		if notes := fmt.Sprint(l.replay(t).Notes); !strings.Contains(notes, want) || strings.Contains(notes, "--runs") {
			t.Errorf("notes %s", notes)
		}
	}
}

func TestAFailedExperimentSaysWhyUntilItIsFinished(t *testing.T) {
	l := newLab(t, "model", "base", "tiny")
	l.adjust = func(s *scene, _ map[string]string, n int) {
		if n == 1 {
			s.failure = "the server is gone"
		}
	}
	err := l.Replay(t.Context())
	if notes := fmt.Sprint(l.analyse().Experiments[0].Notes); err == nil || !strings.Contains(notes, "failed after 10s: the server is gone") {
		t.Errorf("error %v, notes %s", err, notes)
	}
	l.adjust = func(*scene, map[string]string, int) {}
	if e := l.replay(t); len(e.Notes) > 0 {
		t.Errorf("once resumed: %v", e.Notes)
	}
}

func TestServersThatDifferInAHiddenValueAreNotOneExperiment(t *testing.T) {
	const shown = "ws://localhost/?room=REDACTED"
	l := newLab(t, "server", shown, shown+" (2)")
	l.adjust = func(s *scene, _ map[string]string, _ int) {
		s.settings["server"] = ledger.Setting{Requested: shown, Effective: new(shown)}
	}
	if e := l.replay(t); len(e.Notes) > 0 {
		t.Errorf("notes %v", e.Notes)
	}
}

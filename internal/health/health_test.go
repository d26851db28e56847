package health_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/health"
	"captions/internal/ledgertest"
	"captions/ledger"
)

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		end    *ledger.End
		status health.Status
		says   string
	}{
		{&ledger.End{}, health.Finished, ""},
		{nil, health.CutShort, "killed"},
		{&ledger.End{Interrupted: true}, health.Interrupted, "interrupted after 1.5s"},
		{&ledger.End{Error: "context canceled"}, health.Interrupted, "interrupted"},
		{&ledger.End{Interrupted: true, Error: "no server."}, health.Failed, "failed after 1.5s: no server. It had been told to stop"},
	} {
		got := health.EndingAt(1500*time.Millisecond, c.end)
		if got.Status != c.status || !strings.Contains(got.Sentence, c.says) || (got.Sentence == "") != (c.says == "") {
			t.Errorf("%+v gives %+v", c.end, got)
		}
	}
}

func TestAnOutageIsToldAtItsStartAtItsEndAndOnceCaughtUp(t *testing.T) {
	absence := func(at ledger.Micros, a ledger.Absence) ledger.Event {
		return ledger.Event{Type: ledger.TypeAbsence, T: at, Absence: &a}
	}
	for name, c := range map[string]struct {
		events []ledger.Event
		want   []string
	}{
		"healthy": {},
		"server": {ledgertest.ServerAway(2*time.Second, 5500*time.Millisecond), []string{
			"no connection: connection refused", "connected to builtin after 3.5 s", "caught up. The server was away for 3.5 s",
		}},
		"flapping": {slices.Concat(
			ledgertest.ServerAway(2*time.Second, 3*time.Second), ledgertest.ServerAway(3100*time.Millisecond, 4200*time.Millisecond),
			ledgertest.ServerAway(4300*time.Millisecond, 5500*time.Millisecond),
		), []string{"no connection: ", "connected to", "no connection again", "caught up. The server was away for 3.5 s"}},
		"input": {[]ledger.Event{
			absence(3e6, ledger.Absence{Part: ledger.PartInput, Since: 2e6, Cause: "unplugged"}),
			absence(5e6, ledger.Absence{Part: ledger.PartInput, Over: true}),
		}, []string{"no audio: unplugged", "the input is back after 3.0 s", "caught up. The input was away for 3.0 s"}},
		"process": {
			[]ledger.Event{absence(5e6, ledger.Absence{Part: ledger.PartProcess, Since: 2e6, Cause: "stopped", Over: true})},
			[]string{"this program was paused for 3.0 s", "caught up. This program was paused for 3.0 s"},
		},
	} {
		var (
			analysis ledger.Analysis
			notices  health.Notices
			got      []health.Notice
		)
		for _, e := range (ledgertest.Run{Texts: strings.Fields("a b c d e f g h"), Extra: c.events}).Events() {
			got = append(got, notices.Add(new(analysis.Update(e)))...)
		}
		if !slices.EqualFunc(got, c.want, func(n health.Notice, want string) bool { return strings.HasPrefix(n.Text, want) }) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

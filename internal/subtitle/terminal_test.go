package subtitle

import (
	"strings"
	"testing"

	"captions/ledger"
)

func TestAnOutageTakesOverTheStatusLineUntilItEnds(t *testing.T) {
	var out strings.Builder
	width := func() int { return 60 }
	for _, view := range []Output{NewTerminal(&out, width, Both), NewProgress(&out, width, 0)} {
		away := ledger.Outage{Part: ledger.PartServer, Cause: "refused\x1b[2J", Length: 3400}
		must(t, view.Show(&Update{Update: ledger.Update{Outages: []ledger.Outage{away}}}))
		if got := out.String(); !strings.Contains(got, loud+"NO CONNECTION for 3 s: refused") || strings.Contains(got, "\x1b[2J") {
			t.Errorf("in the outage: %q", got)
		}
		out.Reset()
		away.End = new(ledger.Millis(4000))
		must(t, view.Show(&Update{Update: ledger.Update{Outages: []ledger.Outage{away}}}))
		if got := out.String(); got == "" || strings.Contains(got, loud) {
			t.Errorf("after it: %q", got)
		}
	}
}

package page_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/report"
	"captions/internal/testbrowser"
)

var eight = strings.Fields("a b c d e f g h")

// faulty has a run for each sentence that must lead its summary and its page.
var faulty = map[string]ledgertest.Run{
	"The run failed after 24s: it broke.": {Texts: eight, Error: "it broke"},
	"The run was interrupted after 24s":   {Texts: eight, Interrupted: true},
	"This ledger was cut short":           {Texts: eight, CutShort: true},
	"The server was away for 9.0 s, from 0:02.0 to 0:11.0 (connection refused)": {
		Texts: eight, Extra: ledgertest.ServerAway(2*time.Second, 11*time.Second),
	},
}

func TestSummaryAndPageTellTheSameFault(t *testing.T) {
	if (ledgertest.Run{Texts: eight}).Analysed().Summary.Verdict == nil {
		t.Fatal("the run is too short for a verdict")
	}
	for want, run := range faulty {
		var out strings.Builder
		if err := report.Summary(&out, run.Analysed()); err != nil {
			t.Fatal(err)
		}
		summary, html := strings.Join(strings.Fields(out.String()), " "), runPage(t, run)
		if !strings.Contains(summary, "! "+want) || !strings.Contains(html, `faults"><p>`+want) {
			t.Errorf("%q is not in both the page and\n%s", want, &out)
		}
		if !run.Interrupted && strings.Contains(html, "No check found a fault") {
			t.Errorf("%q, and yet no fault", want)
		}
		if (run.Error != "" || run.Extra != nil) && strings.Contains(summary+html, "wait longest") {
			t.Errorf("%q, and yet a verdict", want)
		}
	}
	if html := runPage(t, ledgertest.Run{Texts: eight}); strings.Contains(html, "card faults") {
		t.Error("a healthy run has faults")
	}
}

func TestAFailureIsTheFirstThingOnThePage(t *testing.T) {
	html := runPage(t, ledgertest.Run{Texts: eight, Error: markup})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(html))
	}))
	defer server.Close()
	tab := testbrowser.Open(t, server.URL)
	got := testbrowser.Eval[[]string](tab, `(e => [e.innerText, getComputedStyle(e).fontWeight])(document.querySelector("main > *"))`)
	if !slices.Equal(got, []string{"The run failed after 24s: " + markup + ".", "600"}) {
		t.Errorf("the page starts with %q", got)
	}
}

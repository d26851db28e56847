package page_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"captions/experiments"
	"captions/internal/ledgertest"
	"captions/internal/report"
	"captions/internal/report/page"
	"captions/internal/testbrowser"
	"captions/ledger"
)

func experimentPage(t *testing.T, archive ledger.Archive, record *experiments.Record) string {
	t.Helper()
	var out bytes.Buffer
	if err := page.Experiment(&out, archive, record); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

// textOf returns a page's text, with one space wherever there were tags.
func textOf(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(page, " "))), " ")
}

func mustHave(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func open(t *testing.T, page string) *testbrowser.Page {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	t.Cleanup(server.Close)
	return testbrowser.Open(t, server.URL)
}

func sweep(t *testing.T, delays ...time.Duration) (ledger.Archive, *experiments.Record) {
	archive := ledger.Archive{Dir: t.TempDir()}
	like := ledgertest.Run{Header: ledger.Header{ID: "sweep"}, Texts: []string{"Good morning to you."}, WordTimes: true}
	return archive, ledgertest.Experiment(t, archive, like, delays...)
}

func TestPageAndTerminalPrintTheSameFigures(t *testing.T) {
	// The interval's ends are no whole numbers, so a second way of rounding would show.
	archive, record := sweep(t, 0, 100400*time.Microsecond)
	var terminal strings.Builder
	if err := report.Experiment(&terminal, experiments.Analyse(archive, record), "table", false); err != nil {
		t.Fatal(err)
	}
	text := textOf(experimentPage(t, archive, record))
	figures := regexp.MustCompile(`\S+ \[[-+\d][^\]]*\d\]`).FindAllString(terminal.String(), -1)
	mustHave(t, strings.Join(figures, " "), "+100 [+97, +103]")
	mustHave(t, text, figures...)
	// The final wait: its change, and the change in each part.
	mustHave(t, text, "100.4ms +100 [+97, +103] 703 ms", "100.4ms 20 ~ 0.0 ~ 100 +100 500 ~ 102 ~")
	mustHave(t, text, "A word is shown ", "100 ms later with 100.4ms")
	if strings.Contains(text, "723") {
		t.Error("the final wait is also shown from the start of its chunk")
	}
}

func TestHistogramRanksValuesAsTheTablesDo(t *testing.T) {
	archive, record := sweep(t, 0, 50*time.Millisecond)
	// One long, slow run of the baseline has most of its utterances, and so would have their pooled median.
	slow := ledgertest.Run{Header: ledger.Header{ID: "slow"}, Texts: strings.Fields("a b c d e f g h i j k")}
	slow.Decode = []time.Duration{900 * time.Millisecond}
	slow.Save(t, archive)
	record.Takes[5].Runs = []string{"slow"}
	mustHave(t, textOf(experimentPage(t, archive, record)), "0s p50 602 · p95 1400", "50ms p50 652 · ")
}

func TestWaterfallLeadsWithTheViewersWait(t *testing.T) {
	text := textOf(runPage(t, ledgertest.Run{Texts: []string{"Hello."}}))
	mustHave(t, text, "End of speech to final text 600.0 ms", "final text 600.0 ms lead-up 20.0")
	if strings.Contains(text, "620") {
		t.Error("the final wait is also shown from the start of its chunk")
	}
}

func TestTuneWithoutAWinnerShowsItsTrialsAndBaseline(t *testing.T) {
	archive, record := sweep(t, 0, 50*time.Millisecond)
	record.Command, record.Sweeps = "tune", nil
	record.Search = &experiments.Search{MaxErrorRate: new(0.07), Trials: []experiments.Trial{
		{}, {Change: record.Conditions[1].Changes[0], Condition: 1, Reason: "not faster"},
	}}
	mustHave(t, textOf(experimentPage(t, archive, record)),
		"Keep your settings: no change that was tried is faster", "net-delay 50ms not faster 652",
		"Final text comes 602 ms after speech ends.", "Each utterance", "net-delay 0s",
		"captions tune --fixture a.wav --max-wer 7% --seed 0")
}

func TestLongValuesAndPrintHideNothing(t *testing.T) {
	archive, record := sweep(t, 0, 50*time.Millisecond)
	record.Sweeps[0].Values[1].Text = "wss://" + strings.Repeat("speech.", 30) + "example/listen"
	tab := open(t, experimentPage(t, archive, record))
	const cutOff = `[...document.querySelectorAll("table")].filter(table => table.checkVisibility() &&
		table.getBoundingClientRect().right > table.closest(".card").getBoundingClientRect().right).length`
	if n := testbrowser.Eval[int](tab, cutOff); n > 0 {
		t.Errorf("%d tables are cut off", n)
	}
	const hidden = `[...document.querySelectorAll("article, .transcript p")].filter(e => !e.checkVisibility()).length`
	if testbrowser.Eval[int](tab, hidden) == 0 {
		t.Fatal("nothing is folded on the screen")
	}
	tab.Resize(718, 1000) // A4 less its margins
	tab.Print()
	if folded, cut := testbrowser.Eval[int](tab, hidden), testbrowser.Eval[int](tab, cutOff); folded > 0 || cut > 0 {
		t.Errorf("in print, %d parts stay folded and %d tables are cut off", folded, cut)
	}
}

package live_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"captions/experiments"
	"captions/internal/report"
	"captions/ledger"
	"captions/live"
)

func TestTracksReachTheCallerTheLedgerAndTheSummary(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in real time")
	}
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked, _ := io.ReadAll(r.Body); strings.Contains(string(asked), "French") {
			http.Error(w, "no French", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"Eins.\"}}]}\n\ndata: [DONE]\n\n")
	}))
	defer chat.Close()
	o := saying(t, []int{1})
	o.Settings["translate"], o.Settings["translate-server"] = "de,fr", chat.URL
	var finals []string
	o.OnCaption = func(c live.Caption) {
		if c.Final {
			finals = append(finals, c.Track+":"+c.Text)
		}
	}
	run, err := live.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	said := run.Utterances[0].Text
	slices.Sort(finals)
	if want := []string{":" + said, "de:Eins.", "fr:" + ledger.Untranslated + said}; !slices.Equal(finals, want) {
		t.Errorf("got %q, want %q", finals, want)
	}

	stored, err := ledger.Load(ledger.Archive{Dir: o.Settings["archive"]}.Path(run.Header.ID))
	if err != nil {
		t.Fatal(err)
	}
	var summary strings.Builder
	if err := report.Summary(&summary, stored); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"translation.total", "Track de: 1 line translated", "! Track fr has no"} {
		if !strings.Contains(summary.String(), want) {
			t.Errorf("the summary lacks %q:\n%s", want, &summary)
		}
	}
	budgets, err := experiments.ParseBudgets([]string{"translation.translate.max<1h"})
	if err != nil {
		t.Fatal(err)
	}
	if err := experiments.CheckRun(budgets, stored); err == nil || !strings.Contains(err.Error(), "1 of 2 lines") {
		t.Errorf("a budget with a line left out: %v", err)
	}
}

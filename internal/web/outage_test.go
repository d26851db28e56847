package web

import (
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/subtitle"
	"captions/internal/testbrowser"
	"captions/ledger"
)

// playTo returns a function that shows the run's events up to a time.
func playTo(t *testing.T, s *Server, run ledgertest.Run) func(time.Duration) {
	var analysis ledger.Analysis
	events := run.Events()
	return func(until time.Duration) {
		for ; len(events) > 0 && events[0].T.Duration() <= until; events = events[1:] {
			show(t, s, subtitle.Update{Update: analysis.Update(events[0])})
		}
	}
}

// troubled loses its input from 2 s to 5 s, and its server from 20 s to 23 s.
func troubled() ledgertest.Run {
	gone := &ledger.Absence{Part: ledger.PartInput, Since: 2e6, Cause: markup}
	return ledgertest.Run{Texts: strings.Fields("a b c d e f g h i j k l"), Extra: append(
		ledgertest.ServerAway(20*time.Second, 23*time.Second),
		ledger.Event{Type: ledger.TypeAbsence, T: 3e6, Absence: gone},
		ledger.Event{Type: ledger.TypeAbsence, T: 5e6, Absence: &ledger.Absence{Part: ledger.PartInput, Over: true}},
	)}
}

func TestOutagesAreAlarmsThatClear(t *testing.T) {
	const (
		state  = `document.getElementById("state").textContent`
		banner = `document.getElementById("banner").textContent`
	)
	s := start(t, "127.0.0.1:0")
	play := playTo(t, s, troubled())
	page := testbrowser.Open(testbrowser.MayLoseServer(t), s.URL+"operator")
	for _, step := range []struct {
		at            time.Duration
		state, banner string
	}{
		{1 * time.Second, "live", ""},
		{4 * time.Second, "no audio", "NO AUDIO for 2 s: " + markup},
		{5 * time.Second, "live", ""},
		{22 * time.Second, "reconnecting", "NO CONNECTION for 2 s: connection refused"},
		{23 * time.Second, "live", ""},
	} {
		play(step.at)
		page.Wait(`document.getElementById("clock").textContent == "` + clock(step.at) + `"`)
		page.Wait(state + ` == "` + step.state + `"`)
		expect(t, page, banner, step.banner)
		alarms := testbrowser.Eval[string](page, `document.getElementById("alarms").textContent`)
		if strings.Contains(alarms, "outage") != (step.banner != "") {
			t.Errorf("at %v the alarms are %q", step.at, alarms)
		}
		if step.banner != "" {
			expect(t, page, `getComputedStyle(document.querySelector("#banner p")).backgroundColor`, "rgb(180, 35, 24)")
			expect(t, page, "document.title", strings.ToUpper(step.state)+" · Captions: operator")
		}
	}
	expect(t, page, `document.getElementById("notices").firstChild.textContent`, "0:00:23 connected to builtin after 3.0 s")
}

func clock(at time.Duration) string { return "0:" + time.Time{}.Add(at).Format("04:05") }

func TestThePagesSayHowARunEnded(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	for _, c := range []struct {
		run           ledgertest.Run
		state, banner string
	}{
		{ledgertest.Run{}, "ended", ""},
		{ledgertest.Run{Interrupted: true}, "interrupted", "The run was interrupted after 3s"},
		{ledgertest.Run{Error: "the server is gone"}, "failed", "The run failed after 3s: the server is gone."},
	} {
		s := start(t, "127.0.0.1:0")
		page.Go(s.URL + "operator")
		page.Wait(`document.getElementById("state").textContent == "live"`)
		playTo(t, s, c.run)(time.Hour)
		s.Close()
		page.Wait(`document.getElementById("state").textContent != "live"`)
		time.Sleep(300 * time.Millisecond) // for the page to notice that the server has gone
		expect(t, page, `document.getElementById("state").textContent`, c.state)
		got := testbrowser.Eval[string](page, `document.getElementById("banner").textContent`)
		if !strings.HasPrefix(got, c.banner) || (got == "") != (c.banner == "") {
			t.Errorf("%s: the banner is %q", c.state, got)
		}
	}
}

func TestOverlayTellsOfAnOutageOnlyIfAsked(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	for query, want := range map[string]string{"": "", "?status=on": "Captions are unavailable"} {
		s := start(t, "127.0.0.1:0")
		play := playTo(t, s, troubled())
		page.Go(s.URL + query)
		play(22 * time.Second)
		page.Wait(`document.documentElement.dataset.state == "reconnecting"`)
		expect(t, page, `document.getElementById("status").textContent`, want)
		play(23 * time.Second)
		page.Wait(`document.documentElement.dataset.state == "live"`)
		expect(t, page, `document.getElementById("status").textContent`, "")
	}
}

func expectMetrics(t *testing.T, s *Server, lines ...string) {
	t.Helper()
	_, body := get(t, s.URL+"metrics", "")
	for _, want := range lines {
		if !strings.Contains(body, "\n"+want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
}

func TestMetricsCountOutagesAsTheSummaryDoes(t *testing.T) {
	s, run := start(t, "127.0.0.1:0"), troubled()
	run.Extra = append(run.Extra, ledgertest.ServerAway(32*time.Second, 33*time.Second)...)
	for range 2 {
		run.Extra = append(run.Extra, ledger.Event{Type: ledger.TypeLost, T: 5e6, Loss: &ledger.Loss{Start: 2e6, End: 4e6}})
	}
	play := playTo(t, s, run)
	play(22 * time.Second)
	expectMetrics(t, s, `captions_outage{part="server"} 1`, `captions_outage{part="input"} 0`,
		`captions_outage_seconds_total{part="server"} 2`, `captions_disconnects_total 1`)
	play(time.Hour)
	expectMetrics(t, s, `captions_outage{part="server"} 0`, `captions_disconnects_total 2`,
		`captions_outages_total{part="server"} 2`, `captions_outage_seconds_total{part="server"} 4`,
		`captions_outages_total{part="input"} 1`, `captions_outages_total{part="process"} 0`,
		`captions_lost_audio_seconds_total 2`)
}

func TestMetricsCountAReopenedUtteranceOnce(t *testing.T) {
	s := start(t, "127.0.0.1:0")
	again := utterance("a b")
	again.Marks, again.Words = []string{ledger.MarkReopened}, append(again.Words, again.Words[0])
	for _, u := range []ledger.Utterance{utterance("a"), again} {
		show(t, s, subtitle.Update{Update: ledger.Update{Timed: []ledger.Utterance{u}}})
	}
	expectMetrics(t, s, `captions_utterances_total{valid="true"} 1`, `captions_wait_seconds_count{wait="final"} 1`,
		`captions_word_wait_seconds_count{wait="shown"} 2`)
}

package web

import (
	"strings"
	"testing"

	"captions/internal/subtitle"
	"captions/internal/testbrowser"
	"captions/ledger"
)

const markup = `<img src=x onerror=alert(1)><b>&amp;</b>`

func expect(t *testing.T, page *testbrowser.Page, expression, want string) {
	t.Helper()
	if got := testbrowser.Eval[string](page, "String("+expression+")"); got != want {
		t.Errorf("%s = %q, want %q", expression, got, want)
	}
}

func TestOverlay(t *testing.T) {
	const (
		lines      = `[...document.querySelectorAll(".line")].map(l => l.textContent).join("|")`
		background = `getComputedStyle(document.documentElement).backgroundColor`
	)
	s := start(t, "127.0.0.1:0")
	wide := strings.Repeat("W", layout.Columns)
	show(t, s, finalOf("first", wide, markup))
	page := testbrowser.Open(testbrowser.MayLoseServer(t), s.URL)
	page.Wait(lines)
	expect(t, page, lines, wide+"|"+markup)
	expect(t, page, `document.querySelector("[aria-live]").textContent`, "first "+wide+" "+markup)
	expect(t, page, `document.querySelectorAll("img, b").length`, "0")
	expect(t, page, background, "rgba(0, 0, 0, 0)")

	page.Go(s.URL + "?theme=contrast&lines=3&size=30")
	page.Wait(lines)
	expect(t, page, lines, "first|"+wide+"|"+markup)
	expect(t, page, background, "rgb(0, 0, 0)")
	expect(t, page, `getComputedStyle(document.querySelector(".line")).fontSize`, "30px")
	page.Resize(400, 300)
	page.Wait(`[...document.querySelectorAll(".line span")].every(s => s.getBoundingClientRect().right <= innerWidth)`)

	s.Close()
	show(t, start(t, s.address()), finalOf("restarted"))
	page.Wait(lines + ` == "restarted"`)
}

func TestOperatorPage(t *testing.T) {
	text := func(id string) string { return `document.getElementById("` + id + `").textContent` }
	s := start(t, "127.0.0.1:0")
	page := testbrowser.Open(testbrowser.MayLoseServer(t), s.URL+"operator")
	page.Wait(text("state") + ` == "live"`)
	expect(t, page, text("lag"), "-")

	show(t, s, subtitle.Update{Update: ledger.Update{Event: ledger.Event{Type: ledger.TypeLost, Loss: &ledger.Loss{End: 1_500_000, Cause: markup}}}})
	u := finalOf(markup)
	u.Timed, u.Level, u.Lag = []ledger.Utterance{utterance(markup)}, 0.5, new(ledger.Millis(1234))
	u.Reading, u.Lost = reading, 1500
	u.Alarms = []ledger.Diagnosis{{Name: "backlog", Segment: ledger.Recognition, Evidence: markup, Cause: "a slow model", Try: "--model tiny"}}
	show(t, s, u)
	page.Wait(text("waits"))
	for id, want := range map[string]string{
		"level": "-30 dBFS", "lag": "1234 ms", "lost": "1.5 s", "lines": markup, "notices": "0:00:00 lost 1.5s of audio at 0s: " + markup,
		"waits":   markup + "20 + 3.0 + -123 = -100-20 + 3.0 + 577 = 600",
		"erasure": "0.25", "stall": "4.8 s", "uncaptioned": "2.5 s",
		"alarms": "backlog (recognition) " + markup + ".Likely cause: a slow model. Try --model tiny.",
	} {
		expect(t, page, text(id), want)
	}

	s.Close()
	page.Wait(text("state") + ` == "captions is not running"`)
	start(t, s.address())
	page.Wait(text("state") + ` == "live"`)
	expect(t, page, text("alarms"), "")
}

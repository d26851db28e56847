package page_test

import (
	"bytes"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/report/page"
	"captions/internal/testbrowser"
	"captions/ledger"
)

const markup = `</title><script>document.title="ran"</script><img src="/leak">`

func runPage(t *testing.T, run ledgertest.Run) string {
	t.Helper()
	run.Header.ID = "run"
	var out bytes.Buffer
	if err := page.Run(&out, run.Save(t, ledger.Archive{Dir: t.TempDir()})); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPagesInABrowser(t *testing.T) {
	hostile := ledgertest.Run{
		Header: ledger.Header{ID: "sweep", Label: markup, Server: markup},
		Texts:  []string{markup, strings.Repeat("long", 60)},
	}
	archive := ledger.Archive{Dir: t.TempDir()}
	experiment := experimentPage(t, archive, ledgertest.Experiment(t, archive, hostile, 0, 250*time.Millisecond))
	hostile.WordTimes = true
	pages := map[string]string{"/run": runPage(t, hostile), "/experiment": experiment}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(pages[r.URL.Path]))
	}))
	defer server.Close()

	tab := testbrowser.Open(t, "about:blank")
	for _, path := range []string{"/run", "/experiment"} {
		tab.Go(server.URL + path)
		texts := testbrowser.Eval[[]string](
			tab,
			`["h1", "article bdi"].map(s => document.querySelector(s).textContent)`,
		)
		if !slices.Equal(texts, []string{markup, markup}) ||
			testbrowser.Eval[int](tab, `document.querySelectorAll("script, img").length`) > 0 {
			t.Errorf("%s: markup did not stay text: %q", path, texts)
		}
		tab.Resize(360, 700)
		if width := testbrowser.Eval[int](tab, `document.documentElement.scrollWidth`); width > 360 {
			t.Errorf("%s is %d px wide on a phone of 360", path, width)
		}
		for scheme, wantDark := range map[string]bool{"light": false, "dark": true} {
			tab.Scheme(scheme)
			if red := testbrowser.Eval[int](
				tab,
				`+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]`,
			); red < 128 != wantDark {
				t.Errorf("%s: the %s background has a red of %d", path, scheme, red)
			}
		}
	}
	// The final wait of the second value: capture, queue, round trip, silence, decoding.
	const boxes = `[...document.querySelectorAll(".bars > svg[role]")[3].querySelectorAll("rect")]`
	widths := testbrowser.Eval[[]float64](tab, boxes+`.map(r => r.getBoundingClientRect().width)`)
	for i, ms := range []float64{20, 0, 250, 500, 102.5} {
		if drawn := 500 * widths[i] / widths[3]; math.Abs(drawn-ms) > 1 {
			t.Errorf("part %d is drawn as %.1f ms, want %v", i, drawn, ms)
		}
	}
	fills := testbrowser.Eval[[]string](
		tab,
		boxes+`.map(r => getComputedStyle(r).fill).filter(fill => fill.startsWith("url"))`,
	)
	if len(slices.Compact(fills)) != 4 {
		t.Errorf("patterns = %q, want one for each part but the plain one", fills)
	}
	if n := requests.Load(); n != 2 {
		t.Errorf("%d requests for two pages", n)
	}
}

func TestLongRunKeepsEveryUtteranceAndItsOneSpike(t *testing.T) {
	const utterances = 400 // twenty minutes
	run := ledgertest.Run{Texts: slices.Repeat([]string{"An ordinary sentence of a talk."}, utterances)}
	run.Decode = slices.Repeat([]time.Duration{100 * time.Millisecond}, utterances)
	run.Texts[333], run.Decode[333] = "The slow one.", 1234*time.Millisecond
	html := runPage(t, run)
	if n := strings.Count(html, "<article>"); n != utterances+5 {
		t.Errorf("%d utterances are drawn, want all and the slowest five", n)
	}
	if strings.Index(html, "The slow one.") > strings.Index(html, "An ordinary") {
		t.Error("the slowest utterance does not come first")
	}
	// 1734 ms on an axis of 2000, at 1001.9 s of 1200.
	if !strings.Contains(html, "M835 13.3h0") {
		t.Error("the spike is missing from the chart over time")
	}
	if each := len(html) / utterances; each > 1600 {
		t.Errorf("%d bytes for each utterance", each)
	}
}

func TestRunWithoutSpeechSaysSo(t *testing.T) {
	html := runPage(t, ledgertest.Run{CutShort: true})
	if !strings.Contains(html, "No speech was recognized") || !strings.Contains(html, "cut short") ||
		strings.Contains(html, "NaN") {
		t.Errorf("page:\n%s", html)
	}
}

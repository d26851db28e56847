package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"

	"captions/internal/testbrowser"
	"captions/ledger"
)

const (
	hebrew = "Docker הוא כלי שימושי מאוד."
	// gap is how far the transcript is from its end.
	gap = `(t => t.scrollHeight - t.clientHeight - t.scrollTop)(document.getElementById("talk"))`
)

// texts is an expression for the text of all that fit a selector.
func texts(selector string) string {
	return `[...document.querySelectorAll(` + strconv.Quote(selector) + `)].map(n => n.textContent).join("|")`
}

// directions is the same for their languages and directions.
func directions(selector string) string {
	return `[...document.querySelectorAll("` + selector + `")].map(n => n.lang + " " + getComputedStyle(n).direction)`
}

func await(page *testbrowser.Page, expression, want string) {
	page.Wait("String(" + expression + ") == " + strconv.Quote(want))
}

func by(speaker string) ledger.Detail { return ledger.Detail{Speaker: speaker} }

func do(page *testbrowser.Page, statements string) { testbrowser.Eval[bool](page, statements+"; true") }

// atEachSize runs a test in one browser at a phone's size and a desktop's.
// Its servers differ in port, and so in storage.
func atEachSize(t *testing.T, test func(page *testbrowser.Page)) {
	page := testbrowser.Open(testbrowser.MaySay(testbrowser.MayLoseServer(t), "status of 40[39]"), "about:blank")
	for _, size := range [][2]int64{{360, 740}, {1280, 800}} {
		t.Log("at", size)
		page.Resize(size[0], size[1])
		test(page)
		expect(t, page, "document.documentElement.scrollWidth <= innerWidth", "true")
	}
}

func TestReaderSeesTheWholeTalkAndIsToldEachFinalOnce(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		e := begin(t, "127.0.0.1:0", Options{})
		e.say("1", "Good mourning.")
		e.say("1", markup)
		page.Go(e.URL + "read")
		await(page, texts("#talk p"), "Speaker 1|Good mourning.|"+markup)
		expect(t, page, `document.getElementById("track").hidden`, "true")

		e.caption(ledger.Caption{Utterance: 3, Text: "Docker"})
		await(page, texts(".partial"), "Docker")
		expect(t, page, texts("#spoken p"), "")
		e.caption(ledger.Caption{Utterance: 3, Text: hebrew, Language: "he", Final: true, Detail: by("2")})
		await(page, texts("#spoken p"), "Speaker 2: "+hebrew)
		expect(t, page, directions(".text"), "en ltr,en ltr,he rtl")

		e.edit(ledger.EditCorrect, 1, "Good morning.")
		e.edit(ledger.EditRemove, 2, "")
		_ = e.apply(ledger.Edit{Kind: ledger.EditName, Speaker: "2", Text: markup})
		await(page, texts("#talk p"), "Speaker 1|Good morning.corrected|"+markup+"|"+hebrew)
		expect(t, page, texts("#spoken p"), "Speaker 2: "+hebrew)
	})
}

func TestReaderSeesACutSentenceAsOne(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	e := begin(t, "127.0.0.1:0", Options{})
	for i, text := range []string{"And", "so on.", "我们", "走吧。"} {
		e.caption(ledger.Caption{Utterance: i + 1, Text: text, Final: true, Continues: i%2 == 0})
	}
	page.Go(e.URL + "read")
	await(page, texts(".text"), "And|so on.|我们|走吧。")
	const tops = `[...document.querySelectorAll(".text")].map(p => p.offsetTop)`
	expect(t, page, `(([a, b, c, d]) => a == b && b < c && c == d)(`+tops+`)`, "true")
	expect(t, page, `document.getElementById("talk").textContent`, "And so on. 我们走吧。")
}

func TestWordsInTheTracksLanguageAreShownAndSaidOnce(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	e := begin(t, "127.0.0.1:0", Options{}, "en")
	e.say("", "Hallo.", "en", "Hello.")
	page.Go(e.URL + "read?track=both")
	await(page, texts("#talk p"), "Hallo.|Hello.")
	e.say("", "Thanks.")
	same := &ledger.Translation{Track: "en", First: 2, Last: 2, Text: "Thanks.", Verbatim: true}
	e.add(ledger.Event{Type: ledger.TypeTranslation, Translation: same}, same.Caption())
	e.say("", "Ja.", "en", "Yes.")
	await(page, texts("#talk p"), "Hallo.|Hello.|Thanks.|Ja.|Yes.")
	await(page, texts("#spoken p"), "Thanks.|Ja.|Yes.")
	page.Go(e.URL + "read?track=en")
	await(page, texts("#talk p"), "Hello.|Thanks.|Yes.")
}

func TestReaderFollowsTheLiveEdgeUnlessScrolledBack(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		const place = `Math.round(document.querySelectorAll(".text")[50].getBoundingClientRect().top / 3)`
		count := func(n string) { await(page, `document.querySelectorAll(".text").length`, n) }
		e := begin(t, "127.0.0.1:0", Options{})
		e.sayMany(300)
		page.Go(e.URL + "read")
		count("300")
		e.sayMany(1)
		count("301")
		expect(t, page, gap+" < 2", "true")

		do(page, `document.querySelectorAll(".text")[50].scrollIntoView()`)
		page.Wait(`!document.getElementById("latest").hidden`)
		before := testbrowser.Eval[int](page, place)
		e.edit(ledger.EditRemove, 100, "")
		e.edit(ledger.EditCorrect, 1, "Short.")
		e.sayMany(2)
		count("302")
		expect(t, page, fmt.Sprintf("Math.abs(%s - %d) <= 1", place, before), "true")

		page.Click("#latest")
		page.Click("#open-settings")
		page.Click("#larger")
		e.sayMany(1)
		count("303")
		expect(t, page, gap+" < 2", "true")
	})
}

func TestReaderChoosesAndThePageRemembers(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		const (
			look = `(s => s.fontSize + " " + s.color)(getComputedStyle(document.getElementById("talk")))`
			file = `document.getElementById("txt").href`
		)
		e := begin(t, "127.0.0.1:0", Options{}, "zh", "fr")
		e.say("", "Hello.", "zh", "你好。", "fr", "Bonjour.")
		page.Go(e.URL + "read?track=both")
		await(page, texts("#talk p"), "Hello.|你好。")
		expect(t, page, texts("option"), "Original|中文|中文 + Original|français|français + Original")

		do(page, `document.getElementById("track").focus()`)
		page.Press("f")
		await(page, texts("#talk p"), "Bonjour.")
		page.Click("#open-settings")
		page.Click("#larger")
		page.Click("#larger")
		page.Click("#smaller")
		page.Click(`[value=contrast]`)
		expect(t, page, file, e.URL+"talk.txt?track=fr")
		page.Click("#done")

		page.Go(e.URL + "read")
		await(page, texts("#talk p"), "Bonjour.")
		expect(t, page, look, "28px rgb(255, 255, 0)")
		e.say("", "Thanks.", "zh", "谢谢。", "fr", "Merci.")
		await(page, texts("#spoken p"), "Merci.")
	})
}

func TestReaderIsToldOfPausesFaultsAndTheEnd(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	says := func(want string) {
		page.Wait(fmt.Sprintf("%s.startsWith(%q)", texts("#state, #notice"), want))
	}
	e := begin(t, "127.0.0.1:0", Options{})
	e.say("1", "Before.")
	page.Go(e.URL + "read")
	says("Live|")
	e.edit(ledger.EditPause, 0, "")
	says("Paused|Captions are paused.")
	e.edit(ledger.EditResume, 0, "")
	says("Live|")
	e.Close()
	says("Offline|This page cannot reach")

	s := start(t, e.address())
	play := playTo(t, s, troubled())
	play(4e9)
	says("Not working|No sound")
	play(22e9)
	says("Not working|Captions have stopped for now")
	play(1e12)
	s.Close()
	says("Ended|")

	// The program has gone, and the page still has both runs to save.
	page.Wait(`document.getElementById("srt").hidden`)
	do(page, `URL.createObjectURL = (blob) => (window.saved = blob, "#")`)
	page.Click("#open-settings")
	const want = "Speaker 1:\nBefore.\nCaptions were restarted here. Some words may be missing.\n" +
		"a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n"
	if got := testbrowser.Eval[string](page, "saved.text()"); got != want {
		t.Errorf("it saves %q", got)
	}
	expect(t, page, texts("#state"), "Ended")
}

// The proxy lets no WebSocket through, so this also covers server-sent events.
func TestReaderCatchesUpAfterLosingTheConnection(t *testing.T) {
	page := testbrowser.Open(testbrowser.MaySay(testbrowser.MayLoseServer(t), "status of 502"), "about:blank")
	e := begin(t, "127.0.0.1:0", Options{})
	target, _ := url.Parse(e.URL)
	var asleep atomic.Bool
	var asked atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asleep.Load() || r.Header.Get("Upgrade") != "" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		asked.Store(r.URL.Query().Get("after"))
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	defer page.Go("about:blank")

	e.say("", "One.")
	e.say("", "Too.")
	page.Go(proxy.URL + "/read")
	await(page, texts("#talk p"), "One.|Too.")
	asleep.Store(true)
	proxy.CloseClientConnections()
	await(page, texts("#state"), "Offline")
	e.edit(ledger.EditCorrect, 2, "Two.")
	e.say("", "Three.")
	asleep.Store(false)
	await(page, texts("#talk p"), "One.|Two.corrected|Three.")
	expect(t, page, texts("#state, #spoken p"), "Live|Three.")
	if asked.Load() != "2" {
		t.Errorf("it asked for what came after %q", asked.Load())
	}
}

func TestReaderTypesTheCodeAndReadsInChinese(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		e := begin(t, "127.0.0.1:0", Options{Code: "tulip"})
		e.say("1", "Hello.")
		page.Language("zh-CN")
		page.Go(e.URL + "read")
		page.Click("input")
		page.Press("Tulip")
		page.Submit("button")
		await(page, texts("#state, #open-settings, #talk p"), "实时|设置|发言人 1|Hello.")
		expect(t, page, "document.documentElement.lang", "zh-Hans")
	})
}

func TestASeventhTabLoads(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	e := begin(t, "127.0.0.1:0", Options{})
	e.say("", "Hello.")
	for i := range 7 {
		await(page.Tab(e.URL+[]string{"operator/", "read/"}[i%2]), texts(".text"), "Hello.")
	}
}

package web

import (
	"flag"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"captions/internal/testbrowser"
	"captions/ledger"
)

var screenshots = flag.String("screenshots", "", "`folder` for a picture of each page that is audited")

var hall = &url.URL{Scheme: "http", Host: "192.168.1.20:7341", Path: "/"}

func TestOperatorUsesEachControl(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		e := begin(t, "127.0.0.1:0", Options{})
		e.say("1", "Good mourning.")
		e.say("2", "Off the record.")
		page.Go(e.URL + "operator")
		await(page, texts("#state, .text"), "live|Good mourning.|Off the record.")
		expect(t, page, `document.querySelectorAll("main button:enabled:not([hidden])").length`, "0")
		page.Wait(texts("#audience") + `.includes("--web 0.0.0.0:")`)

		page.Go(e.OperatorLink())
		page.Click("#pause:enabled")
		await(page, texts("#state, #pause"), "paused|Resume")
		page.Click("#pause")
		await(page, texts("#state, #pause"), "live|Pause")
		page.Click("#clear")
		page.Wait(texts("#outcome") + `.includes("cleared") && !` + texts("#lines"))

		page.Click(".utterance:nth-child(1) button")
		expect(t, page, `document.activeElement.value`, "Good mourning.")
		do(page, `document.activeElement.select()`)
		page.Press("refuse\r")
		await(page, texts("#editor-outcome"), "Not done: that will not do "+markup+"\n")
		do(page, `document.activeElement.select()`)
		page.Press("Good morning.")
		page.Click("#save")
		const closed = `!document.getElementById("editor").open`
		page.Wait(closed)
		page.Click(".utterance:nth-child(2) button")
		page.Click("#cancel")
		page.Click(".utterance:nth-child(2) button")
		page.Click("#remove")
		page.Wait(closed)

		page.Click("#name-0")
		page.Press("Host\r")
		await(page, texts("#talk p"), "Host|Good morning.corrected")
		page.Click("#term")
		page.Press("cube control => kubectl\r")
		await(page, texts("#term-outcome"), "Added: cube control => kubectl")

		if got, want := e.applied(), []ledger.Edit{
			{Kind: ledger.EditPause},
			{Kind: ledger.EditResume},
			{Kind: ledger.EditClear},
			{Kind: ledger.EditCorrect, Utterance: 1, Text: "Good morning."},
			{Kind: ledger.EditRemove, Utterance: 2},
			{Kind: ledger.EditName, Speaker: "1", Text: "Host"},
			{Kind: ledger.EditTerm, Text: "cube control => kubectl"},
		}; !slices.Equal(got, want) {
			t.Errorf("the edits are %+v", got)
		}
	})
}

func TestOperatorSharesNoTokenAndEditsNoEarlierRun(t *testing.T) {
	page := testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")
	options := Options{Token: token, Code: "tulip", Public: hall}
	e := begin(t, "127.0.0.1:0", options)
	e.say("", "First run.")
	page.Go(e.OperatorLink())
	page.Wait(`document.querySelector("#audience img")?.naturalWidth && document.querySelector(".utterance button")`)
	expect(t, page, texts("#audience"), "http://192.168.1.20:7341/read?code=tulip")
	expect(t, page, `document.body.innerHTML.includes("`+token+`")`, "false")
	expect(t, page, `document.getElementById("to-projector").href`, e.URL+"?theme=contrast&code=tulip")

	e.Close()
	e = begin(t, e.address(), options)
	e.say("", "Second run.")
	await(page, texts(".utterance"), "First run. |Second run. Edit")

	e.Close()
	begin(t, e.address(), Options{Code: "tulip"})
	await(page, texts("#state"), "locked")
}

func TestOverlayShowsTracksSpeakersAndDirection(t *testing.T) {
	atEachSize(t, func(page *testbrowser.Page) {
		e := begin(t, "127.0.0.1:0", Options{}, "en")
		n := 0
		const english = "Docker is a very useful tool."
		for query, want := range map[string]string{
			"": "he rtl", "?track=EN": "en ltr", "?track=both": "he rtl,en ltr", "?track=en,original": "en ltr,he rtl",
			"?track=fr": "he rtl",
		} {
			e.edit(ledger.EditClear, 0, "")
			page.Go(e.URL + query)
			// Partials, since they stay for longer than a busy machine needs.
			n++
			e.caption(ledger.Caption{Utterance: n, Text: hebrew, Language: "he", Detail: by("1")})
			e.caption(ledger.Caption{Utterance: n, Text: english, Track: "en", Detail: by("1")})
			await(page, directions(".line"), want)
			expect(t, page, `document.getElementById("lines").getBoundingClientRect().bottom <= innerHeight`, "true")
		}
	})
}

// converse gives the pages something of everything to show.
func converse(e *event) {
	e.say("1", "The morning train was late again.", "zh", "早班火车又晚点了。")
	e.say("1", "Please open the widow for me.", "zh", "请帮我打开窗户。")
	e.say("2", "We will meet in the garden after lunch.", "zh", "我们午饭后在花园见。")
	e.say("1", "The children are playing in the park.", "zh", "孩子们正在公园里玩。")
	e.edit(ledger.EditCorrect, 2, "Please open the window for me.")
	_ = e.apply(ledger.Edit{Kind: ledger.EditName, Speaker: "1", Text: "Host"})
}

func TestNoPageHasASeriousFindingOfAxe(t *testing.T) {
	testbrowser.NeedAxe(t)
	atEachSize(t, func(page *testbrowser.Page) {
		audit := func(name string) {
			name = fmt.Sprint(name, "-", testbrowser.Eval[int](page, "innerWidth"))
			page.Audit(name)
			if *screenshots != "" {
				page.Screenshot(filepath.Join(*screenshots, name+".png"))
			}
		}
		e := begin(t, "127.0.0.1:0", Options{Code: "tulip", Public: hall}, "zh")
		converse(e)
		speak := func(partial string) { e.caption(ledger.Caption{Utterance: 5, Text: partial, Detail: by("2")}) }
		speak("When the rain finally stopped and")
		page.Scheme("light")
		page.Go(e.OverlayLink() + "&track=both&theme=contrast&status=on")
		await(page, "document.documentElement.dataset.state", "live")
		audit("overlay")
		page.Go(e.URL + "read")
		audit("code")

		page.Go(e.URL + "read?code=tulip&track=both")
		page.Wait(texts(".partial"))
		audit("read")
		e.edit(ledger.EditPause, 0, "")
		await(page, texts("#state"), "Paused")
		for theme := range strings.FieldsSeq("dark contrast") {
			page.Click("#open-settings")
			page.Click("[value=" + theme + "]")
			audit("settings-" + theme)
			page.Click("#done")
			audit("read-" + theme)
		}

		page.Go(e.OperatorLink())
		page.Wait(texts(".partial") + " && " + texts("#banner"))
		page.Scheme("dark")
		audit("operator-paused")
		page.Scheme("light")
		page.Click("#pause")
		speak("When the rain finally stopped and the sun came out")
		await(page, texts("#state"), "live")
		audit("operator")
		page.Click(".utterance button")
		audit("editor")
	})
}

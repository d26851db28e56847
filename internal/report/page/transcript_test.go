package page_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/testbrowser"
	"captions/ledger"
)

// troubledTalk has a slow second sentence, a word that was another at first, and speech that got no text.
func troubledTalk() ledgertest.Run {
	edge := func(kind ledger.Type, at ledger.Micros) ledger.Event {
		return ledger.Event{Type: kind, T: at, Pos: &at}
	}
	return ledgertest.Run{
		Texts: []string{"Good morning", "Please sit", "Thank you"}, WordTimes: true, RoundTrip: 30 * time.Millisecond,
		Decode: []time.Duration{100 * time.Millisecond, 900 * time.Millisecond, 100 * time.Millisecond},
		Extra: []ledger.Event{
			{
				Type: ledger.TypePartial,
				T:    550_000,
				Text: &ledger.Text{Text: "Could", Consumed: new(ledger.Micros(400_000))},
			},
			edge(ledger.TypeSpeechStart, 7_800_000),
			edge(ledger.TypeSpeechEnd, 8_950_000),
		},
	}
}

func TestTranscriptMarksWaitsRewritesAndGaps(t *testing.T) {
	page := runPage(t, troubledTalk())
	mustHave(t, textOf(page),
		"Uncaptioned speech: 1.1 s.", "0:03 “Please” after 730.0 ms", "0:00 “Could” became “Good”",
		"0:00 Good ✱ morning", "Please ▲ sit", "Thank you uncaptioned: 1.1 s of speech")
	if n := strings.Count(page, ` class="s1" tabindex`); n != 1 {
		t.Errorf("%d words are shaded, want the one that took over 500 ms", n)
	}
	if strings.Contains(runPage(t, ledgertest.Run{Texts: []string{"No times."}}), "What was said") {
		t.Error("a run with nothing to mark has a transcript")
	}
}

func TestWordOpensFromTheKeyboard(t *testing.T) {
	tab := open(t, runPage(t, troubledTalk()))
	const panel = `getComputedStyle(document.activeElement, "::after").content.replace(/\\[a9] ?/g, " ").replace(/ +/g, " ")`
	tab.Click(".moments a")
	// Shown, stable and final: the wait, capture, transport, recognition, and its four parts.
	want := `"0:03 730 730 1930 0.0 0.0 0.0 30 30 30 700 700 1900 -200 -200 1000 0.0 0.0 0.0 0.0 0.0 0.0 900 900 900"`
	if got := testbrowser.Eval[string](tab, panel); got != want {
		t.Errorf("the slowest word opens into\n%s, want\n%s", got, want)
	}
	tab.Press("\t")
	if got := testbrowser.Eval[string](
		tab,
		`document.activeElement.textContent + `+panel,
	); !strings.HasPrefix(
		got,
		`sit"0:03 230 `,
	) {
		t.Errorf("tab leads to %s", got)
	}
	const underlines = `[".s1", ".s2", ".s3"].map(s => getComputedStyle(document.querySelector(s)).borderBottomStyle)`
	if got := testbrowser.Eval[[]string](tab, underlines); !slices.Equal(got, []string{"dotted", "solid", "double"}) {
		t.Errorf("shades are underlined %q", got)
	}
}

func TestLongTranscriptFoldsAndStaysSmall(t *testing.T) {
	const sentence, sentences = "We will meet in the garden after lunch.", 120 // six minutes
	page := runPage(t, ledgertest.Run{Texts: slices.Repeat([]string{sentence}, sentences), WordTimes: true})
	transcript := page[strings.Index(page, "<h2>What was said"):strings.Index(page, "<h2>How the waits")]
	words := strings.Count(transcript, "data-ms")
	if folds := strings.Count(
		transcript,
		"<details",
	); words != 8*sentences || folds != 2 ||
		len(transcript)/words > 160 {
		t.Errorf("%d words in %d folds take %d bytes", words, folds, len(transcript))
	}
}

func TestTranscriptHasEditsAndNames(t *testing.T) {
	talk := troubledTalk()
	edit := func(e ledger.Edit) ledger.Event { return ledger.Event{Type: ledger.TypeEdit, T: 9_000_000, Edit: &e} }
	talk.Speakers = []string{"1", "1", "2"}
	talk.Extra = append(talk.Extra,
		edit(ledger.Edit{Kind: ledger.EditRemove, Line: &ledger.Text{}}),
		edit(ledger.Edit{Kind: ledger.EditCorrect, Line: &ledger.Text{Utterance: 1, Text: "Kindly sit"}}),
		edit(ledger.Edit{Kind: ledger.EditName, Speaker: "1", Text: "<Ann>"}))
	page := runPage(t, talk)
	mustHave(t, textOf(page), "a line was removed", "“Kindly” after 730.0 ms", "Speaker 2 : Thank you")
	if !strings.Contains(page, "&lt;Ann&gt;") || strings.Contains(page, "morning") || strings.Contains(page, "Please") {
		t.Errorf("the page lacks the name, or has what was edited away:\n%s", textOf(page))
	}
}

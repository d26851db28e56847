package subtitle

import (
	"slices"
	"strings"
	"testing"
	"time"

	"captions/ledger"
)

// script makes finals with word times. Each word or Chinese character takes
// 300 ms, "|" ends a final, and "_" is a pause of 400 ms.
func script(language, text string) []ledger.Utterance {
	var finals []ledger.Utterance
	var at ledger.Millis
	for number, final := range strings.Split(text, "|") {
		u := ledger.Utterance{Number: number, Language: language, Audio: ledger.Span{Start: at}}
		for _, w := range words(strings.ReplaceAll(final, "_", " _ ")) {
			if strings.TrimSpace(w.text) == "_" {
				at += 400
				continue
			}
			if language == "zh" {
				w.text = strings.TrimSpace(w.text)
			}
			u.Text += w.text
			u.Words = append(
				u.Words,
				ledger.TimedWord{Text: strings.TrimSpace(w.text), Audio: &ledger.Span{Start: at, End: at + 300}},
			)
			at += 300
		}
		u.Audio.End = at
		finals = append(finals, u)
	}
	return finals
}

func cuesOf(layout Layout, finals []ledger.Utterance) (cues []cue) {
	maker := cueMaker{layout: layout}
	for i := range finals {
		cues = append(cues, maker.add(&finals[i])...)
	}
	return append(cues, maker.pending()...)
}

func TestCuesArePhrases(t *testing.T) {
	oneLine := Layout{Columns: 42, Lines: 1, MinDisplay: time.Second}
	for _, c := range []struct {
		name, language, script string
		layout                 Layout
		want                   []string
	}{
		{
			"not inside a phrasal verb", "en", "And how long has all of this been going on for your little brother?", oneLine,
			[]string{"And how long has all of this been going on", "for your little brother?"},
		},
		{
			"before a conjunction, not after an article or an auxiliary", "",
			"The harbour was closed all winter because the storms had broken a wall", oneLine,
			[]string{"The harbour was closed all winter", "because the storms had broken a wall"},
		},
		{
			"at a pause", "en", "Fresh bread warm soup green salad _ _ cold milk ripe plums sweet tea", oneLine,
			[]string{"Fresh bread warm soup green salad", "cold milk ripe plums sweet tea"},
		},
		{
			"a hesitation leaves no article behind", "en", "She opened the _ _ _ _ garden gate.", standard,
			[]string{"She opened the garden gate."},
		},
		{
			"finals of a few words are joined", "en",
			"We took the | early train to | the coast, and my | sister met us at | the station. It was | raining again by then.",
			standard,
			[]string{"We took the early train to the coast,\nand my sister met us at the station.", "It was raining again by then."},
		},
		{
			"a question keeps its verb", "en", "Could you _ _ _ _ remind me of your age?", standard,
			[]string{"Could you remind me of your age?"},
		},
		{"an answer stands apart from its question", "en", "Tea? _ | Yes.", standard, []string{"Tea?", "Yes."}},
		{
			"Chinese joins without a space, and breaks before a conjunction", "zh",
			"我们本来打算周|末去海边看日出但|是天气预报说明天|会下大雨", oneLine,
			[]string{"我们本来打算周末去海边看日出", "但是天气预报说明天会下大雨"},
		},
		{
			"Chinese sentences without punctuation part at their pause", "zh", "今天天气很好_ _|我们去公园散步", standard,
			[]string{"今天天气很好", "我们去公园散步"},
		},
		{
			"German has its own articles", "de", "Wir fahren morgen früh gemeinsam mit dem alten Bus meiner Eltern los", oneLine,
			[]string{"Wir fahren morgen früh gemeinsam", "mit dem alten Bus meiner Eltern los"},
		},
	} {
		var got []string
		for _, cue := range cuesOf(c.layout, script(c.language, c.script)) {
			got = append(got, strings.Join(cue.lines, "\n"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestCueLastsUntilItsLastWordIsSaid(t *testing.T) {
	// By the width of its text, the first cue would end about a second sooner.
	u := script("en", "It hurts when I am lying down at night, although yesterday afternoon everything improved")[0]
	u.Speech = []ledger.Span{u.Audio}
	cues := cuesOf(Layout{Columns: 50, Lines: 1}, []ledger.Utterance{u})
	if len(cues) != 2 || cues[0].span != (span{0, 2700 * time.Millisecond}) {
		t.Fatalf("cues = %v, want the first to end with its ninth word", cues)
	}
	if end := cues[1].end; end != 4450*time.Millisecond {
		t.Errorf("the last cue ends at %v, want 250 ms after its word, since there is room", end)
	}
}

func TestCueTakesTheEdgesOfItsSound(t *testing.T) {
	u := script("en", "Good morning to you all.")[0] // the server says 0 to 1500 ms
	u.Speech = []ledger.Span{{Start: 150, End: 1900}}
	want := span{150 * time.Millisecond, 1900 * time.Millisecond}
	if got := cuesOf(standard, []ledger.Utterance{u})[0].span; got != want {
		t.Errorf("the cue spans %v", got)
	}
}

func TestWordsWithoutTimesGoBetweenTheirNeighbours(t *testing.T) {
	u := script("en", "one well-known three four")[0]
	u.Speech = []ledger.Span{u.Audio}
	u.Words = slices.Replace(
		u.Words,
		1,
		3,
		ledger.TimedWord{Text: "well-known", Audio: &ledger.Span{Start: 300, End: 750}},
	)
	u.Words[2].Audio = nil
	var ends []time.Duration
	for _, w := range spokenWords(&u, 42) {
		ends = append(ends, w.end/time.Millisecond)
	}
	if want := []time.Duration{300, 500, 750, 1200, 1500}; !slices.Equal(ends, want) {
		t.Errorf("ends = %d, want %d", ends, want)
	}
}

func TestOffsetShiftsCuesEitherWay(t *testing.T) {
	run := &ledger.Run{Utterances: []ledger.Utterance{
		said(
			0,
			"One.",
			0,
			1000,
		),
		said(1, "Two.", 2000, 4000),
		said(2, "Three.", 6000, 7000),
		said(3, "Four.", 9000, 10000),
	}}
	for offset, want := range map[string]string{
		"1h0.5s": "1\n01:00:00,500 --> 01:00:01,500\nOne.\n\n2\n01:00:02,500 --> ",
		"-3s":    "1\n00:00:00,000 --> 00:00:01,000\nTwo.\n\n2\n00:00:03,000 --> 00:00:04,000\nThree.\n\n3\n",
	} {
		run.Header.Settings = map[string]ledger.Setting{"offset": {Effective: &offset}}
		var srt, text strings.Builder
		must(t, Export(&srt, SRT, run, LayoutOf(&run.Header)))
		must(t, Export(&text, Text, run, LayoutOf(&run.Header)))
		if !strings.HasPrefix(srt.String(), want) || text.String() != "One.\nTwo.\nThree.\nFour.\n" {
			t.Errorf("offset %s:\n%s\n%s", offset, &srt, &text)
		}
	}
}

func BenchmarkTwoHoursOfCues(b *testing.B) {
	finals := script(
		"en",
		strings.Repeat("We took the | early train to | the coast, and my | sister met us there |", 1700),
	)
	for b.Loop() {
		cuesOf(standard, finals)
	}
}

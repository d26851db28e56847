package subtitle

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/ledger"
)

var standard = LayoutOf(&ledger.Header{})

// said makes an utterance from the edges of its spans of speech, in ms.
func said(number int, text string, edges ...ledger.Millis) ledger.Utterance {
	u := ledger.Utterance{Number: number, Text: text, Audio: ledger.Span{Start: edges[0], End: edges[len(edges)-1]}}
	for edge := range slices.Chunk(edges, 2) {
		u.Speech = append(u.Speech, ledger.Span{Start: edge[0], End: edge[1]})
	}
	return u
}

func export(t *testing.T, format string, utterances ...ledger.Utterance) string {
	t.Helper()
	var out strings.Builder
	if err := Export(&out, format, &ledger.Run{Utterances: utterances}, standard); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCues(t *testing.T) {
	for _, c := range []struct {
		name       string
		utterances []ledger.Utterance
		want       string
	}{
		{
			"a short cue stays its minimum, but delays the next only a little",
			[]ledger.Utterance{said(0, "Yes.", 0, 200), said(1, "No.", 600, 800), said(2, "Later.", 3_700_000, 3_702_000)},
			"00:00:00.000 --> 00:00:00.850\nYes.\n\n00:00:00.850 --> 00:00:01.850\nNo.\n\n01:01:40.000 --> 01:01:42.000\nLater.",
		},
		{
			"a long silence divides an utterance, and a cough gets no word",
			[]ledger.Utterance{said(0, "Wait for it, here it comes now.", 0, 60, 5000, 6300, 36000, 37500)},
			"00:00:05.000 --> 00:00:06.300\nWait for it,\n\n00:00:36.000 --> 00:00:37.500\nhere it comes now.",
		},
		{
			"a long utterance is cut at its comma, which is timed by the pause",
			[]ledger.Utterance{said(0, "When the rain finally stopped and the sun came out, we walked back to the village with Mr. Hale and his friends.", 0, 3500, 3900, 7500)},
			"00:00:00.000 --> 00:00:03.500\nWhen the rain finally stopped\nand the sun came out,\n\n00:00:03.900 --> 00:00:07.500\nwe walked back to the village\nwith Mr. Hale and his friends.",
		},
		{
			"text without detected speech does not reach back over the silence",
			[]ledger.Utterance{{Text: "Quiet", Audio: ledger.Span{End: 60000}}},
			"00:00:58.500 --> 00:01:00.000\nQuiet",
		},
	} {
		if got, want := export(t, VTT, c.utterances...), "WEBVTT\n\n"+c.want+"\n\n"; got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	u := said(0, "<b>a</b> {\\an8}\n\n2\n0 --> 1 &lt;", 0, 2000)
	for format, want := range map[string]string{
		SRT:  "1\n00:00:00,000 --> 00:00:02,000\n‹b›a‹/b› ❴⧵an8❵ 2 0 --› 1 &lt;\n\n",
		VTT:  "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n&lt;b&gt;a&lt;/b&gt; {\\an8} 2 0 --&gt; 1 &amp;lt;\n\n",
		Text: "<b>a</b> {\\an8} 2 0 --> 1 &lt;\n",
	} {
		if got := export(t, format, u); got != want {
			t.Errorf("%s = %q, want %q", format, got, want)
		}
	}
}

func TestExportTakesItsLayoutFromTheHeader(t *testing.T) {
	run := ledger.Run{Utterances: []ledger.Utterance{said(0, "aaaa bbbb cccc dddd", 0, 1900)}}
	run.Header.Settings = map[string]ledger.Setting{"columns": {Effective: new("10")}, "lines": {Effective: new("1")}, "min-display": {Effective: new("0s")}}
	var out strings.Builder
	want := "1\n00:00:00,000 --> 00:00:01,000\naaaa bbbb\n\n2\n00:00:01,000 --> 00:00:01,900\ncccc dddd\n\n"
	if err := Export(&out, SRT, &run, LayoutOf(&run.Header)); err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", &out, err, want)
	}
	if err := Export(&out, "ass", &run, standard); err == nil {
		t.Error("an unknown format was accepted")
	}
}

// randomTalk is spoken at a human pace, with pauses of every length.
func randomTalk(r *rand.Rand) (talk []ledger.Utterance, silences []span) {
	at := ledger.Millis(0)
	for number := range 1 + r.Intn(8) {
		text, spans := randomText(r, 30), 1+r.Intn(4)
		var edges []ledger.Millis
		for range spans {
			length := ledger.Millis(width(words(text)) * (50 + r.Intn(40)) / spans)
			pause := []ledger.Millis{100, 500, 1400, 4000, 30000}[r.Intn(5)]
			edges, at = append(edges, at, at+length), at+length+pause
			if pause >= 4000 {
				silences = append(silences, span{(at - pause).Duration(), at.Duration()})
			}
		}
		talk = append(talk, said(number, text, edges...))
	}
	return talk, silences
}

func TestCuesAreOrderedFitAndKeepEveryWord(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		layout := Layout{Columns: 10 + r.Intn(50), Lines: 1 + r.Intn(3), MinDisplay: time.Duration(r.Intn(3)) * time.Second}
		talk, silences := randomTalk(r)
		maker := cueMaker{layout: layout}
		var cues []cue
		var spoken []spokenWord
		var heard, shown string
		for _, u := range talk {
			if r.Intn(2) == 0 {
				giveWordTimes(r, &u)
			}
			cues, heard = append(cues, maker.add(&u)...), heard+u.Text
			spoken = append(spoken, spokenWords(&u, layout.Columns)...)
		}
		free := time.Duration(0)
		for _, c := range append(cues, maker.pending()...) {
			spans := slices.ContainsFunc(silences, func(s span) bool {
				return c.start < s.end-time.Second && c.end > s.end-time.Second
			})
			late, early := c.start-spoken[0].start, spoken[len(c.said)-1].end-c.end
			timely := c.start >= free && c.end > c.start && late <= 300*time.Millisecond && early < time.Millisecond
			if !timely || spans || len(c.lines) > layout.Lines || !wellFormed(t, c.lines, layout.Columns) {
				t.Logf("%+v: cue %v starts %v late and ends %v early, after one to %v", layout, c, late, early, free)
				return false
			}
			free, shown, spoken = c.end, shown+unspaced(c.lines...), spoken[len(c.said):]
		}
		return shown == unspaced(heard)
	})
}

// giveWordTimes times most words of u, evenly over its first span of speech.
func giveWordTimes(r *rand.Rand, u *ledger.Utterance) {
	texts, speech := strings.Fields(u.Text), u.Speech[0]
	each := (speech.End - speech.Start) / ledger.Millis(len(texts))
	for i, text := range texts {
		w := ledger.TimedWord{Text: text}
		if start := speech.Start + each*ledger.Millis(i); r.Intn(5) > 0 {
			w.Audio = &ledger.Span{Start: start, End: start + each}
		}
		u.Words = append(u.Words, w)
	}
}

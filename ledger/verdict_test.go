package ledger_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/ledger"
)

func TestAVerdictSaysWhatToChangeAndWhere(t *testing.T) {
	const slow = "Words wait longest for decoding: 900 ms on average. " +
		"The cause is compute; a smaller --model shortens it."
	for server, want := range map[string]string{
		"builtin": slow, "ws://elsewhere": slow + " Give that flag to `captions serve`.",
	} {
		v := ledgertest.Run{
			Header: ledger.Header{Server: server, Dialect: "captions", Settings: ledgertest.Settings("model", "base")},
			Texts:  slices.Repeat([]string{"one two three four"}, 9), WordTimes: true,
			Decode: []time.Duration{900 * time.Millisecond},
		}.Analysed().Summary.Verdict
		if v == nil || v.Sentence != want {
			t.Errorf("%s: %+v", server, v)
		}
	}
}

func TestWordsHeapedOnOneInstantHaveNoWait(t *testing.T) {
	var analysis ledger.Analysis
	for _, e := range (ledgertest.Run{Texts: []string{"a b c d e f"}, WordTimes: true}).Events() {
		if e.Type == ledger.TypeFinal {
			words := *e.Text.Words
			for i := range 3 {
				words[i].Start, words[i].End = words[3].Start, words[3].Start
			}
			words[5].End = words[5].Start // a lone short word is no fault
		}
		analysis.Add(e)
	}
	var timed []string
	for _, word := range analysis.Finish().Utterances[0].Words {
		if word.Shown != nil {
			timed = append(timed, word.Text)
		}
	}
	if got := strings.Join(timed, " "); got != "d e f" {
		t.Errorf("timed %q", got)
	}
}

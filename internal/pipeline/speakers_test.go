package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/internal/speaker"
	"captions/ledger"
)

// byInitial labels each word with its first letter, and takes 5 ms.
func byInitial(final ledger.Text, _ ledger.Micros) []ledger.Text {
	time.Sleep(5 * time.Millisecond)
	var words ledger.Words
	for word := range strings.FieldsSeq(final.Text) {
		words = append(words, ledger.Word{Text: word, Speaker: word[:1]})
	}
	final.Words = &words
	return speaker.AsGiven(final)
}

func TestCutFinalsKeepTheirOrder(t *testing.T) {
	final := func(n int, text string) asr.Result { return asr.Result{Utterance: n, Text: text, Final: true} }
	labelled := final(0, "a b")
	labelled.Speaker = "S"
	for name, c := range map[string]struct {
		results []asr.Result
		want    []string
	}{
		"later numbers move up": {
			[]asr.Result{final(0, "a b a"), {Utterance: 1, Text: "b"}, final(1, "b")},
			[]string{"0 a: a at 5", "1 b: b at 5", "2 a: a at 5", "3 : b at 5", "3 b: b at 10"},
		},
		"a reopened final does not repeat what was cut off": {
			[]asr.Result{final(0, "a a, b"), {Text: "A a b b"}, final(0, "a a b b c"), final(0, "a a b b c c")},
			[]string{
				"0 a: a a, at 5", "1 b: b at 5", "1 : b b at 5", "1 b: b b at 10", "2 c: c at 10", "2 c: c c at 15",
			},
		},
		"the next number is taken": {
			[]asr.Result{{Utterance: 1, Text: "c"}, final(0, "a b b")},
			[]string{"1 : c at 0", "0 b: a b b at 5"},
		},
		"a server's labels stand alone": {
			[]asr.Result{labelled, final(1, "a b")},
			[]string{"0 S: a b at 0", "1 : a b at 0"},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			began := time.Now()
			recorder := ledger.NewRecorder(ledger.Header{}, began, func(e ledger.Event) {
				if x := e.Text; x != nil {
					got = append(got, fmt.Sprintf("%d %s: %s at %v", x.Utterance, x.Speaker, x.Text, e.T.Millis()))
				}
			})
			texts := transcript{recorder: recorder, open: map[int]ledger.Text{}, speakers: speakers{label: byInitial}}
			for _, r := range c.results {
				texts.add(r, began, 0)
			}
			recorder.Close(ledger.End{})
			if !slices.Equal(got, c.want) {
				t.Errorf("%s:\ngot  %q\nwant %q", name, got, c.want)
			}
		})
	}
}

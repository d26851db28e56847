package pipeline

import (
	"slices"
	"testing"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/ledger"
)

func TestShortWordAfterACutIsSentAgain(t *testing.T) {
	const final, end = 2 * time.Second, 2250 * time.Millisecond
	for cut, want := range map[bool]time.Duration{true: final, false: end} {
		for _, edgeFirst := range []bool{true, false} {
			b := &backlog{}
			b.addEdges([]capture.Edge{{Speech: true}})
			if edgeFirst {
				b.addEdges([]capture.Edge{{Pos: end}})
			}
			b.addText(new(final), cut, false)
			b.addEdges([]capture.Edge{{Pos: end}})
			if from, owed := b.firstUnsettled(); from != want || owed != cut {
				t.Errorf("cut %v, edge first %v: would send from %v (%v), want %v", cut, edgeFirst, from, owed, want)
			}
		}
	}
}

func TestEarlierIsTheLastWordsWithTheirOwnAudio(t *testing.T) {
	b := &backlog{}
	words := ledger.Words{}
	for i, text := range []string{"one", " two", " three", " four", " five"} {
		at := time.Duration(i) * time.Second
		pcm := slices.Repeat([]float32{float32(i + 1)}, capture.Rate)
		b.items = append(b.items, item{Chunk: capture.Chunk{Pos: at, Length: time.Second, PCM: pcm}})
		words = append(words, ledger.Word{Text: text, End: ledger.ToMicros(at + time.Second/2)})
	}
	final := asr.Result{Reason: ledger.EndedByLength, Start: new(time.Duration), End: new(4500 * time.Millisecond)}
	final.Words = &words
	e := b.earlier(final)
	if e.Text != " three four five" || len(e.PCM) != 3*capture.Rate ||
		!slices.Equal(slices.Compact(e.PCM), []float32{2, 3, 4, 5}) {
		t.Errorf("%q with %d samples", e.Text, len(e.PCM))
	}
	if final.Reason = ledger.EndedBySilence; b.earlier(final) != nil {
		t.Error("a phrase that ended in a pause is carried over")
	}
}

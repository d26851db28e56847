package ledger

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// saidInTurn returns an utterance whose words take 300 ms each.
func saidInTurn(text string) Utterance {
	u := Utterance{Text: text}
	for i, t := range tokenize(text) {
		audio := &Span{Millis(300 * i), Millis(300*i + 300)}
		u.Words = append(u.Words, TimedWord{Text: t.text, Joined: t.joined, Audio: audio, Shown: &WordWait{}})
	}
	return u
}

func TestRewordedWordsTakeTheTimeOfThoseTheyReplace(t *testing.T) {
	for _, c := range []struct {
		heard, written string
		ends           []Millis
	}{
		{"we use cooper netties daily", "We use Kubernetes daily.", []Millis{300, 600, 1200, 1500}},
		{"um we go", "we go", []Millis{600, 900}},
		{"a b c d", "a x b c d", []Millis{300, 450, 600, 900, 1200}},
		{"a b c d", "d x y z", []Millis{300, 600, 900, 1200}},
		{"我是张三", "我是章三", []Millis{300, 600, 900, 1200}},
	} {
		var ends []Millis
		for _, w := range saidInTurn(c.heard).Reworded(c.written).Words {
			ends = append(ends, w.Audio.End)
		}
		if !slices.Equal(ends, c.ends) {
			t.Errorf("%q as %q: words end at %v, want %v", c.heard, c.written, ends, c.ends)
		}
	}
}

func TestAnyEditKeepsWordsInOrderAndFiguresAsHeard(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func() string {
			words := make([]string, 1+random.IntN(9))
			for i := range words {
				words[i] = string(rune('a' + random.IntN(6)))
			}
			return strings.Join(words, " ")
		}
		u := saidInTurn(some())
		u.Written = new(some())
		var reached Millis
		for _, w := range u.AsWritten().Words {
			if w.Audio == nil || w.Audio.Start < reached || w.Audio.End <= w.Audio.Start ||
				w.Audio.End > Millis(300*len(u.Words)) {
				t.Fatalf("%q as %q: %q is at %v, after %v", u.Text, *u.Written, w.Text, w.Audio, reached)
			}
			reached = w.Audio.End
		}
		var labels []string
		for i, w := range (&Run{Utterances: []Utterance{u}}).Relabelled().Utterances[0].Words {
			if labels = append(labels, strings.Fields(w.Text)...); w.Shown != u.Words[i].Shown {
				t.Fatalf("%q as %q: word %d has another wait", u.Text, *u.Written, i)
			}
		}
		if got := strings.Join(labels, " "); got != *u.Written {
			t.Fatalf("%q as %q is labelled %q", u.Text, *u.Written, got)
		}
	}
}

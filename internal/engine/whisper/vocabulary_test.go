package whisper

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestContendersAreTheHighestLogitsWithinTheGap(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 200 {
		logits, spread := make([]float32, 1+random.IntN(300)), 10*random.Float64()
		want := make([]int, len(logits))
		for token := range logits {
			logits[token], want[token] = float32(spread*random.NormFloat64()), token
		}
		slices.SortFunc(want, func(a, b int) int { return cmp.Compare(logits[b], logits[a]) })
		bar := logits[want[0]] - contenderGap
		want = slices.DeleteFunc(want[:min(len(want), mostContenders)], func(token int) bool { return logits[token] < bar })
		if got := contenders(logits); !slices.Equal(got, want) {
			t.Fatalf("contenders = %v, want %v", got, want)
		}
	}
}

func TestLetterCasesCountTogether(t *testing.T) {
	vocabulary := tokenizer{pieces: []string{" Dance", " then", " Then", "\xe5", "\xe6"}}
	for _, c := range []struct {
		p           []float32 // the last is End's
		want        int
		probability float32
	}{
		{[]float32{0.375, 0.1875, 0.25, 0, 0, 0}, 2, 0.4375},
		{[]float32{0.375, 0, 0, 0.25, 0.25, 0}, 0, 0.375},
		{[]float32{0.25, 0, 0, 0, 0, 0.5}, 5, 0.5},
	} {
		if got := vocabulary.likeliest([]int{0, 1, 2, 3, 4, 5}, c.p); got != (option{c.want, c.probability}) {
			t.Errorf("of %v the likeliest is %+v, want %d with %v", c.p, got, c.want, c.probability)
		}
	}
}

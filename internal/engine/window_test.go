package engine

import (
	"testing"
	"time"

	"captions/internal/engine/model"
)

func TestPartialsHoldBackGuesses(t *testing.T) {
	word := func(text string, at time.Duration, probability float32) model.Word {
		return model.Word{Text: " " + text, First: samples(at), Last: samples(at), Probability: probability}
	}
	earlier := []model.Word{word("Tomorrow.", 0, 1)}
	previous := []model.Word{word("but", 1700*ms, 0.1), word("he", 1800*ms, 0.1)}
	for want, words := range map[string][]model.Word{
		"Zarathustra spoke": {word("Zarathustra", 1000*ms, 0.1), word("spoke", 1900*ms, 0.9)},
		"the":               {word("the", 1600*ms, 0.9), word("moor", 1800*ms, 0.2), word("in", 1900*ms, 0.9)},
		"But":               {word("But", 1700*ms, 0.2), word("she", 1800*ms, 0.2)},
		"":                  {word("tomorrow", 1900*ms, 0.5)},
		"no no":             {word("no", 1600*ms, 0.9), word("no", 1800*ms, 0.95), word("no", 1950*ms, 0.5)},
	} {
		if got := model.Text(likely(earlier, previous, words, samples(2*time.Second), true)); got != want {
			t.Errorf("showed %q, want %q", got, want)
		}
	}
}

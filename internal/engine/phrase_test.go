package engine

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/engine/model"
)

func TestAPhraseClosesAtAMarkOnceItsWordsAreDecided(t *testing.T) {
	for text, want := range map[string]int{
		"a b c d, e f g":              4,
		"a b c d, e":                  0, // too little has been heard after it
		"a, b c d e":                  0, // too short
		"a b c ~d, e f g":             0, // a doubtful word waits for more
		"a b c d, e f. g h i":         6,
		"a b c d e f g h i j k l m n": 12, // no mark, but long
	} {
		var words []model.Word
		var at int64
		for field := range strings.FieldsSeq(text) {
			w := model.Word{Text: field, Probability: 1, Start: at, First: at, Last: at, End: at + samples(wordLength)}
			if field[0] == '~' {
				w.Probability = 0.3
			}
			words, at = append(words, w), w.End
		}
		if got := phraseLength(words, at, false); got != want {
			t.Errorf("%q closes after %d words, want %d", text, got, want)
		}
	}
}

func TestRunningSpeechGetsFinalsAndLosesNoWordFromTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{EndpointAuto: true}, parts{decoder: &fakeDecoder{fixed: 30 * ms}})
		speech := new(script).say(80)
		r.play(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() {
			t.Errorf("text = %s", r.text())
		}
		var closed, shown int
		for i, x := range r.results {
			count := closed + len(strings.Fields(x.Text))
			if x.Final {
				if wait := x.at - time.Duration(closed+1)*wordLength; wait > longestPhrase+2*heardAfter {
					t.Errorf("word %d waited %v for its final", closed, wait)
				}
				closed = count
			}
			if i+1 < len(r.results) && r.results[i+1].at == x.at {
				continue // the rest of a closed phrase follows at once
			}
			if count < shown {
				t.Errorf("at %v the screen went from %d words to %d", x.at, shown, count)
			}
			shown = count
		}
	})
}

func TestASlowModelNeverLeavesTheViewerWithoutText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{EndpointAuto: true}, parts{
			decoder: &fakeDecoder{fixed: 6 * time.Second}, partialDecoder: &fakeDecoder{fixed: 30 * ms}, partialName: "base",
		})
		speech := new(script).say(100)
		r.play(speech.pcm)
		r.flush(t)
		var last time.Duration
		for _, x := range r.results {
			if x.at-last > defaultMaxLag/2+500*ms {
				t.Errorf("no text from %v to %v", last, x.at)
			}
			last = x.at
		}
		if notes := r.told(NoteModel); r.text() != speech.text() || len(notes) != 1 || r.worstLag > defaultMaxLag {
			t.Errorf("lag reached %v with notes %v: %s", r.worstLag, notes, r.text())
		}
	})
}

func TestLoadingASmallerModelDoesNotHoldUpTheFinals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: tooSlow}, smaller: func() (model.Decoder, string) {
			time.Sleep(5 * time.Second)
			return &fakeDecoder{rate: 0.02}, "tiny"
		}})
		r.play(new(script).say(100).pcm)
		r.flush(t)
		if len(r.told(NoteModel)) != 1 || r.worstLag > defaultMaxLag {
			t.Errorf("lag reached %v with notes %v", r.worstLag, r.notices)
		}
	})
}

func TestFillersAreLeftOutOfEnglishOnly(t *testing.T) {
	words := []model.Word{{Text: " Um,"}, {Text: " halb"}, {Text: " uh..."}, {Text: " acht"}}
	for language, want := range map[string]string{"en": "Halb acht", "de": "Um, halb uh... acht"} {
		if got := model.Text(withoutFillers(words, language)); got != want {
			t.Errorf("in %s: %q", language, got)
		}
	}
}

func TestWordsThatLookLikeFillersStay(t *testing.T) {
	var words []model.Word
	for text := range strings.FieldsSeq("5 hmm, mm ahh... AAA a HMM Mmm, am uh-huh") {
		words = append(words, model.Word{Text: " " + text})
	}
	if got := model.Text(withoutFillers(words, "en")); got != "5 mm AAA a HMM Am uh-huh" {
		t.Errorf("kept %q", got)
	}
}

func TestAPartialThatStartsOverIsCut(t *testing.T) {
	word := func(text string, at time.Duration) model.Word {
		return model.Word{Text: " " + text, First: samples(at)}
	}
	said := []model.Word{word("we", 0), word("went", 300*ms), word("home", 1200*ms)}
	words := []model.Word{word("then", 2000*ms), word("we", 2200*ms), word("went", 300*ms)}
	if got := model.Text(withoutRestart(said, words, 0)); got != "then" {
		t.Errorf("kept %q", got)
	}
	echo := []model.Word{word("went", 2100*ms), word("home", 1200*ms)}
	if got := withoutRestart(said, echo, samples(1600*ms)); len(got) > 0 {
		t.Errorf("kept %q of the utterance before", model.Text(got))
	}
}

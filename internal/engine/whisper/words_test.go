package whisper

import (
	"slices"
	"testing"

	"captions/internal/engine/model"
)

type token struct {
	text  string
	frame int
}

func TestWriter(t *testing.T) {
	for name, c := range map[string]struct {
		tokens []token
		want   []string
	}{
		"pieces and punctuation join their word": {
			[]token{{" Zar", 5}, {"ah", 12}, {",", 140}, {" hi", 30}}, []string{" Zarah,", " hi"}},
		"a character split between tokens": {
			[]token{{"广", 5}, {"\xe5\xb7", 15}, {"\x9e", 15}, {"。", 20}}, []string{"广", "州。"}},
		"half a character at the end": {
			[]token{{"广", 5}, {"\xe5\xb7", 15}}, []string{"广"}},
		"a restart is cut": {
			[]token{{" Who", 5}, {" then", 20}, {"?", 30}, {" Who", 6}, {" then", 20}, {"?", 30}, {" Who", 5}, {" else", 60}},
			[]string{" Who", " then?"}},
		"words really said twice stay": {
			[]token{{" Who", 5}, {" then", 20}, {"?", 30}, {" Who", 50}, {" then", 70}}, []string{" Who", " then?", " Who", " then"}},
		"words found in the padding are cut": {
			[]token{{" Stop", 5}, {" Thank", 130}, {" you", 150}}, []string{" Stop"}},
		"a hum is cut short": {
			[]token{{" M", 5}, {"mm", 6}, {"mm", 7}, {"mm", 8}, {"mm", 9}}, []string{" Mmm"}},
		"digits may repeat": {
			[]token{{" 1", 5}, {"000", 20}, {"000", 40}}, []string{" 1000000"}},
		"one slip of attention is forgiven": {
			[]token{{" the", 5}, {" cat", 20}, {" the", 5}, {" dog", 60}}, []string{" the", " cat", " the", " dog"}},
	} {
		w := newWriter(model.Request{Clips: []model.Clip{{PCM: make([]float32, 100*model.Step)}}})
		for id, tok := range c.tokens {
			if !w.add(id, tok.text, 1, place{frame: tok.frame}) {
				break
			}
		}
		var got []string
		for _, word := range w.finish() {
			got = append(got, word.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWordsArePlacedInTheirClip(t *testing.T) {
	w := newWriter(model.Request{Clips: []model.Clip{{PCM: make([]float32, 10*model.Step)}, {Start: 500 * model.Step, PCM: make([]float32, 10*model.Step)}}})
	w.add(0, " a", 1, place{frame: 13})
	if got := w.finish()[0].First; got != 503*model.Step {
		t.Errorf("frame 13 is at sample %d, want %d", got, 503*model.Step)
	}
}

func TestAMarkAfterTheWordsGivenBeginsNoWord(t *testing.T) {
	w := newWriter(model.Request{Clips: []model.Clip{{PCM: make([]float32, 100*model.Step)}}, Said: []model.Word{{Text: " quoth"}}, Open: true})
	if w.add(0, ".", 0.3, place{frame: 10}); !w.owed() {
		t.Error("a full stop alone may end the text")
	}
	w.add(1, " Tell", 0.9, place{frame: 40})
	if words := w.finish(); len(words) != 1 || words[0].Text != " Tell" || w.owed() {
		t.Errorf("words = %+v", words)
	}
}

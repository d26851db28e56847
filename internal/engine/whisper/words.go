package whisper

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"captions/internal/engine/model"
	"captions/internal/spacing"
)

func tokensOf(words []model.Word) []int {
	var tokens []int
	for _, w := range words {
		tokens = append(tokens, w.Tokens...)
	}
	return tokens
}

// A writer gathers tokens into words, and notices when the decoder has left
// the audio behind.
type writer struct {
	clips       []model.Clip
	open        bool
	translates  bool
	said        int          // how many of words were given
	words       []model.Word // the last may still grow
	afterSpeech bool         // the last token was part of a word, not punctuation
	piece       model.Word   // tokens that do not yet end on a whole character
}

func newWriter(r model.Request) *writer {
	return &writer{
		clips: r.Clips, open: r.Open, translates: r.Translate, said: len(r.Said), words: slices.Clone(r.Said),
	}
}

func (w *writer) end() int64 { return w.clips[len(w.clips)-1].End() }

// owed reports whether the text may not end yet. After the full stop of a
// sentence it was given, Whisper would rather end than try a word just begun.
func (w *writer) owed() bool { return w.open && w.said > 0 && len(w.words) == w.said }

// expect takes the probability that the text so far is a finished sentence.
func (w *writer) expect(finished float32) {
	if w.afterSpeech {
		w.words[len(w.words)-1].Finished = finished
	}
}

// add takes the next token, and reports whether more are wanted.
func (w *writer) add(token int, text string, probability float32, at place) bool {
	p := &w.piece
	w.afterSpeech = false
	p.Last = position(w.clips, at.frame)
	start, end := span(w.clips, at.from, at.to)
	if len(p.Tokens) == 0 {
		p.First, p.Start, p.Probability = p.Last, start, 1
	}
	p.End = end
	p.Text, p.Tokens, p.Probability = p.Text+text, append(p.Tokens, token), min(p.Probability, probability)
	if endsMidCharacter(p.Text) {
		return true
	}
	piece := *p
	*p = model.Word{}
	piece.Text = strings.ToValidUTF8(piece.Text, "")

	if len(w.words) == w.said && w.said > 0 && strings.Trim(piece.Text, model.ClosingMarks) == "" {
		return true // it closes the words given, and begins none
	}
	first, _ := utf8.DecodeRuneInString(piece.Text)
	if len(w.words) == w.said || first == ' ' || spacing.Unspaced(first) {
		if w.restarted() {
			return false
		}
		w.words, w.afterSpeech = append(w.words, piece), true
		return !w.open || piece.First < w.end()+overrun
	}
	word := &w.words[len(w.words)-1]
	word.Text, word.Tokens = word.Text+piece.Text, append(word.Tokens, piece.Tokens...)
	if strings.ContainsFunc(piece.Text, model.Spoken) {
		word.Last, word.End, word.Probability = piece.Last, piece.End, min(word.Probability, piece.Probability)
		w.afterSpeech = true
	}
	// A hum is spelled with no end. Digits may really repeat.
	if short := withoutDrawl(word.Text); short != word.Text {
		word.Text, word.Tokens = short, word.Tokens[:len(word.Tokens)-len(piece.Tokens)]
		return false
	}
	return len(word.Tokens) < longestWord
}

// withoutDrawl cuts a word where one to three letters begin to come for the fifth time in a row.
func withoutDrawl(word string) string {
	const most = 4
	letters := []rune(word)
	for size := 1; size <= 3; size++ {
		run := 0
		for i := size; i < len(letters); i++ {
			run++
			if letters[i] != letters[i-size] || unicode.IsDigit(letters[i]) {
				run = 0
			}
			if run >= most*size && slices.ContainsFunc(letters[i-size:i], unicode.IsLetter) {
				return strings.TrimRight(string(letters[:i+1-run+size]), "-")
			}
		}
	}
	return word
}

func endsMidCharacter(text string) bool {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			return !utf8.FullRuneInString(text[i:])
		}
	}
	return false
}

const (
	longestWord = 48                         // tokens; more is a loop with no spaces
	samePlace   = model.SampleRate * 6 / 100 // no word is said twice within this
	overrun     = model.SampleRate / 10      // a word found this far past the audio was not heard in it
)

// echo reports whether word number i has no audio of its own: it lies past
// the end, or is an earlier word heard again in the same place. A word that
// is really said twice is heard in two places.
func (w *writer) echo(i int) bool {
	word := w.words[i]
	if word.First >= w.end()+overrun {
		return true
	}
	for _, earlier := range w.words[:i] {
		if word.First < earlier.First+samePlace && word.Sounds(earlier) {
			return true
		}
	}
	return false
}

// echoes counts the echoes that end the text.
func (w *writer) echoes() int {
	n := 0
	for i := len(w.words) - 1; i >= w.said && w.echo(i); i-- {
		n++
	}
	return n
}

// restarted reports whether the text is looping. One or two echoes may be the
// attention's slips, but not three in a row.
func (w *writer) restarted() bool { return w.echoes() >= 3 }

// finish returns the new words, without a restart or a broken character.
func (w *writer) finish() []model.Word {
	words := w.words[w.said:]
	if !w.translates || w.restarted() { // a translation's last words need have no place of their own
		words = words[:len(words)-w.echoes()]
	}
	for i := range words {
		tighten(&words[i])
	}
	return words
}

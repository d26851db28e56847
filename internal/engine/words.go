package engine

import (
	"regexp"
	"strings"

	"captions/internal/engine/model"
	"captions/internal/spacing"
	"captions/ledger"
)

// wordPattern matches a word with the space and the opening marks before it, and the marks after.
// Each Chinese or Japanese character is a word.
var wordPattern = regexp.MustCompile(`[^\pL\pN\pM]*(?:[` + spacing.Characters + `][ー\pM]*|` +
	`[^\s` + spacing.Characters + `]+)[^\pL\pN\pM\s\p{Ps}\p{Pi}]*(?:[^\pL\pN\pM]+$)?`)

// splitWords returns pieces that join to text.
func splitWords(text string) []string { return wordPattern.FindAllString(text, -1) }

func countSpoken(text string) (count int) {
	for _, r := range text {
		if model.Spoken(r) {
			count++
		}
	}
	return count
}

// timeWords gives each word of text its time. The text is that of words, perhaps in another
// script or with other marks, so the two are matched letter by letter.
func timeWords(text string, words []model.Word, from, to int64) *ledger.Words {
	type span struct{ start, end int64 }
	var letters []span
	for _, w := range words {
		count := int64(countSpoken(w.Text))
		for i := range count {
			letters = append(letters, span{w.Start + (w.End-w.Start)*i/count, w.Start + (w.End-w.Start)*(i+1)/count})
		}
	}
	if len(letters) == 0 {
		return nil
	}
	var timed ledger.Words
	at, total := 0, max(1, countSpoken(text))
	letter := func(i int) span { return letters[min(max(0, i)*len(letters)/total, len(letters)-1)] }
	for _, piece := range splitWords(text) {
		start := min(max(letter(at).start, from), to)
		at += countSpoken(piece)
		from = min(max(letter(at-1).end, start), to)
		timed = append(timed, ledger.Word{Text: piece, Start: micros(start), End: micros(from)})
	}
	return &timed
}

func micros(position int64) ledger.Micros { return ledger.Micros(duration(position).Microseconds()) }

// bare is a word without case or marks.
func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !model.Spoken(r) }))
}

package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"captions/internal/engine/model"
)

var longNumber = regexp.MustCompile(`\d{6,}`)

// recount listens again, digit by digit, to each long number with a repeat in it. Whisper writes
// several digits in one token, and loses count. Only the length of the repeats may change.
func (w *wholePass) recount(words []model.Word) []model.Word {
	const margin = 100 * time.Millisecond
	runs := func(digits string) string { return string(slices.Compact([]byte(digits))) }
	for i, word := range words {
		number := longNumber.FindString(word.Text)
		if runs(number) == number || word.Probability >= strongCertainty {
			continue
		}
		to := w.consumed
		if i+1 < len(words) {
			to = words[i+1].Start
		}
		r := w.part(word.Start-samples(margin), to)
		r.Listen, r.Digits = false, true
		digits := strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return r
			}
			return -1
		}, model.Text(w.attempt(r).Words))
		if runs(digits) == runs(number) && len(digits) > len(number) {
			words[i].Text = strings.Replace(word.Text, number, digits, 1)
		}
	}
	return words
}

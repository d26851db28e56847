package model

import (
	"strings"
	"unicode"
)

// A Word is a word with its leading space and its punctuation or, in scripts
// without spaces, the fewest tokens that make whole characters.
type Word struct {
	Text        string
	Tokens      []int   // the model's own spelling of it
	Probability float32 // of its least likely spoken token
	// Finished is the probability that a sentence ends with it, rather than going on.
	Finished float32
	// First and Last are about where its first and last tokens are spoken.
	First, Last int64
	// Start and End bound it.
	Start, End int64
}

// ClosingMarks belong to the word before them.
const ClosingMarks = ",.;:!?，。、；：！？"

// Text joins words, without punctuation that closes the words before them.
func Text(words []Word) string {
	var b strings.Builder
	for _, w := range words {
		b.WriteString(w.Text)
	}
	return strings.TrimSpace(strings.TrimLeft(b.String(), " "+ClosingMarks))
}

// Spoken is true of what is not a mark or a space.
func Spoken(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// Sounds reports whether two words differ only in case and punctuation.
func (w Word) Sounds(like Word) bool {
	silent := func(r rune) bool { return !Spoken(r) }
	return strings.EqualFold(strings.TrimFunc(w.Text, silent), strings.TrimFunc(like.Text, silent))
}

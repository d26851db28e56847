// Package spacing knows which scripts put no spaces between words.
// It imports nothing of the project, so any package may use it.
package spacing

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Characters is what IsCharacter accepts, for use within a regular expression's brackets.
const Characters = `\p{Han}\p{Hiragana}\p{Katakana}`

// IsCharacter is true of Chinese and Japanese characters, each of which counts as a word.
func IsCharacter(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

// Unspaced is true of scripts that put no spaces between words.
func Unspaced(r rune) bool {
	return IsCharacter(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

// Tight is Unspaced with the marks of such scripts, which Unicode assigns to none.
func Tight(r rune) bool {
	return Unspaced(r) || strings.ContainsRune("ー。，、？！：；「」『』（）《》", r)
}

// Between returns what joins two texts: a space, unless their script has none.
func Between(before, after string) string {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	if before == "" || after == "" || Tight(last) && Tight(first) {
		return ""
	}
	return " "
}

// Join returns one text after the other.
func Join(before, after string) string { return before + Between(before, after) + after }

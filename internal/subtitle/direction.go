package subtitle

import (
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/unicode/bidi"
)

var rightToLeftScripts = strings.Fields("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa")

// RightToLeft reports whether an utterance runs right to left. Text in scripts of one direction has that one.
// Mixed text has that of its language, since its first word may be a foreign name; without one, that of most words.
func RightToLeft(code, text string) bool {
	var leftward, rightward int
	for word := range strings.FieldsSeq(text) {
		switch rtl, found := firstLetter(word); {
		case rtl:
			leftward++
		case found:
			rightward++
		}
	}
	if leftward == 0 || rightward == 0 {
		return leftward > 0
	}
	if tag, err := language.Parse(code); err == nil && tag != language.Und {
		script, _ := tag.Script()
		return slices.Contains(rightToLeftScripts, script.String())
	}
	return leftward >= rightward
}

// firstLetter returns the direction of the first character that has one.
func firstLetter(text string) (rtl, found bool) {
	for _, r := range text {
		switch letter, _ := bidi.LookupRune(r); letter.Class() {
		case bidi.R, bidi.AL:
			return true, true
		case bidi.L:
			return false, true
		default:
		}
	}
	return false, false
}

// directed starts a line with an invisible letter, if a reader that goes by its first letter would get it wrong.
func directed(line string, rtl bool) string {
	switch guess, _ := firstLetter(line); {
	case guess == rtl:
		return line
	case rtl:
		return "\u200f" + line
	}
	return "\u200e" + line
}

// embedded makes a line run right to left even in a player that sets every line left to right.
func embedded(line string) string { return "\u202b" + directed(line, true) + "\u202c" }

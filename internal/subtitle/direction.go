package subtitle

import (
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/unicode/bidi"
)

// rightToLeftMark is an invisible letter that runs right to left.
const rightToLeftMark = "\u200f"

var rightToLeftScripts = strings.Fields("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa")

// RightToLeft reports whether an utterance runs right to left. Its language decides, since its first word may be a
// foreign name. Without a language, most of its words do. Text with no such letter never does.
func RightToLeft(code, text string) bool {
	var leftward, rightward int
	for word := range strings.FieldsSeq(text) {
		for _, r := range word {
			letter, _ := bidi.LookupRune(r)
			if class := letter.Class(); class == bidi.R || class == bidi.AL {
				leftward++
				break
			} else if class == bidi.L {
				rightward++
				break
			}
		}
	}
	if leftward == 0 {
		return false
	}
	// A run's language may be fixed or guessed wrongly, while the server writes what it hears.
	if tag, err := language.Parse(code); err == nil && tag != language.Und && rightward > 0 {
		script, _ := tag.Script()
		return slices.Contains(rightToLeftScripts, script.String())
	}
	return leftward >= rightward
}

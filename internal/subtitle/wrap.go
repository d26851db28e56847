package subtitle

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"captions/internal/plain"
)

// A word is text that no line break divides, with the space after it, if any.
// In Chinese and Japanese that is mostly one character.
type word struct {
	text string
	// width leaves out the space, which takes no room at the end of a line.
	width int
}

func newWord(text string) word { return word{text, uniseg.StringWidth(strings.TrimSuffix(text, " "))} }

// advance is the room that w takes when another word follows.
func (w word) advance() int {
	if strings.HasSuffix(w.text, " ") {
		return w.width + 1
	}
	return w.width
}

// clean returns text as one line with single spaces and no control characters.
func clean(text string) string { return strings.Join(strings.Fields(plain.Line(text)), " ") }

// words divides text where Unicode's line-breaking rules (UAX #14) allow.
func words(text string) []word {
	var all []word
	text = clean(text)
	for start, end, state := 0, 0, -1; end < len(text); {
		var segment string
		segment, _, _, state = uniseg.FirstLineSegmentInString(text[end:], state)
		// The rules let some closing marks start a line after a space.
		end += len(segment)
		if !closes(text[end:]) {
			all, start = append(all, newWord(text[start:end])), end
		}
	}
	return all
}

// closes reports whether text starts with closing punctuation.
func closes(text string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	return unicode.In(r, unicode.Pe, unicode.Pf, unicode.Terminal_Punctuation) || r == '…'
}

// fitted is words, with those wider than a line broken.
func fitted(text string, columns int) []word {
	var all []word
	for _, w := range words(text) {
		if w.width <= columns {
			all = append(all, w)
			continue
		}
		for rest := w.text; rest != ""; {
			head := lineOf(rest, columns)
			all, rest = append(all, newWord(head)), rest[len(head):]
		}
	}
	return all
}

// lineOf returns the characters of text that fill one line, at least one. If it
// can, it leaves no closing punctuation to start the next.
func lineOf(text string, columns int) string {
	end, tidy := 0, 0
	for used, state := 0, -1; end < len(text); {
		var character string
		var width int
		character, _, width, state = uniseg.FirstGraphemeClusterInString(text[end:], state)
		used += width
		if used > columns && end > 0 && character != " " {
			break
		}
		end += len(character)
		if !closes(text[end:]) {
			tidy = end
		}
	}
	if tidy > 0 {
		end = tidy
	}
	return text[:end]
}

// fill returns how many words go on the first line, at least one.
func fill(all []word, columns int) int {
	used := 0
	for i, w := range all {
		if i > 0 && used+w.width > columns {
			return i
		}
		used += w.advance()
	}
	return len(all)
}

func join(all []word) string {
	var text strings.Builder
	for _, w := range all {
		text.WriteString(w.text)
	}
	return strings.TrimSpace(text.String())
}

func wrapWords(all []word, columns int) []string {
	var lines []string
	for len(all) > 0 {
		n := fill(all, columns)
		lines, all = append(lines, join(all[:n])), all[n:]
	}
	return lines
}

// Wrap breaks text into lines of at most the given display width. It fills each
// line in turn, so words added at the end move none before them.
func Wrap(text string, columns int) []string { return wrapWords(fitted(text, columns), columns) }

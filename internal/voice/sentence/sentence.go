// Package sentence cuts text that arrives in tokens into sentences to speak.
package sentence

import (
	"slices"
	"strings"
	"unicode"

	"captions/internal/spacing"
)

// longest is the runes after which text without a sentence end is cut between words.
const longest = 240

const (
	stops     = ".!?…।؟"
	wideStops = "。！？；｡"
	closers   = `"')]*_”’»」』）】》`
	wideRests = "，、："
)

// abbreviations are those that seldom end a sentence. Initials and dotted forms need no entry.
var abbreviations = strings.Fields("mr mrs ms dr prof st mt jr sr vs cf approx ca dept inc ltd fig vol gen sen rev bzw")

// A Splitter holds the text that is not yet known to end a sentence. The zero value is ready to use.
type Splitter struct {
	text []rune
	// checked is the runes known not to end one.
	checked int
}

// Push takes more text, and returns the sentences that it completes. A full stop
// needs the text after it to be told from a decimal point or an abbreviation.
func (s *Splitter) Push(token string) (sentences []string) {
	s.text = append(s.text, []rune(token)...)
	for s.checked < len(s.text) {
		end, known := s.endAt(s.checked)
		if !known {
			break
		}
		s.checked++
		if end > 0 {
			sentences = append(sentences, s.cut(end)...)
		}
	}
	return sentences
}

// Flush returns what is left when the text has ended.
func (s *Splitter) Flush() []string { return s.cut(len(s.text)) }

// cut drops a sentence with nothing to pronounce, which synthesizers refuse.
func (s *Splitter) cut(end int) []string {
	sentence := strings.TrimSpace(string(s.text[:end]))
	s.text, s.checked = s.text[end:], 0
	if !strings.ContainsFunc(sentence, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		return nil
	}
	return []string{sentence}
}

// endAt returns the length of the sentence that rune i ends, or 0.
func (s *Splitter) endAt(i int) (end int, known bool) {
	switch r := s.text[i]; {
	case r == '\n', i >= longest && (unicode.IsSpace(r) || strings.ContainsRune(wideRests, r)):
		return i + 1, true
	case strings.ContainsRune(wideStops, r):
		return s.skip(i, among(wideStops+closers)), true
	case !strings.ContainsRune(stops, r):
		return 0, true
	}
	end = s.skip(i, among(stops+closers))
	switch {
	case end == len(s.text):
		return 0, false
	case spacing.IsCharacter(s.text[end]) && s.text[i] != '.':
		return end, true
	case !unicode.IsSpace(s.text[end]), s.text[i] == '.' && s.abbreviated(i):
		return 0, true
	}
	next := s.skip(end, unicode.IsSpace)
	if next == len(s.text) {
		return 0, false
	}
	numbered := unicode.IsDigit(s.text[next]) && strings.EqualFold(s.wordBefore(i), "no")
	if unicode.IsLower(s.text[next]) || numbered {
		return 0, true
	}
	return end, true
}

// abbreviated reports whether the stop at i follows "Dr", "e.g", an initial, or the number of a list item.
func (s *Splitter) abbreviated(i int) bool {
	word := s.wordBefore(i)
	letters := []rune(word[strings.LastIndex(word, ".")+1:])
	initial := len(letters) == 1 && unicode.IsLetter(letters[0]) && word != "I" && (unicode.IsUpper(letters[0]) || strings.Contains(word, "."))
	item := word != "" && len(word) <= 2 && strings.Trim(word, "0123456789") == "" && strings.TrimSpace(string(s.text[:i])) == word
	return initial || item || slices.Contains(abbreviations, strings.ToLower(word))
}

func (s *Splitter) wordBefore(i int) string {
	start := i
	for start > 0 && !unicode.IsSpace(s.text[start-1]) {
		start--
	}
	return strings.TrimLeft(string(s.text[start:i]), `"'([*“‘`)
}

func (s *Splitter) skip(i int, over func(rune) bool) int {
	for i < len(s.text) && over(s.text[i]) {
		i++
	}
	return i
}

func among(set string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

package asr

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"captions/internal/spacing"
)

// wordPattern matches a word with the space before it. Each Chinese or Japanese character counts as one.
var wordPattern = regexp.MustCompile(
	`\s*(?:[` + spacing.Characters + `]\p{P}*|[^\s` + spacing.Characters + `]+)`)

// splitWords returns pieces that join to text.
func splitWords(text string) []string { return wordPattern.FindAllString(text, -1) }

// bareWords returns text's words without case or punctuation, for comparing.
func bareWords(text string) []string {
	words := splitWords(text)
	for i, word := range words {
		words[i] = strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) }))
	}
	return words
}

// joinWords puts a space between two texts, unless the second starts with punctuation or Chinese.
func joinWords(a, b string) string {
	if first := []rune(clip(b, 4) + " ")[0]; a == "" || b == "" || unicode.Is(unicode.Han, first) || isClosing(first) {
		return clip(a+b, maxText)
	}
	return clip(a+" "+b, maxText)
}

func isClosing(r rune) bool { return strings.ContainsRune(".,;:!?。，、；：！？", r) }

// overlap aligns two readings that start at the same moment, until one of them
// runs out, with the fewest edits. It returns how many words of each that takes.
func overlap(a, b []string) (ofA, ofB int) {
	a, b = a[:min(len(a), remembered)], b[:min(len(b), 2*remembered)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	best := len(a) + len(b) + 1
	consider := func(i, j int) { // later candidates are longer, and win ties
		if row[j] <= best {
			best, ofA, ofB = row[j], i, j
		}
	}
	for i := range a {
		consider(i, len(b))
		above := slices.Clone(row)
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(above[j+1], row[j], above[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			}
		}
	}
	for j := range row {
		consider(len(a), j)
	}
	return ofA, ofB
}

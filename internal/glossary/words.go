package glossary

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"captions/internal/spacing"
)

// A gap is the kind of punctuation between two words.
type gap uint8

const (
	noGap    gap = iota // spaces, hyphens, and dots inside a name
	commaGap            // commas, quotes and brackets
	stopGap             // the end of a sentence, and any punctuation in a script without spaces
)

// A word is the unit of matching: one character in a script without spaces.
type word struct {
	start, end int
	// key is the same for every case and Unicode form of the word.
	key    string
	before gap
}

func split(text string) []word {
	var words []word
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if !isLetter(r) && !leadsWithDot(text, at) {
			at += size
			continue
		}
		w := word{start: at, end: at + wordLength(text[at:])}
		w.key = fold(text[w.start:w.end])
		if len(words) > 0 {
			last := words[len(words)-1]
			w.before = gapOf(text[last.start:last.end], text[last.end:at], r)
		}
		words, at = append(words, w), w.end
	}
	return words
}

// leadsWithDot finds a word such as ".NET".
func leadsWithDot(text string, at int) bool {
	return text[at] == '.' && (at == 0 || text[at-1] == ' ') && unicode.IsLetter(first(text[at+1:]))
}

func wordLength(text string) int {
	previous, length := utf8.DecodeRuneInString(text)
	for length < len(text) {
		r, size := utf8.DecodeRuneInString(text[length:])
		if !unicode.IsMark(r) && (unspaced(first(text)) || !extends(text[:length], previous, r, text[length+size:])) {
			break
		}
		previous, length = r, length+size
	}
	return length
}

// extends reports whether r belongs to the word before it.
func extends(word string, previous, r rune, rest string) bool {
	next := first(rest)
	switch r {
	case '+', '#': // C++ is not C
		return !isLetter(next) || unspaced(next)
	case '.', ',':
		return unicode.IsDigit(previous) && unicode.IsDigit(next)
	case '\'', '’': // "don't" is not Don, but "Anna's" and "d'Anna" are Anna
		possessive := (next == 's' || next == 'S') && !isLetter(first(rest[1:]))
		return isLetter(next) && !unspaced(next) && !possessive && word != "l" && word != "d" && word != "L"
	}
	return isLetter(r) && !unspaced(r)
}

func gapOf(previous, between string, next rune) gap {
	abbreviated := len(previous) <= 2 && unicode.IsUpper(first(previous))
	if between == "." || abbreviated {
		between = strings.TrimPrefix(between, ".")
	}
	marks := strings.Trim(between, " \n\u00a0\u3000-‐‑_/'’&·・")
	switch {
	case marks == "":
		return noGap
	case strings.ContainsAny(marks, ".?!…。？！؟।"), unspaced(first(previous)) && unspaced(next):
		return stopGap
	}
	return commaGap
}

func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(text)), "’", "'")
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// unspaced leaves out Tibetan, which marks the end of each syllable.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' || spacing.Unspaced(r) && !unicode.Is(unicode.Tibetan, r))
}

func first(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// spellings returns the ways in which a recognizer may write a name: without its accents, and in parts.
func spellings(name string) []string {
	var plain, parted strings.Builder
	var previous rune
	for _, r := range norm.NFD.String(name) {
		if unicode.IsMark(r) && unicode.Is(unicode.Latin, previous) {
			continue
		}
		if unicode.IsLower(previous) && unicode.IsUpper(r) || unicode.IsLetter(previous) && unicode.IsDigit(r) {
			parted.WriteByte(' ')
		}
		plain.WriteRune(r)
		parted.WriteRune(r)
		previous = r
	}
	return []string{plain.String(), parted.String(), strings.ReplaceAll(plain.String(), "-", "")}
}

package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"captions/internal/engine/model"
)

// Near the end of a partial Whisper guesses, most readily at a word it has just written.
const (
	guessing = 900 * time.Millisecond
	// The probability that a word needs to be shown, and that if the pass before had it too.
	likelyWord, likelyAgain = 0.6, 0.25
	// The first word after a silence has no others to disturb.
	likelyFirst, likelyFirstAgain = 0.35, 0.15
)

// likely leaves out the guesses from the words of a partial that ends at end.
// It is given the history's words, and those of the pass before.
func likely(earlier, previous, words []model.Word, end int64, opens bool) []model.Word {
	const samePlace = 200 * time.Millisecond
	for i, w := range words {
		if w.Last <= end-samples(guessing) {
			continue
		}
		again := slices.ContainsFunc(previous, func(p model.Word) bool {
			return w.Sounds(p) && duration(w.First-p.First).Abs() < samePlace
		})
		needed := float32(likelyWord)
		switch {
		case opens && i == 0 && again:
			needed = likelyFirstAgain
		case opens && i == 0:
			needed = likelyFirst
		case again:
			needed = likelyAgain
		}
		if slices.ContainsFunc(earlier, w.Sounds) || slices.ContainsFunc(words[:i], w.Sounds) {
			needed = min(2*needed, (1+needed)/2)
		}
		if w.Probability < needed {
			return words[:i]
		}
	}
	return words
}

// filler matches no word in capitals, such as "AAA" or "HMM", and not the unit "mm".
var filler = regexp.MustCompile(`^\pP*(?:[Uu]u*[hm]+|[Hh]m+|[Mm]mm+|[Aa]a*h+|[Aa]aa+)\pP*$`)

// withoutFillers leaves out an English "um" or "hmm". Whisper writes one in some passes and not in
// others, and each time would rewrite all that follows it.
func withoutFillers(words []model.Word, language string) []model.Word {
	if language != "en" {
		return words
	}
	var kept []model.Word
	var capital bool
	for _, w := range words {
		text := strings.TrimSpace(w.Text)
		first, size := utf8.DecodeRuneInString(text)
		if filler.MatchString(text) {
			capital = capital || unicode.IsUpper(first)
			continue
		}
		if capital && unicode.IsLower(first) {
			w.Text = " " + string(unicode.ToUpper(first)) + text[size:]
		}
		kept, capital = append(kept, w), false
	}
	return kept
}

// withoutRestart cuts a partial where it goes back over audio that has its words, along with the repeats
// that led there. Whisper does so when it has heard too little of the next word. The utterance begins at start.
func withoutRestart(said, words []model.Word, start int64) []model.Word {
	const slip = 600 * time.Millisecond
	var reached int64
	if len(said) > 0 {
		reached = said[len(said)-1].First
	}
	for i, w := range words {
		echo := w.First < start && slices.ContainsFunc(said, w.Sounds)
		if echo || duration(max(reached, start)-w.First) > slip {
			for i > 0 && slices.ContainsFunc(said, words[i-1].Sounds) {
				i--
			}
			return words[:i]
		}
	}
	return words
}

// steady returns the words to show in place of those visible. Doubt alone takes none away.
func steady(visible, words []model.Word) []model.Word {
	if len(words) < len(visible) && slices.EqualFunc(words, visible[:len(words)], model.Word.Sounds) {
		return slices.Concat(words, visible[len(words):])
	}
	return words
}

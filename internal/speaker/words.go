package speaker

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"captions/internal/spacing"
	"captions/ledger"
)

// A word is the least part of a final that can go to one speaker.
type word struct {
	// text has the marks and the space that follow it: a final's words join to its text.
	text string
	span
	// given holds the server's timed words that lie in text.
	given   []ledger.Word
	speaker string
}

// A span is a stretch of the input.
type span struct{ start, end ledger.Micros }

func (s span) seconds() float64 { return (s.end - s.start).Duration().Seconds() }

func (s span) bounds() span { return s }

func (s span) middle() ledger.Micros { return (s.start + s.end) / 2 }

// overlap is negative, by the distance between them, for spans that do not meet.
func (s span) overlap(other span) float64 {
	return span{max(s.start, other.start), min(s.end, other.end)}.seconds()
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// letters returns a text without its case, marks and spaces.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if isLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// divide cuts a text at its spaces, and around each Chinese or Japanese character.
func divide(text string) []word {
	var words []word
	start, next := 0, -1 // next is where the following word starts, if it has opening marks
	var last rune        // the current word's last letter
	for i, r := range text {
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		opens := unicode.IsSpace(before) || spacing.IsCharacter(last) && unicode.In(r, unicode.Ps, unicode.Pi)
		if last != 0 && opens {
			next = i
		}
		if !isLetter(r) {
			continue
		}
		if next < 0 && last != 0 && (spacing.IsCharacter(last) || spacing.IsCharacter(r)) {
			next = i
		}
		if next >= 0 {
			words, start, next = append(words, word{text: text[start:next]}), next, -1
		}
		last = r
	}
	return append(words, word{text: text[start:]})
}

// timedWords divides a final, and gives each part the server's time and label. Words that
// the server did not time, or spelt another way, stay with the word before. It returns nil if none is timed.
func timedWords(final *ledger.Text) []word {
	const reach = 60 // bytes of text that may lack times between two words that have them
	parts := divide(final.Text)
	var all strings.Builder
	ends := make([]int, len(parts))
	for i, part := range parts {
		all.WriteString(letters(part.text))
		ends[i] = all.Len()
	}
	spelling, at, part := all.String(), 0, 0
	for _, given := range final.Words.All() {
		key := letters(given.Text)
		if skipped := strings.Index(spelling[at:min(len(spelling), at+reach+len(key))], key); key != "" && skipped >= 0 {
			part, _ = slices.BinarySearch(ends, at+skipped+1)
			at += skipped + len(key)
		}
		parts[part].given = append(parts[part].given, given)
	}
	var words []word
	lead := ""
	for _, part := range parts {
		switch {
		case part.given != nil:
			first, last := part.given[0], part.given[len(part.given)-1]
			part.text, part.span, part.speaker = lead+part.text, span{first.Start, last.End}, first.Speaker
			words, lead = append(words, part), ""
		case words == nil:
			lead += part.text
		default:
			words[len(words)-1].text += part.text
		}
	}
	return words
}

const questionMarks = "?？؟"

func (w *word) endsSentence() bool { return w.endsIn(".!…。！।" + questionMarks) }

func (w *word) endsIn(oneOf string) bool {
	marks := w.text[len(strings.TrimRightFunc(w.text, func(r rune) bool { return !isLetter(r) })):]
	return strings.ContainsAny(marks, oneOf)
}

// cut makes a final of each stretch of words that has one speaker.
func cut(final ledger.Text, words []word) []ledger.Text {
	var finals []ledger.Text
	for start := final.Start; len(words) > 0; {
		part, n := final, 0
		part.Text, part.Speaker, part.Start = "", words[0].speaker, start
		var given ledger.Words
		for ; n < len(words) && words[n].speaker == part.Speaker; n++ {
			part.Text, given = part.Text+words[n].text, append(given, words[n].given...)
		}
		if n < len(words) {
			start = new(max((words[n-1].end+words[n].start)/2, *cmp.Or(start, new(ledger.Micros))))
			part.End, part.Reason = start, ledger.EndedBySpeaker
		}
		if given != nil {
			part.Words = &given
		}
		part.Text = strings.TrimSpace(part.Text)
		finals, words = append(finals, part), words[n:]
	}
	return finals
}

// AsGiven cuts a final where the server's own labels change. It returns nil if the server gave none.
func AsGiven(final ledger.Text) []ledger.Text {
	labelled := slices.IndexFunc(final.Words.All(), func(w ledger.Word) bool { return w.Speaker != "" })
	if labelled < 0 {
		if final.Speaker == "" {
			return nil
		}
		return []ledger.Text{final}
	}
	words, last := timedWords(&final), final.Words.All()[labelled].Speaker
	for i := range words {
		last = cmp.Or(words[i].speaker, last)
		words[i].speaker = last
	}
	return cut(final, words)
}

// Without takes the words of head, which have gone to other speakers, from the front of a text that repeats them.
func Without(text ledger.Text, head string) ledger.Text {
	words, given := divide(text.Text), text.Words.All()
	for left := len(letters(head)); left > 0 && len(words) > 0; words = words[1:] {
		left -= len(letters(words[0].text))
		text.Text = text.Text[len(words[0].text):]
	}
	for left := len(letters(head)); left > 0 && len(given) > 0; given = given[1:] {
		left -= len(letters(given[0].Text))
	}
	text.Words = nil
	if len(given) > 0 {
		text.Words = new(ledger.Words(given))
	}
	return text
}

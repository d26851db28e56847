package asr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"captions/internal/spacing"
	"captions/ledger"
)

// maxWords bounds the words of a result. It is about what maxText holds.
const maxWords = 4096

// A TimedWord is a word with its times, in the unit that its server uses.
type TimedWord struct {
	Text  string  `json:"text"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Speaker is the server's label for the voice, if it has one.
	Speaker string `json:"speaker,omitempty"`
}

// UnmarshalJSON reads the spellings that servers use: the text under
// "punctuated_word", "text" or "word", and times and the "speaker" as numbers or strings.
func (w *TimedWord) UnmarshalJSON(data []byte) error {
	fields := gjson.GetManyBytes(data, "punctuated_word", "text", "word", "start", "end", "speaker")
	*w = TimedWord{
		cmp.Or(fields[0].Str, fields[1].Str, fields[2].Str), timeIn(fields[3]), timeIn(fields[4]), speakerIn(fields[5]),
	}
	return nil
}

// speakerIn returns "" for a value that is no label, and for AssemblyAI's word for that.
func speakerIn(value gjson.Result) string {
	if value.Type != gjson.String && value.Type != gjson.Number || value.Str == "UNKNOWN" {
		return ""
	}
	return value.String()
}

// timeIn returns -1, which is no position, for a value that is missing or not a number.
func timeIn(value gjson.Result) float64 {
	count, err := strconv.ParseFloat(value.String(), 64)
	if err != nil {
		return -1
	}
	return count
}

// Timed returns r with its Words, and the Start and End that they give. A word
// whose times cannot be true is left out.
func (c *clock) Timed(r Result, words []TimedWord, unit time.Duration) Result {
	if len(words) > 0 {
		r.Start, r.End = c.Locate(words[0].Start, unit), c.Locate(words[len(words)-1].End, unit)
		r.Words = c.locateWords(words, unit)
	}
	return r
}

func (c *clock) locateWords(words []TimedWord, unit time.Duration) *ledger.Words {
	var located ledger.Words
	for _, w := range words[:min(len(words), maxWords)] {
		start, end := c.Locate(w.Start, unit), c.Locate(w.End, unit)
		if start != nil && end != nil && w.Start <= w.End {
			located = append(located, ledger.Word{
				Text: w.Text, Start: ledger.ToMicros(*start), End: ledger.ToMicros(*end), Speaker: w.Speaker,
			})
		}
	}
	return plausibleWords(located)
}

// locateDetail converts the positions of a server that sends the ledger's own fields.
func (c *clock) locateDetail(d ledger.Detail) ledger.Detail {
	var words []TimedWord
	for _, w := range d.Words.All() {
		words = append(words, TimedWord{w.Text, float64(w.Start), float64(w.End), w.Speaker})
	}
	d.Words = c.locateWords(words, time.Microsecond)
	if d.Passes != nil && !c.plausiblePasses(*d.Passes) {
		d.Passes = nil // a list with one left out would misplace a wait
	}
	return d
}

func (c *clock) plausiblePasses(passes ledger.Positions) bool {
	impossible := func(pos ledger.Micros) bool { return c.Locate(float64(pos), time.Microsecond) == nil }
	return len(passes) <= maxWords && !slices.ContainsFunc(passes, impossible)
}

// plausibleWords returns the words that have text and run forwards, within the
// bounds of a text, or nil if there are none.
func plausibleWords(words []ledger.Word) *ledger.Words {
	var kept ledger.Words
	var last ledger.Word
	room := maxText
	for _, w := range words[:min(len(words), maxWords)] {
		w.Text, w.Speaker = clip(w.Text, maxRemark), cleanLabel(w.Speaker)
		if strings.TrimSpace(w.Text) == "" || w.End < w.Start || w.Start < 0 || w.End < last.Start {
			continue
		}
		room -= len(w.Text)
		if room < 0 {
			break
		}
		kept, last = append(kept, w), w
	}
	if len(kept) == 0 {
		return nil
	}
	return &kept
}

func cleanLabel(speaker string) string { return strings.TrimSpace(clip(speaker, 64)) }

// appendWords joins two runs of words without changing either.
func appendWords(a, b *ledger.Words) *ledger.Words {
	return plausibleWords(append(append([]ledger.Word{}, a.All()...), b.All()...))
}

// joinTokens makes words of a model's tokens. One starts at a space, and at
// each Chinese or Japanese character.
func joinTokens(tokens []TimedWord) []TimedWord {
	var words []TimedWord
	for _, token := range tokens[:min(len(tokens), maxText)] {
		if len(words) == 0 || startsWord(words[len(words)-1].Text, token.Text) {
			words = append(words, token)
			continue
		}
		last := &words[len(words)-1]
		if len(last.Text) < maxRemark {
			last.Text += token.Text
		}
		if strings.TrimFunc(token.Text, unicode.IsPunct) != "" { // a mark is timed in the pause after its word
			last.End = token.End
		}
	}
	return words
}

func startsWord(before, token string) bool {
	if token == "" {
		return false
	}
	first, _ := utf8.DecodeRuneInString(token)
	last, _ := utf8.DecodeLastRuneInString(before)
	// A token may hold only the first byte of a character; these begin U+3000 to U+9FFF.
	beginsCharacter := token[0] >= 0xE3 && token[0] <= 0xE9
	afterCharacter := spacing.IsCharacter(last)
	return first == ' ' || !unicode.IsPunct(first) && (beginsCharacter || afterCharacter)
}

package translate

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"captions/internal/plain"
	"captions/internal/spacing"
	"captions/ledger"
)

// Finals are phrases, which translate badly alone. These say how long to wait for the rest of a sentence.
const (
	// longestPause is the silence after a final that ends a sentence with no mark.
	longestPause = time.Second
	// longestGather is the most that a stretch's first final waits for others.
	longestGather = 8 * time.Second
	// A stretch with this much audio ends at a clause, and with longestStretch anywhere.
	longStretch, longestStretch = 8 * time.Second, 14 * time.Second
)

// A line is a final, as viewers see it.
type line struct {
	number                  int
	text, language, speaker string
	start, end              ledger.Micros
	// audio is held only until it has been translated, and only for a Translator that Listens.
	audio []float32
}

// A stretch is consecutive finals in one voice and language, which are translated together.
type stretch struct {
	lines []line
	// entries has one for each track, once the stretch is complete.
	entries []*entry
}

func (s *stretch) last() *line { return &s.lines[len(s.lines)-1] }

// takes reports whether l goes on from the stretch.
func (s *stretch) takes(l line) bool {
	last := s.last()
	return l.speaker == last.speaker && l.language == last.language && (l.start-last.end).Duration() < longestPause
}

// complete reports whether the stretch is worth translating without what may follow.
func (s *stretch) complete() bool {
	last := s.last()
	mark, _ := utf8.DecodeLastRuneInString(strings.TrimRight(last.text, ` "'”’“»)）」』`))
	length := (last.end - s.lines[0].start).Duration()
	return unicode.Is(unicode.Sentence_Terminal, mark) && !strings.HasSuffix(last.text, "...") ||
		unicode.Is(unicode.Terminal_Punctuation, mark) && length >= longStretch || length >= longestStretch
}

// waits reports whether any track has yet to deal with the stretch.
func (s *stretch) waits() bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return !e.queued.IsZero() })
}

// kept returns the lines that have not been removed.
func (s *stretch) kept() []line {
	return slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return l.text == "" })
}

func (s *stretch) text() string {
	var text string
	for _, l := range s.kept() {
		text = spacing.Join(text, l.text)
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain.Line(text)), " ") }

// sameLanguage reports whether readers of a track can read what is written in a language, script and all.
// Recognizers name no script, so that of the setting --language counts if it names the same language.
func sameLanguage(written, setting, track string) bool {
	tag, err := language.Parse(written)
	base, _ := tag.Base()
	if given, err := language.Parse(setting); err == nil && baseOf(given) == base {
		tag = given
	}
	wanted := language.Make(track)
	script, _ := tag.Script()
	wantedScript, _ := wanted.Script()
	return err == nil && tag != language.Und && base == baseOf(wanted) && script == wantedScript
}

func baseOf(tag language.Tag) language.Base {
	base, _ := tag.Base()
	return base
}

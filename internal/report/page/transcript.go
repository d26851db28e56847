package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"captions/internal/plain"
	"captions/internal/report"
	captions "captions/internal/subtitle"
	"captions/ledger"
)

// maxOpenWords is how many words of a page open into their parts: over two hours of Mandarin.
const maxOpenWords = 36_000

// shades are the waits from which a word is shaded, each more strongly than the last.
var shades = []ledger.Millis{500, 1000, 2000}

// A transcript is the finals' words, each with its waits, and the gaps between them.
type transcript struct {
	Timed bool
	// End is the ID of what follows, for a reader who would not tab through every word.
	Note, End string
	Moments   []momentList
	Chapters  []chapter
}

// A piece is a word, or a notice between words.
type piece struct {
	// ID is set where a moment links to it.
	ID, Text string
	// Notice is set in place of Text.
	Notice string
	// Speaker is set where another begins.
	Speaker string
	// Class is the word's shade, and Parts what it opens into.
	Class, Parts string
	Spaced       bool
	// Rewritten means that another word stood in its place first, and Slowest that it is one of those moments.
	Rewritten, Slowest bool

	at        ledger.Millis
	word      *ledger.TimedWord
	utterance *ledger.Utterance
}

// shown returns the word's wait until it first appeared, or nil if it has none that counts.
func (p *piece) shown() *ledger.Millis {
	if p.word == nil || p.word.Shown == nil || !p.utterance.Valid {
		return nil
	}
	return &p.word.Shown.Total
}

// newTranscript returns nil if there is nothing to shade or mark. At most limit
// words open, the slowest if there are more. Each ID starts with prefix.
func newTranscript(run *ledger.Run, prefix string, limit int, millis printer) *transcript {
	pieces := wordPieces(run)
	slowest := slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return p.shown() == nil })
	slices.SortStableFunc(slowest, func(a, b *piece) int { return cmp.Compare(*b.shown(), *a.shown()) })
	gaps := gapPieces(&run.Summary.Reading)
	if len(slowest) == 0 && len(gaps) == 0 {
		return nil
	}
	t := &transcript{Timed: len(slowest) > 0, End: prefix + "end"}
	if len(slowest) > limit {
		t.Note = fmt.Sprintf(
			"Only the slowest %d words of %d open; “captions runs export --format words” has them all.",
			limit,
			len(slowest),
		)
	}
	for _, p := range pieces {
		if p.word != nil && t.Timed {
			p.Class = "untimed"
		}
	}
	for i, p := range slowest {
		p.Class = shadeOf(*p.shown())
		if i < limit {
			p.Parts = partsTable(p)
		}
	}
	t.Moments = momentLists(slowest, gaps, prefix, millis)
	t.Chapters = chapters(withGaps(pieces, gaps), millis)
	return t
}

func wordPieces(run *ledger.Run) (pieces []*piece) {
	var last, voice string
	for i := range run.Utterances {
		u := &run.Utterances[i]
		at := u.Audio.Start
		if len(u.Speech) > 0 {
			at = u.Speech[0].Start
		}
		for j := range u.Words {
			w := &u.Words[j]
			if w.Audio != nil {
				at = w.Audio.Start
			}
			if w.Text == "" {
				continue // an edit took it out
			}
			p := &piece{Text: w.Text, Spaced: !w.Joined, Rewritten: w.Replaced != "", at: at, word: w, utterance: u}
			if j == 0 {
				p.Spaced = !endsWide(last) || !endsWide(w.Text)
			}
			if u.Speaker != "" && u.Speaker != voice {
				p.Speaker, voice = captions.SpeakerName(run.Names, u.Speaker), u.Speaker
			}
			pieces, last = append(pieces, p), w.Text
		}
		if u.Text == "" {
			pieces = append(pieces, &piece{Notice: "a line was removed", at: at})
		}
		if !u.Valid && run.Header.RealTime {
			pieces = append(pieces, &piece{Notice: "left out of the figures: " + u.Reason, at: at})
		}
	}
	return pieces
}

// endsWide reports whether text ends in a script that is written without spaces.
func endsWide(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	const firstHangul, lastHangul = '가', '힣'
	return runewidth.RuneWidth(r) == 2 && (r < firstHangul || r > lastHangul)
}

func shadeOf(wait ledger.Millis) string {
	n := 0
	for n < len(shades) && wait >= shades[n] {
		n++
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprint("s", n)
}

// wordParts are the rows that a word opens into. The style sheet has their names, once for all words.
var wordParts = []func(*ledger.WordWait) *ledger.Millis{
	func(w *ledger.WordWait) *ledger.Millis { return &w.Total },
	func(w *ledger.WordWait) *ledger.Millis { return &w.Capture },
	func(w *ledger.WordWait) *ledger.Millis { return &w.Transport },
	func(w *ledger.WordWait) *ledger.Millis { return &w.Recognition },
	func(w *ledger.WordWait) *ledger.Millis { return w.NextPass },
	func(w *ledger.WordWait) *ledger.Millis { return w.UnsurePasses },
	func(w *ledger.WordWait) *ledger.Millis { return w.ServerQueue },
	func(w *ledger.WordWait) *ledger.Millis { return w.Decoding },
}

// partsTable returns a line about the word, and then a line for each of wordParts with a column for each wait.
func partsTable(p *piece) string {
	var out strings.Builder
	out.WriteString(clock(p.at))
	if p.Rewritten {
		out.WriteString(", was “" + runewidth.Truncate(plain.Line(p.word.Replaced), 20, "…") + "”")
	}
	out.WriteString("\n")
	for _, part := range wordParts {
		separator := "\n"
		for _, wait := range []*ledger.WordWait{p.word.Shown, p.word.Stable, p.word.Final} {
			var value *ledger.Millis
			if wait != nil {
				value = part(wait)
			}
			out.WriteString(separator + report.ShortMillis(value))
			separator = "\t"
		}
	}
	return out.String()
}

// withGaps puts each gap before the first word that was said after its start.
func withGaps(pieces []*piece, gaps []gap) []*piece {
	gaps = slices.SortedStableFunc(slices.Values(gaps), func(a, b gap) int { return cmp.Compare(a.at, b.at) })
	all := make([]*piece, 0, len(pieces)+len(gaps))
	for _, p := range pieces {
		for ; len(gaps) > 0 && gaps[0].at <= p.at; gaps = gaps[1:] {
			all = append(all, gaps[0].piece)
		}
		all = append(all, p)
	}
	for _, g := range gaps {
		all = append(all, g.piece)
	}
	return all
}

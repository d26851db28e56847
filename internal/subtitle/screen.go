package subtitle

import (
	"slices"
	"time"

	"github.com/rivo/uniseg"

	"captions/ledger"
)

const (
	// maxBehind is the longest that a line waits for earlier ones to be read.
	maxBehind = 3 * time.Second
	// linger is how long finished text stays when nothing follows it.
	linger = 4 * time.Second
	// abandoned is the same for a partial, whose server may be gone.
	abandoned = 15 * time.Second
)

// A Line is a line of live subtitles. It may be blank where text was taken back.
type Line struct {
	Text  string `json:"text"`
	Final bool   `json:"final"`
	// Language and RTL are those of the line's utterance.
	Language string `json:"language,omitempty"`
	RTL      bool   `json:"rtl,omitempty"`
}

// A screen rolls lines up from the bottom. An utterance starts a line, unless it
// continues the last, and lines fill in turn, so a word stays where it is until its line moves up.
type screen struct {
	layout Layout
	blocks []block
	// rows holds the lines of the blocks, of which the first revealed have been shown.
	rows     []row
	revealed int
	changed  time.Duration
}

// A block is one utterance.
type block struct {
	number int
	// head is the last line of the utterance that this one continues.
	head             string
	lines            []string
	final, continues bool
	language         string
	rtl              bool
}

type row struct {
	Line
	// since is when the row arrived; once revealed, when it last showed a new word.
	since time.Duration
}

// set replaces the text of an utterance.
func (s *screen) set(now time.Duration, c ledger.Caption) {
	i, found := slices.BinarySearchFunc(s.blocks, c.Utterance, func(b block, n int) int { return b.number - n })
	switch {
	case !found && c.Text == "":
		return
	case !found:
		s.blocks = slices.Insert(s.blocks, i, block{number: c.Utterance, head: s.takeOpenLine(i - 1)})
	}
	b := &s.blocks[i]
	b.lines, b.final, b.continues = Wrap(runOn(b.head, c.Text), s.layout.Columns), c.Final, c.Continues
	b.language, b.rtl = c.Language, RightToLeft(c.Language, runOn(b.head, c.Text))
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return len(b.lines) == 0 })
	s.changed = now

	n := 0
	for _, b := range s.blocks {
		for _, text := range b.lines {
			if n == len(s.rows) {
				s.rows = append(s.rows, row{since: now})
			}
			// A new full stop is nothing to read.
			if n < s.revealed && uniseg.StringWidth(text) > uniseg.StringWidth(s.rows[n].Text)+1 {
				s.rows[n].since = now
			}
			s.rows[n].Line = Line{text, b.final, b.language, b.rtl}
			n++
		}
	}
	// Shorter text leaves blank lines, since rolling back would move every word; but not only blank ones.
	if n <= s.revealed-s.layout.Lines || n == 0 {
		s.revealed = n
	}
	s.rows = s.rows[:max(n, s.revealed)]
	clear(s.rows[n:])
}

// takeOpenLine removes and returns the last line of block i, if the next utterance continues it.
func (s *screen) takeOpenLine(i int) string {
	if i < 0 || !s.blocks[i].continues {
		return ""
	}
	b := &s.blocks[i]
	last := b.lines[len(b.lines)-1]
	b.lines, b.continues = b.lines[:len(b.lines)-1], false
	return last
}

// lines returns the last MaxLines lines that have been revealed by now. The
// layout's number of them, from the end, is on screen.
func (s *screen) lines(now time.Duration) []Line {
	for s.revealed < len(s.rows) && s.mayRoll(now) {
		s.rows[s.revealed].since, s.changed = now, now
		s.revealed++
	}
	stay := linger
	if slices.ContainsFunc(s.blocks, func(b block) bool { return !b.final }) {
		stay = abandoned
	}
	if now-s.changed >= max(stay, s.layout.MinDisplay) {
		*s = screen{layout: s.layout}
	}
	for len(s.blocks) > 2 && len(s.blocks[0].lines) <= s.revealed-MaxLines {
		n := len(s.blocks[0].lines)
		s.blocks, s.rows, s.revealed = slices.Delete(s.blocks, 0, 1), slices.Delete(s.rows, 0, n), s.revealed-n
	}
	lines := make([]Line, 0, min(s.revealed, MaxLines))
	for _, r := range s.rows[max(0, s.revealed-MaxLines):s.revealed] {
		lines = append(lines, r.Line)
	}
	return lines
}

// mayRoll reports whether the top line has had its time. A long wait is shared among all the lines waiting.
func (s *screen) mayRoll(now time.Duration) bool {
	height := s.layout.Lines
	if s.revealed < height {
		return true
	}
	top, next, last := s.rows[s.revealed-height], s.rows[s.revealed], s.rows[len(s.rows)-1]
	screenfuls := (len(s.rows) - s.revealed + height - 1) / height
	share := (last.since + maxBehind - top.since) / time.Duration(screenfuls)
	return now >= min(top.since+min(s.layout.MinDisplay, share), next.since+maxBehind)
}

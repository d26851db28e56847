package subtitle

import (
	"cmp"
	"slices"
	"time"

	"github.com/rivo/uniseg"

	"captions/internal/spacing"
	"captions/ledger"
)

const (
	// maxHold is the longest that a line waits for earlier ones to have their MinDisplay.
	maxHold = 3 * time.Second
	// MaxBehind is the longest that it waits for them to be read.
	MaxBehind = 15 * time.Second
	// easyPace is a reader's time for a column: 20 characters a second, or 10 in Chinese.
	easyPace = 50 * time.Millisecond
	// briskPace is the same while later speech is waiting, so that the screen catches up with it.
	briskPace = 40 * time.Millisecond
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
	names  map[string]string
	// voice is the last that spoke before the blocks.
	voice string
	// skipped counts the words of open utterances that have left the screen, and are not to come back.
	skipped map[int]int
	// original is the screen of the words that this one translates, if it does.
	original *screen
	// emptied is the last utterance that an edit took off the screen. What is left of a translation comes back later.
	emptied *int

	blocks []block
	// rows holds the lines of the blocks, of which the first revealed have been shown.
	rows     []row
	revealed int
	// behind holds from when more than a screenful waits until nothing does.
	behind bool
	// changed is when the text last did, and read is when the rows that have rolled off had been read.
	changed, read time.Duration
}

// A block is one utterance.
type block struct {
	ledger.Caption
	changed time.Duration
	// head is the last line of the utterance that this one continues, and lent means that the next has this one's.
	head  string
	lines []string
	lent  bool
	rtl   bool
}

func (b *block) own() []string {
	if b.lent {
		return b.lines[:len(b.lines)-1]
	}
	return b.lines
}

type row struct {
	Line
	// block is the index of its block.
	block int
	// since is when the row arrived; once revealed, when it last showed a new word.
	since time.Duration
	// unread is the width that appeared while the screen was behind. Other words are read as they come.
	unread int
}

func (s *screen) find(utterance int) int {
	return slices.IndexFunc(s.blocks, func(b block) bool { return b.Utterance == utterance })
}

// set replaces the text of an utterance.
func (s *screen) set(now time.Duration, c ledger.Caption) {
	i := s.find(c.Utterance)
	if i >= 0 && s.hasPassed(i) && s.blocks[len(s.blocks)-1].Input != c.Input {
		// Another input has pushed it off the screen, so its new words start again below.
		s.skip(&s.blocks[i])
		s.blocks[i].Utterance, s.blocks[i].Final, i = -1, true, -1
	}
	if n := s.skipped[c.Utterance]; n > 0 {
		all := words(c.Text)
		c.Text = join(all[min(n, len(all)):])
	}
	if i < 0 && c.Text == "" {
		return
	}
	if i < 0 {
		// Another input's late text goes last, where it is seen.
		i = slices.IndexFunc(s.blocks, func(b block) bool { return b.Input == c.Input && b.Utterance > c.Utterance })
		if i < 0 {
			i = len(s.blocks)
		}
		s.blocks = slices.Insert(s.blocks, i, block{})
	}
	s.blocks[i].Caption, s.blocks[i].changed, s.changed = c, now, now
	s.flow(i)
	s.fill(now)
}

// hasPassed reports whether all of a block has rolled off the screen.
func (s *screen) hasPassed(i int) bool {
	return !slices.ContainsFunc(s.rows[max(0, s.revealed-s.layout.Lines):], func(r row) bool {
		return r.Text != "" && r.block <= i
	})
}

// skip leaves the words of b out of its later texts.
func (s *screen) skip(b *block) {
	if s.skipped == nil {
		s.skipped = map[int]int{}
	}
	s.skipped[b.Utterance] += len(words(b.Text))
}

// revise changes a final if it is still here, or if its place is.
func (s *screen) revise(now time.Duration, c ledger.Caption) {
	switch i := s.find(c.Utterance); {
	case i < 0:
		next := slices.IndexFunc(s.blocks, func(b block) bool { return b.Utterance > c.Utterance })
		if s.emptied != nil && *s.emptied == c.Utterance && (next < 0 || !s.hasPassed(next)) {
			s.emptied = nil
			s.set(now, c)
		}
	case s.hasPassed(i):
		s.blocks[i].Caption = c
		s.redraw(i)
	default:
		if c.Text == "" && c.Track != "" {
			s.emptied = &c.Utterance
		}
		s.set(now, c)
	}
}

// rename shows the speakers' new names.
func (s *screen) rename(names map[string]string) {
	s.names = names
	s.redraw(0)
}

// redraw lays the blocks out again from one on. The last lines stay where they are, with the time that they have had.
func (s *screen) redraw(from int) {
	before := len(s.texts())
	s.flow(from)
	texts := s.texts()
	grown := len(texts) - before
	s.rows = slices.Concat(make([]row, max(0, grown)), s.rows[max(0, -grown):])
	s.revealed = max(0, s.revealed+grown)
	for n, r := range texts {
		s.rows[n].Line, s.rows[n].block = r.Line, r.block
	}
}

// clear empties the screen. What an open utterance has said so far does not come back.
func (s *screen) clear() {
	for i := range s.blocks {
		if !s.blocks[i].Final {
			s.skip(&s.blocks[i])
		}
	}
	s.drop(len(s.blocks))
	s.rows, s.revealed, s.emptied = nil, 0, nil
}

// drop forgets the first n blocks.
func (s *screen) drop(n int) {
	for _, b := range s.blocks[:n] {
		if s.voice = cmp.Or(b.Speaker, s.voice); b.Final {
			delete(s.skipped, b.Utterance)
		}
	}
	s.blocks = slices.Delete(s.blocks, 0, n)
	for i := range s.rows {
		s.rows[i].block -= n
	}
}

// flow breaks the blocks into lines, from one on.
func (s *screen) flow(from int) {
	voice := s.voice
	for i := range s.blocks {
		b := &s.blocks[i]
		if i >= from {
			if i > 0 {
				before := &s.blocks[i-1]
				before.lent = before.Continues && len(before.lines) > 0 && before.Input == b.Input &&
					!changesVoice(voice, b.Speaker)
				if b.head = ""; before.lent {
					b.head = before.lines[len(before.lines)-1]
				}
			}
			text := spacing.Join(b.head, b.Text)
			if b.rtl = RightToLeft(b.Language, text); b.Text != "" {
				text = subtitleMark(s.names, voice, b.Speaker) + text
			}
			b.lines, b.lent = Wrap(text, s.layout.Columns), false
		}
		if b.Text != "" {
			voice = cmp.Or(b.Speaker, voice)
		}
	}
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return len(b.lines) == 0 })
}

// texts returns the rows that the blocks make, without their times.
func (s *screen) texts() []row {
	var rows []row
	for i, b := range s.blocks {
		for _, text := range b.own() {
			rows = append(rows, row{Line: Line{text, b.Final, b.Language, b.rtl}, block: i})
		}
	}
	return rows
}

// fill puts the blocks' lines into the rows.
func (s *screen) fill(now time.Duration) {
	texts := s.texts()
	s.behind = s.behind || len(texts)-s.revealed > s.layout.Lines
	for n, text := range texts {
		if n == len(s.rows) {
			s.rows = append(s.rows, row{since: now})
		}
		r := &s.rows[n]
		// A new full stop is nothing to read.
		if added := uniseg.StringWidth(text.Text) - uniseg.StringWidth(r.Text); n < s.revealed && added > 1 {
			s.present(r, now, added)
		}
		r.Line, r.block = text.Line, text.block
	}
	// Shorter text leaves blank lines, since rolling back would move every word; but not only blank ones.
	n := len(texts)
	if n <= s.revealed-s.layout.Lines || n == 0 {
		s.revealed = n
	}
	s.rows = s.rows[:max(n, s.revealed)]
	clear(s.rows[n:])
}

// present notes that so many new columns of a row are on screen.
func (s *screen) present(r *row, now time.Duration, columns int) {
	if r.since = now; s.behind {
		r.unread += columns
	}
}

// lines returns the last MaxLines lines that have been revealed by now. The
// layout's number of them, from the end, is on screen.
func (s *screen) lines(now time.Duration) []Line {
	for s.waiting() && !s.isAhead() && s.mayRoll(now) {
		if top := s.revealed - s.layout.Lines; top >= 0 {
			s.read = min(now, s.readBy(s.read, &s.rows[top]))
		}
		r := &s.rows[s.revealed]
		s.present(r, now, uniseg.StringWidth(r.Text))
		s.changed, s.revealed = now, s.revealed+1
	}
	s.behind = s.behind && s.waiting()
	if n := len(s.blocks); n > 0 && s.original.withholds(s.blocks[n-1].Utterance, true) {
		s.changed = now // it stays until the last of its original has come
	}
	stay, read := linger, s.read
	if slices.ContainsFunc(s.blocks, func(b block) bool { return !b.Final }) {
		stay = abandoned
	}
	for i := max(0, s.revealed-s.layout.Lines); i < s.revealed; i++ {
		read = s.readBy(read, &s.rows[i])
	}
	if !s.waiting() && now >= max(read, s.changed+max(stay, s.layout.MinDisplay)) {
		s.drop(len(s.blocks))
		s.rows, s.revealed = nil, 0
	}
	for len(s.blocks) > 2 && len(s.blocks[0].own()) <= s.revealed-MaxLines {
		n := len(s.blocks[0].own())
		s.drop(1)
		s.rows, s.revealed = slices.Delete(s.rows, 0, n), s.revealed-n
	}
	lines := make([]Line, 0, min(s.revealed, MaxLines))
	for _, r := range s.rows[max(0, s.revealed-MaxLines):s.revealed] {
		lines = append(lines, r.Line)
	}
	return lines
}

// waiting reports whether there are lines that have not been shown.
func (s *screen) waiting() bool { return s.revealed < len(s.rows) }

// isAhead reports whether the next line translates an utterance that has not begun to show.
func (s *screen) isAhead() bool {
	next := s.rows[s.revealed]
	return s.original.withholds(s.blocks[next.block].Utterance, false)
}

// withholds reports whether all the lines of an utterance wait, or with partly, any. s may be nil.
func (s *screen) withholds(utterance int, partly bool) bool {
	if s == nil || !s.waiting() {
		return false
	}
	i, next := s.find(utterance), s.rows[s.revealed].block
	return i > next || i == next && (partly || s.revealed == 0 || s.rows[s.revealed-1].block != i)
}

// readBy returns when a row has been read, by a reader who is free for it from start on.
func (s *screen) readBy(start time.Duration, r *row) time.Duration {
	if r.unread == 0 {
		return start
	}
	pace := easyPace
	if r.block < len(s.blocks)-1 {
		pace = briskPace
	}
	return max(start, r.since) + time.Duration(r.unread)*pace
}

// mayRoll reports whether the top line has had its time. A long wait is shared among all the lines waiting.
func (s *screen) mayRoll(now time.Duration) bool {
	height := s.layout.Lines
	if s.revealed < height {
		return true
	}
	top, waiting := &s.rows[s.revealed-height], s.rows[s.revealed:]
	screenfuls := (len(waiting) + height - 1) / height
	share := (waiting[len(waiting)-1].since + maxHold - top.since) / time.Duration(screenfuls)
	held := min(top.since+min(s.layout.MinDisplay, share), waiting[0].since+maxHold)

	began, read := max(s.read, top.since), s.readBy(s.read, top)
	if s.interrupts(&waiting[0], top) {
		read = max(read, s.blocks[top.block].changed+maxHold)
	}
	for ahead, r := range waiting {
		read = min(read, began+(r.since+MaxBehind-began)/time.Duration(ahead+1))
	}
	return s.layout.MinDisplay == 0 || now >= max(held, read)
}

// interrupts reports whether another input's row would push off the line on which a speaker's next words will come.
func (s *screen) interrupts(next, top *row) bool {
	if top.Text == "" {
		return false
	}
	b := &s.blocks[top.block]
	return !b.Final && s.blocks[next.block].Input != b.Input && s.rows[s.revealed-s.layout.Lines+1].block != top.block
}

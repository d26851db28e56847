package subtitle

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"captions/internal/health"
	"captions/internal/plain"
	"captions/internal/spacing"
	"captions/ledger"
)

const (
	dim        = "\x1b[2m"
	loud       = "\x1b[22;1;7m" // not dim, but bold and in reverse
	reset      = "\x1b[0m"
	eraseLine  = "\x1b[2K"
	eraseBelow = "\x1b[J"
	toTop      = "\x1b[H"

	meterCells    = 10
	progressCells = 20
	// partialLines bounds the part of the screen that is redrawn.
	partialLines = 6
)

// A footer is lines that are redrawn under those that scroll. The cursor rests
// at its start, where it stays however a resized terminal rewraps the lines.
type footer struct {
	out   io.Writer
	width func() int

	mu    sync.Mutex
	lines []string
	// prompt is a further last line, for what the operator types. It has the cursor at a column of 0 or more.
	prompt string
	cursor int
	// down is how many lines under its resting place the cursor is.
	down int
}

// Above runs print with the redrawn lines out of its way.
func (f *footer) Above(print func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.lines) == 0 {
		print()
		return
	}
	fmt.Fprint(f.out, f.home()+eraseBelow)
	print()
	_ = f.paint(nil) // the next draw reports a terminal that is gone
}

// draw prints lines that scroll, then the footer.
func (f *footer) draw(scrolling, lines []string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(scrolling) == 0 && slices.Equal(lines, f.lines) {
		return nil
	}
	f.lines = lines
	return f.paint(scrolling)
}

// paint overwrites line by line, in one write: clearing first would flicker.
func (f *footer) paint(scrolling []string) error {
	text := f.home()
	for _, line := range scrolling {
		text += eraseLine + line + "\n"
	}
	for _, line := range f.lines {
		text += eraseLine + dim + line + reset + "\n"
	}
	text += eraseBelow
	prompting := len(f.lines) > 0 && f.prompt != ""
	if prompting {
		if f.cursor < 0 {
			text += dim
		}
		text += lineOf(plain.Line(f.prompt), max(2, f.width()-1)) + reset
	}
	switch {
	case prompting && f.cursor >= 0:
		text, f.down = text+fmt.Sprintf("\x1b[%dG", f.cursor+1), len(f.lines)
	case prompting:
		text += "\r" + up(len(f.lines))
	default:
		text += up(len(f.lines))
	}
	_, err := io.WriteString(f.out, text)
	return err
}

// home returns the cursor to the footer's start.
func (f *footer) home() string {
	text := "\r" + up(f.down)
	f.down = 0
	return text
}

func up(lines int) string {
	if lines == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dA", lines)
}

// wrap leaves the last column free, where terminals differ in when they wrap.
func (f *footer) wrap(text string) []string { return Wrap(text, max(2, f.width()-1)) }

// status returns the line that ends the footer or, in its place, an alarm for each part that is away.
func (f *footer) status(u *Update, line string) []string {
	var alarms []string
	if u.Paused {
		alarms = append(alarms, loud+f.wrap("PAUSED: nothing is heard, recorded or captioned")[0])
	}
	for _, alarm := range health.Alarms(u.Outages) {
		alarms = append(alarms, loud+f.wrap(plain.Line(alarm))[0])
	}
	if alarms == nil {
		return f.wrap(line)[:1]
	}
	return alarms
}

func bar(share float64, cells int) string {
	lit := int(math.Round(max(0, min(1, share)) * float64(cells)))
	return strings.Repeat("█", lit) + strings.Repeat("░", cells-lit)
}

// A Terminal prints finals as lines that scroll, and under them redraws the
// partial text, the level and the last utterance's segments.
type Terminal struct {
	footer
	track    string
	partials map[int]*ledger.Caption
	last     printed
	// open is the last line of a final of input that the next continues. It scrolls once it is full.
	open, input string
	segments    string
}

// NewTerminal draws a track, or Both, on out, whose columns width returns.
func NewTerminal(out io.Writer, width func() int, track string) *Terminal {
	return &Terminal{footer: footer{out: out, width: width}, track: track, partials: map[int]*ledger.Caption{}}
}

// SetPrompt shows text on a last line, with the cursor at a column unless that is negative. Blank text hides it.
// Any goroutine may call it.
func (t *Terminal) SetPrompt(text string, cursorColumn int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.prompt, t.cursor = text, cursorColumn; len(t.lines) > 0 {
		_ = t.paint(nil) // the next draw reports a terminal that is gone
	}
}

// Show implements Output.
func (t *Terminal) Show(u *Update) error {
	var scrolling []string
	switch c, note := u.Caption, aside(u, t.track); {
	case u.Event.Type == ledger.TypeEnd:
		return t.draw(t.closeLine(), nil)
	case edits(&u.Event, ledger.EditClear):
		clear(t.partials)
		t.open = ""
		t.Above(func() { fmt.Fprint(t.out, toTop+eraseBelow) })
	case note != "":
		scrolling = append(t.closeLine(), t.wrap(note)...)
	case !leads(u, t.track):
	case c.Final:
		delete(t.partials, c.Utterance)
		scrolling = t.addFinal(c, u.Names)
	default:
		t.partials[c.Utterance] = c
	}
	if len(u.Timed) > 0 {
		t.segments = describeWait(&u.Timed[len(u.Timed)-1])
	}
	lines := t.openLines(u.Names)
	if len(lines) == 0 {
		lines = []string{""} // keeps the status line from hopping as each utterance starts
	}
	return t.draw(scrolling, append(lines, t.status(u, bar(u.Level, meterCells)+" "+t.segments)...))
}

// closeLine returns the open line, to scroll.
func (t *Terminal) closeLine() []string {
	lines := t.wrap(t.open)
	t.open = ""
	return lines
}

// addFinal returns the lines that a final lets scroll.
func (t *Terminal) addFinal(c *ledger.Caption, names map[string]string) (scrolling []string) {
	voice, text := t.last.news(c)
	mark := ""
	if text != "" {
		mark = transcriptMark(names, voice, c.Speaker)
	} else if c.Input != t.input {
		return nil
	}
	if mark != "" || c.Input != t.input {
		scrolling = t.closeLine()
	}
	scrolling = append(scrolling, t.wrap(mark+spacing.Join(t.open, text))...)
	t.open, t.input = "", c.Input
	if n := len(scrolling); c.Continues && n > 0 {
		scrolling, t.open = scrolling[:n-1], scrolling[n-1]
	}
	return scrolling
}

// openLines returns the open line and the partials, which share the room.
func (t *Terminal) openLines(names map[string]string) (lines []string) {
	head, voice := t.open, t.last.voice
	room := max(1, partialLines/max(1, len(t.partials)))
	for _, utterance := range slices.Sorted(maps.Keys(t.partials)) {
		c := t.partials[utterance]
		if c.Text == "" {
			continue
		}
		mark := transcriptMark(names, voice, c.Speaker)
		if mark != "" {
			lines, head, voice = append(lines, t.wrap(head)...), "", c.Speaker
		}
		own := t.wrap(mark + spacing.Join(head, c.Text))
		lines, head = append(lines, own[max(0, len(own)-room):]...), ""
	}
	lines = append(lines, t.wrap(head)...)
	return lines[max(0, len(lines)-partialLines):]
}

// describeWait describes the wait for an utterance's middle word; without word
// times its final wait, or its first if it has no other.
func describeWait(u *ledger.Utterance) string {
	var parts [3]ledger.Millis
	title := ""
	switch word := u.MedianShown(); {
	case slices.Contains(u.Marks, ledger.MarkOutage):
		return "delayed by an outage"
	case word != nil:
		title, parts = fmt.Sprintf("word shown %.0f: ", word.Total), word.Segments()
	case !u.Valid:
		return "not timed: " + plain.Line(u.Reason)
	case u.Final != nil:
		parts = Segments(&u.Final.Wait)
	case u.First != nil:
		parts = Segments(&u.First.Wait)
	default:
		return "not timed: cut in mid-speech"
	}
	return title + fmt.Sprintf("capture %.0f · transport %.0f · recognition %.0f ms", parts[0], parts[1], parts[2])
}

// Progress shows on a terminal how much of a file is done.
type Progress struct {
	footer
	// done is the end of the last text. The input is read far ahead of that.
	total, done time.Duration
	start       time.Time
}

// NewProgress is like NewTerminal. total is the length of the audio, or 0 if that is unknown.
func NewProgress(out io.Writer, width func() int, total time.Duration) *Progress {
	return &Progress{footer: footer{out: out, width: width}, total: total}
}

// Show implements Output.
func (p *Progress) Show(u *Update) error {
	switch u.Event.Type {
	case ledger.TypeHeader:
		p.start = time.Now()
	case ledger.TypeEnd:
		return p.draw(nil, nil)
	}
	if len(u.Timed) > 0 {
		p.done = u.Timed[len(u.Timed)-1].Audio.End.Duration()
	}
	done, elapsed := p.done, time.Since(p.start)
	status := done.Round(time.Second).String()
	if p.total > 0 {
		share := min(1, done.Seconds()/p.total.Seconds())
		status = fmt.Sprintf("%s %.0f%% · %s of %v", bar(share, progressCells), math.Floor(100*share), status, p.total.Round(time.Second))
		// The first utterances say little about the pace.
		if elapsed > 3*time.Second && share > 0 {
			status += fmt.Sprintf(" · %v left", time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second))
		}
	}
	return p.draw(nil, p.status(u, status))
}

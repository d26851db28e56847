package subtitle

import (
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"captions/internal/spacing"
)

// A Ticker words the finals of a track for another program's screen, which adds each text to the last.
type Ticker struct {
	Track string
	last  printed
	// open means that the last text did not end its line.
	open bool
}

// A Part is at most a screenful of text, with the space or line break that goes with it.
type Part struct {
	Text string
	// Reading is the time that it needs on screen.
	Reading time.Duration
}

// Add returns the text that the update's caption adds.
func (t *Ticker) Add(u *Update) []Part {
	c := u.Caption
	before, text := t.last.news(c)
	if text == "" {
		return nil
	}
	all := fitted(subtitleMark(u.Names, before, c.Speaker)+text, u.Layout.Columns)
	var parts []Part
	for len(all) > 0 {
		n := 0
		for range u.Layout.Lines {
			n += fill(all[n:], u.Layout.Columns)
		}
		part := join(all[:n])
		reading := time.Duration(uniseg.StringWidth(part)) * briskPace
		switch {
		case n == len(all) && !c.Continues:
			part += "\n"
		case n == len(all):
			part += spacing.Between(part, part)
		case strings.HasSuffix(all[n-1].text, " "):
			part += " "
		}
		parts, all = append(parts, Part{part, reading}), all[n:]
	}
	if t.open && changesVoice(before, c.Speaker) {
		parts[0].Text = "\n" + parts[0].Text
	}
	t.open = c.Continues
	return parts
}

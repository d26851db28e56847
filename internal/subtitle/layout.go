// Package subtitle shows text to people: as lines that roll on a screen, as
// timed cues in a file, and in a terminal.
//
// Text comes from a server, so no output lets it act as markup or as a control sequence.
package subtitle

import (
	"strconv"
	"time"

	"captions/ledger"
)

// MaxLines is the most lines that a screen may show.
const MaxLines = 10

// A Layout is the shape and pace of subtitles.
type Layout struct {
	// Columns is the width of a line. A Chinese character takes two.
	Columns, Lines int
	// MinDisplay is how long text stays, unless that would leave later text far behind.
	MinDisplay time.Duration
	// Offset is added to the times of cues.
	Offset time.Duration
	// Stability is that of a ledger.Stabilizer.
	Stability int
}

// LayoutOf returns the layout that an archived run was made with, and the default for what it does not say.
func LayoutOf(h *ledger.Header) Layout {
	number := func(name string, least, most, otherwise int) int {
		if n, err := strconv.Atoi(h.Effective(name)); err == nil {
			return min(max(n, least), most)
		}
		return otherwise
	}
	minDisplay, err := time.ParseDuration(h.Effective("min-display"))
	if err != nil {
		minDisplay = time.Second
	}
	offset, _ := time.ParseDuration(h.Effective("offset")) // none is 0
	return Layout{
		Columns: number("columns", 10, 200, 42), Lines: number("lines", 1, MaxLines, 2),
		MinDisplay: minDisplay, Offset: offset, Stability: number("stability", 0, 3, 0),
	}
}

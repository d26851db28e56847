package page

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"captions/ledger"
)

// A percent is a place in a chart. Charts are laid out in these, not scaled, so
// that their text keeps its size on a phone.
type percent float64

func (p percent) String() string {
	return strconv.FormatFloat(math.Round(float64(p)*100)/100, 'f', -1, 64) + "%"
}

// An axis runs from one round figure to another.
type axis struct {
	from, to ledger.Millis
	Ticks    []tick
}

type tick struct {
	At    percent
	Label string
}

func (a axis) place(value ledger.Millis) percent {
	return percent(min(max(100*(value-a.from)/(a.to-a.from), 0), 100))
}

// newAxis covers low to high in at most about so many steps, each 1, 2 or 5 times a power of ten.
func newAxis(low, high ledger.Millis, steps float64) axis {
	rough := max(float64(high-low), 1) / steps
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	first := math.Floor(float64(low) / step)
	last := max(math.Ceil(float64(high)/step), first+1)
	a := axis{from: ledger.Millis(first * step), to: ledger.Millis(last * step)}
	for i := range int(last-first) + 1 {
		value := (first + float64(i)) * step
		a.Ticks = append(a.Ticks, tick{a.place(ledger.Millis(value)), strconv.FormatFloat(value, 'f', -1, 32)})
	}
	return a
}

// reaching returns the axis extended down to low, with no further ticks.
func (a axis) reaching(low ledger.Millis) axis {
	wider := axis{from: min(a.from, low), to: a.to}
	for _, t := range a.Ticks {
		wider.Ticks = append(wider.Ticks, tick{wider.place(a.from + (a.to-a.from)*ledger.Millis(t.At)/100), t.Label})
	}
	return wider
}

// newClockAxis covers a run, with ticks at round times.
func newClockAxis(length ledger.Millis) axis {
	a := axis{to: max(length, 1000)}
	step := ledger.Millis(1000)
	for _, seconds := range []ledger.Millis{2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600} {
		if a.to/step > 6 {
			step = seconds * 1000
		}
	}
	for a.to/step > 6 {
		step *= 2
	}
	for at := ledger.Millis(0); at <= a.to; at += step {
		a.Ticks = append(a.Ticks, tick{a.place(at), clock(at)})
	}
	return a
}

// clock prints a time in a run as a player would.
func clock(at ledger.Millis) string {
	seconds := int(max(at.Duration(), 0) / time.Second)
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

package report

import (
	"fmt"
	"math"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/ledger"
)

// ShortMillis is Millis that keeps the tenth only where it matters.
func ShortMillis(value *ledger.Millis) string {
	if value == nil || math.Abs(float64(*value)) < 9.95 {
		return Millis(value)
	}
	return Decimal((*float64)(value), "%.0f")
}

// ChangeWithInterval prints a change from the baseline, and its interval if it has one.
func ChangeWithInterval(c *stats.Change) string {
	if c == nil || c.Interval == nil {
		return changeCell(c)
	}
	return fmt.Sprintf("%s [%s, %s]", changeCell(c), signedMillis(c.Interval.Low), signedMillis(c.Interval.High))
}

// MedianWithChange prints a figure's median, and its change from the baseline if it has one.
func MedianWithChange(f experiments.Figure) string {
	if f.Change == nil {
		return ShortMillis(f.P50)
	}
	return ShortMillis(f.P50) + " " + changeCell(f.Change)
}

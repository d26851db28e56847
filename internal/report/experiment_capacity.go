package report

import (
	"fmt"
	"strconv"
	"strings"

	"captions/experiments"
	"captions/ledger"
)

// Streams adds what each count of streams was given, with the tail that a budget usually bounds.
func (d *Document) Streams(e *experiments.Experiment) {
	var rows [][]string
	for _, arm := range e.Arms {
		stable, final := arm.Metrics[ledger.WordToStable], arm.Metrics[ledger.WordToFinal]
		rows = append(rows, []string{
			arm.Value, strconv.Itoa(len(arm.Runs)), strconv.Itoa(arm.Refused), ShortMillis(stable.P50),
			ShortMillis(stable.P90), ShortMillis(final.P90), percentCell(arm.Price.ErrorRate),
		})
	}
	d.Heading("Streams over all runs, and their words' waits in ms.")
	d.Table([]string{valueHeader(e), "served", "refused", "stable", "stable p90", "final p90", "errors"}, rows, 1)
}

// CapacitySentence tells what a search for capacity found.
func CapacitySentence(c *experiments.Capacity) string {
	budgets := strings.Join(c.Budgets, " and ")
	text := fmt.Sprintf("Capacity: %s kept %s.", Count(c.Streams, "stream"), budgets)
	if c.Streams == 0 {
		text = "Capacity: no count of streams kept " + budgets + "."
	}
	if c.BrokenAt > 0 {
		text += fmt.Sprintf(" With %d, %s.", c.BrokenAt, strings.Join(c.Faults, "; "))
	} else if c.Finished {
		text += " That is the most that one replay plays."
	}
	if !c.Finished {
		text += " The search is unfinished."
	}
	return text
}

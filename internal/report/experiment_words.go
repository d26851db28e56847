package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"captions/experiments"
	"captions/ledger"
)

// Felt adds what a viewer of running speech met with, and then the waits at the edges of utterances.
func (d *Document) Felt(e *experiments.Experiment) {
	if e.Setting == "streams" || slices.ContainsFunc(e.Arms, func(a experiments.Arm) bool { return a.Refused > 0 }) {
		d.Streams(e)
	}
	if e.Judged == experiments.FinalLatency {
		d.words(e)
		d.Price(e)
	}
	d.Latency(e)
	d.translations(e)
}

func observed(e *experiments.Experiment, metric string) bool {
	return slices.ContainsFunc(e.Arms, func(a experiments.Arm) bool { return a.Metrics[metric].N > 0 })
}

func (d *Document) words(e *experiments.Experiment) {
	if !observed(e, ledger.WordToShown) {
		if observed(e, ledger.Erasure) {
			d.Heading("Without word times there are no word waits; `captions align FILE` makes them for a fixture.")
		}
		return
	}
	var rows [][]string
	for i, arm := range e.Arms {
		shown := arm.Metrics[ledger.WordToShown]
		rows = append(rows, []string{
			arm.Value, strconv.Itoa(len(arm.Samples)), medianCell(shown), ShortMillis(shown.P95),
			changeColumn(shown, i),
			MedianWithChange(arm.Metrics[ledger.WordToStable]), MedianWithChange(arm.Metrics[ledger.WordToFinal]),
		})
	}
	d.Heading("Words, in ms: " + method)
	d.Table([]string{valueHeader(e), "n", "shown", "p95", "change in shown", "stable", "final"}, rows, 1)
}

// WordParts adds the parts of each word wait, and their changes.
func (d *Document) WordParts(e *experiments.Experiment) {
	for _, wait := range experiments.WordWaits {
		if !observed(e, wait) {
			continue
		}
		// Recognition stands whole wherever some server does not tell all four of its parts.
		unsplit := func(a experiments.Arm) bool { return a.Metrics[wait+".next_pass"].N < a.Metrics[wait].N }
		parts := []string{"capture", "transport"}
		if slices.ContainsFunc(e.Arms, unsplit) {
			parts = append(parts, "recognition")
		}
		for _, part := range []string{"next_pass", "unsure_passes", "server_queue", "decoding"} {
			if observed(e, wait+"."+part) {
				parts = append(parts, part)
			}
		}
		var rows [][]string
		for _, arm := range e.Arms {
			row := []string{arm.Value}
			for _, part := range parts {
				row = append(row, MedianWithChange(arm.Metrics[wait+"."+part]))
			}
			rows = append(rows, row)
		}
		d.Heading("Parts of " + wait + " in ms, and their change. Those after transport are its recognition.")
		header := []string{valueHeader(e)}
		for _, part := range parts {
			header = append(header, cmp.Or(shortParts[part], part))
		}
		d.Table(header, rows, 1)
	}
}

// shortParts keep a table of parts within Width.
var shortParts = map[string]string{"unsure_passes": "unsure", "server_queue": "queue"}

// Price adds what each value costs.
func (d *Document) Price(e *experiments.Experiment) {
	var rows [][]string
	unit := "word"
	for _, arm := range e.Arms {
		price := arm.Price
		unit = cmp.Or(price.ErrorUnit, unit)
		rows = append(rows, slices.Concat([]string{arm.Value, percentCell(price.ErrorRate)}, readingCells(arm.Metrics),
			[]string{Decimal(price.Split, "%.1f"), Decimal(price.Joined, "%.1f"), Decimal(price.CPU, "%.2f")}))
	}
	d.Heading("Price, per run. Erasure is words taken back for each final word; stall and uncaptioned are in s.")
	d.Table([]string{valueHeader(e), unit + " errors", "erasure", "stall", "uncaptioned", "split", "joined", "CPU s/s"},
		rows, 1)
}

// readingCells returns the erasure, the longest stall and the uncaptioned speech, each with any significant change.
func readingCells(figures experiments.Figures) (cells []string) {
	for _, name := range ledger.ReadingMetricNames() {
		scale, places := 0.001, 1
		if name == ledger.Erasure {
			scale, places = 1, 2
		}
		f, cell := figures[name], "-"
		if f.P50 != nil {
			cell = fmt.Sprintf("%.*f", places, float64(*f.P50)*scale)
		}
		if f.Change.Significant() {
			cell += fmt.Sprintf(" %+.*f", places, f.Change.Shift*scale)
		} else if f.Change != nil {
			cell += " " + changeCell(f.Change)
		}
		cells = append(cells, cell)
	}
	return cells
}

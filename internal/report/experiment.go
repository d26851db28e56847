package report

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/ledger"
)

// ExperimentFormats lists the formats of Experiment, the default first.
var ExperimentFormats = []string{"table", "json", "csv", "markdown"}

// Experiment writes a result in one of ExperimentFormats. Its tables have the parts of word waits only with details.
func Experiment(w io.Writer, result *experiments.Result, format string, details bool) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	case "csv":
		return experimentCSV(w, result)
	}
	return ExperimentDocument(result, details).Write(w, format == "markdown")
}

// ExperimentDocument returns a result's tables and notes.
func ExperimentDocument(result *experiments.Result, details bool) *Document {
	d := &Document{}
	d.Say(experimentTitle(result))
	if result.Tuning != nil {
		d.Trials(result.Tuning)
	}
	for _, e := range result.Experiments {
		d.Felt(&e)
		if e.Judged == experiments.FinalLatency {
			d.Segments(&e)
		}
		if details {
			d.WordParts(&e)
		}
		for _, note := range e.Notes {
			d.Say("Note: " + note.Text)
		}
	}
	if result.Tuning != nil {
		d.Winner(result.Tuning)
	}
	if result.Capacity != nil {
		d.Say(CapacitySentence(result.Capacity))
	}
	return d
}

// ExperimentSoFar writes one table for each sweep of an experiment that is still running.
func ExperimentSoFar(w io.Writer, result *experiments.Result) error {
	var d Document
	for _, e := range result.Experiments {
		switch {
		case e.Judged != experiments.FinalLatency:
			d.Latency(&e)
		case observed(&e, ledger.WordToShown):
			d.words(&e)
		default:
			d.Segments(&e)
		}
	}
	return d.Write(w, false)
}

func experimentTitle(r *experiments.Result) string {
	label, audio, unfinished := "", Count(len(r.Fixtures), "fixture"), ""
	if r.Label != "" {
		label = " (" + r.Label + ")"
	}
	if len(r.Fixtures) == 1 {
		audio = filepath.Base(r.Fixtures[0])
	}
	if r.Done < r.Planned {
		unfinished = fmt.Sprintf(" Unfinished: %d of %s.", r.Done, Count(r.Planned, "run"))
	}
	return fmt.Sprintf("Experiment %s%s: %s, seed %d.%s", r.ID, label, audio, r.Seed, unfinished)
}

// waitTitles are the columns of the metrics that Experiment.Waits can name.
var waitTitles = map[string]string{
	experiments.FirstLatency: "first text", experiments.FinalLatency: "final text",
	ledger.TurnFirstAudible: "first audible", ledger.TurnTotal: "play end",
}

// Latency adds the waits of each value, and the change in the judged one.
func (d *Document) Latency(e *experiments.Experiment) {
	header := []string{valueHeader(e), "n"}
	for _, name := range e.Waits {
		header = append(header, waitTitles[name], "p95")
	}
	var rows [][]string
	for i, arm := range e.Arms {
		row := []string{arm.Value, strconv.Itoa(len(arm.Samples))}
		for _, name := range e.Waits {
			row = append(row, medianCell(arm.Metrics[name]), ShortMillis(arm.Metrics[name].P95))
		}
		rows = append(rows, append(row, changeColumn(arm.Metrics[e.Judged], i)))
	}
	if observed(e, ledger.WordToShown) && e.Judged == experiments.FinalLatency {
		d.Heading("From the start and the end of an utterance, in ms.")
	} else {
		d.Heading("Latency in ms: " + method)
	}
	d.Table(append(header, "change in "+strings.TrimSuffix(waitTitles[e.Judged], " text")), rows, 1)
}

const method = "the median of the runs' medians [95% interval]. ~ is noise; ? is too few runs."

func changeColumn(f experiments.Figure, arm int) string {
	if arm == 0 {
		return "baseline"
	}
	return ChangeWithInterval(f.Change)
}

var partGlyphs = []string{"█", "▒", "·", "#"}

const barWidth = 14

// Segments adds the parts of the waits, and their changes.
func (d *Document) Segments(e *experiments.Experiment) {
	longest := 0.0
	for _, arm := range e.Arms {
		longest = max(longest, finalPartEnds(&arm)[len(partGlyphs)-1])
	}
	var rows [][]string
	for _, arm := range e.Arms {
		row := []string{arm.Value, stackedBar(finalPartEnds(&arm), longest)}
		for _, name := range experiments.Parts {
			row = append(row, MedianWithChange(arm.Metrics[name]))
		}
		rows = append(rows, row)
	}
	capture := "capture"
	if runs := e.Arms[0].Loaded; len(runs) > 0 && runs[0].Header.Input.Simulated() {
		capture = "capture (simulated)"
	}
	d.Heading(fmt.Sprintf("Segments in ms, and their change: █ %s  ▒ transport  · silence_wait  # converge", capture))
	d.Table([]string{valueHeader(e), "final wait", "capture", "transport", "silence_wait", "converge", "first_text"},
		withFollowers(e, rows), 2)
}

// withFollowers puts the settings that follow the varied one under each value.
func withFollowers(e *experiments.Experiment, rows [][]string) [][]string {
	for i, arm := range e.Arms {
		for _, name := range slices.Sorted(maps.Keys(arm.Follows)) {
			rows[i][0] += followerMark + name + " " + arm.Follows[name]
		}
	}
	return rows
}

// finalPartEnds returns the running total of the final wait's parts.
func finalPartEnds(arm *experiments.Arm) []float64 {
	var ends []float64
	total := 0.0
	for _, name := range experiments.FinalParts {
		if p50 := arm.Metrics[name].P50; p50 != nil {
			total += float64(*p50)
		}
		ends = append(ends, total)
	}
	return ends
}

func stackedBar(ends []float64, longest float64) string {
	bar, drawn := "", 0
	for i, end := range ends {
		cells := max(0, int(math.Round(end/max(longest, 1)*barWidth))-drawn)
		bar, drawn = bar+strings.Repeat(partGlyphs[i], cells), drawn+cells
	}
	return bar
}

func valueHeader(e *experiments.Experiment) string {
	if e.Setting == "" {
		return "settings"
	}
	return e.Setting
}

func changeCell(c *stats.Change) string {
	switch {
	case c == nil:
		return "-"
	case c.Significant():
		return signedMillis(c.Shift)
	case c.Verdict == stats.TooFew:
		return "?"
	}
	return "~"
}

func medianCell(f experiments.Figure) string {
	if f.Interval == nil {
		return ShortMillis(f.P50)
	}
	return fmt.Sprintf("%s [%.0f, %.0f]", ShortMillis(f.P50), math.Floor(f.Interval.Low), math.Ceil(f.Interval.High))
}

func signedMillis(value float64) string {
	if value < 0 {
		return ShortMillis(new(ledger.Millis(value)))
	}
	return "+" + ShortMillis(new(ledger.Millis(value)))
}

// Decimal prints a figure in the given format, or "-" if it was not observed.
func Decimal(value *float64, format string) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}

func percentCell(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

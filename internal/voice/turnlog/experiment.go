package turnlog

import (
	"errors"
	"fmt"
	"io"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/report"
	"captions/internal/report/page"
	"captions/ledger"
)

// A Sweep is one of an experiment's comparisons, with each value's turns summarized.
type Sweep struct {
	Setting string  `json:"setting"`
	Values  []Value `json:"values"`
}

// A Value is one value of a setting.
type Value struct {
	Value string `json:"value"`
	// Figures has the two metrics that compare across paths.
	Figures map[string]Figure `json:"figures"`
	*Summary
}

// A Figure is an experiments.Figure, under the names that turns give it.
type Figure struct {
	Runs     int             `json:"runs"`
	Median   *ledger.Millis  `json:"median_ms"`
	Interval *stats.Interval `json:"interval_ms"`
	Change   *stats.Change   `json:"change"`
}

// An Experiment is a result on voice turns. It has Sweeps if something was varied, and else a Summary.
type Experiment struct {
	*experiments.Result
	*Summary
	Sweeps []Sweep `json:"sweeps,omitempty"`
}

// OfResult summarizes a result's turns, and adds what it finds in each value to the result's notes.
func OfResult(result *experiments.Result) Experiment {
	whole := Experiment{Result: result}
	for i, e := range result.Experiments {
		if e.Setting == "" {
			return Experiment{Result: result, Summary: OfRuns(e.Arms[0].Loaded...)}
		}
		sweep := Sweep{Setting: e.Setting}
		for _, arm := range e.Arms {
			value := Value{arm.Value, map[string]Figure{}, OfRuns(arm.Loaded...)}
			for _, name := range e.Waits {
				f := arm.Metrics[name]
				value.Figures[name] = Figure{f.Samples, f.P50, f.Interval, f.Change}
			}
			for _, finding := range value.Findings() {
				e.Notes = append(e.Notes, experiments.Note{Kind: "turns", Text: "at " + arm.Value + ", " + finding})
			}
			sweep.Values = append(sweep.Values, value)
		}
		result.Experiments[i], whole.Sweeps = e, append(whole.Sweeps, sweep)
	}
	return whole
}

// Measured returns an error if a result timed no turn.
func Measured(result *experiments.Result) error {
	taken := false
	for _, e := range result.Experiments {
		for _, arm := range e.Arms {
			summary := OfRuns(arm.Loaded...)
			if summary.Valid() > 0 {
				return nil
			}
			taken = taken || len(summary.Paths) > 0
		}
	}
	if taken {
		return errors.New("every turn was left out, so nothing was measured")
	}
	return errors.New("no turn was taken; check that the fixture has speech in it")
}

// Page writes the experiment's HTML page, under the conditions of its first run.
func (e Experiment) Page(w io.Writer) error {
	if len(e.Experiments) == 0 || len(e.Experiments[0].Arms[0].Loaded) == 0 {
		return fmt.Errorf("experiment %s has no finished run; `captions turns replay --resume` continues it", e.ID)
	}
	header, d := e.Experiments[0].Arms[0].Loaded[0].Header, report.ExperimentDocument(e.Result, false)
	header.ID, header.Label = e.ID, e.Label
	if e.Summary != nil {
		d = e.Document()
	}
	return page.Turns(w, &header, d.Blocks, nil)
}

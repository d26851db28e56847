// Package compare sets two runs or experiments against each other: what
// differed, what changed, and how sure that is.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/report"
	"captions/ledger"
)

// felt are the figures that the table leads with, and in which a rise is a regression.
var felt = slices.Concat(experiments.WordWaits, ledger.ReadingMetricNames(),
	[]string{experiments.FirstLatency, experiments.FinalLatency, ledger.TranslationTotal, ledger.TurnFirstAudible})

// A Side is one of the two things to compare.
type Side struct {
	ID string `json:"id"`
	// Kind is run or experiment.
	Kind  string `json:"kind"`
	Label string `json:"label,omitempty"`
	arms  []arm
}

// An arm's Value is its whole name, and is empty for a lone run.
type arm = experiments.Arm

// OfRun returns a side with one sample.
func OfRun(run *ledger.Run) Side {
	only := arm{Loaded: []*ledger.Run{run}, Rounds: []experiments.Round{{run}}}
	return Side{ID: run.Header.ID, Kind: "run", Label: run.Header.Label, arms: []arm{only}}
}

// OfExperiment returns a side with an arm for each value that has runs.
func OfExperiment(result *experiments.Result) (Side, error) {
	side := Side{ID: result.ID, Kind: "experiment", Label: result.Label}
	for _, e := range result.Experiments {
		for _, a := range e.Arms {
			a.Value = strings.TrimPrefix(e.Setting+"="+a.Value, "=")
			if len(a.Loaded) > 0 {
				side.arms = append(side.arms, a)
			}
		}
	}
	if side.arms == nil {
		return side, fmt.Errorf("experiment %s has no finished run to compare; `captions replay --resume` continues it",
			result.ID)
	}
	return side, nil
}

// A Result is a comparison of B with A.
type Result struct {
	A           Side         `json:"a"`
	B           Side         `json:"b"`
	Differences []Difference `json:"differences"`
	Pairs       []Pair       `json:"pairs"`
	Warnings    []string     `json:"warnings"`
	// Regressions has a sentence for each, and is empty if there is none.
	Regressions []string `json:"regressions"`
}

// A Pair is the same value on both sides, or the two baselines.
type Pair struct {
	Name string `json:"name"`
	// RunsA and RunsB are the sizes of the two samples.
	RunsA   int      `json:"runs_a"`
	RunsB   int      `json:"runs_b"`
	Figures []Figure `json:"figures"`
	// Erasure stands apart, since it is not in milliseconds.
	Erasure Ratio `json:"erasure"`

	// otherEnds means that the two sides' word waits do not count from the same source of word times.
	otherEnds bool
}

// A Ratio is a Figure without a unit.
type Ratio struct {
	Metric string         `json:"metric"`
	A      *ledger.Millis `json:"a"`
	B      *ledger.Millis `json:"b"`
	Change *stats.Change  `json:"change"`

	samplesA, samplesB int
}

// A Figure is a metric's median on each side.
type Figure struct {
	Metric string         `json:"metric"`
	A      *ledger.Millis `json:"a_ms"`
	B      *ledger.Millis `json:"b_ms"`
	// Change is nil where either side was not observed.
	Change *stats.Change `json:"change"`

	samplesA, samplesB int
}

// Sides compares b with a. A rise within tolerance is no regression; with a nil
// one, any significant rise is.
func Sides(a, b Side, tolerance *time.Duration) *Result {
	r := &Result{A: a, B: b, Differences: []Difference{}, Warnings: []string{}, Regressions: []string{}}
	for _, match := range r.match() {
		x, y := match[0], match[1]
		r.addDifferences(x, y)
		pair := Pair{Name: cmp.Or(x.Value, y.Value), RunsA: len(x.Rounds), RunsB: len(y.Rounds)}
		if x.Value != y.Value {
			pair.Name = cmp.Or(x.Value, "the run") + " against " + cmp.Or(y.Value, "the run")
		}
		pair.otherEnds = wordEnds(x) != wordEnds(y)
		figures := experiments.CompareRounds(x.Rounds, y.Rounds)
		for _, metric := range experiments.MetricNames() {
			if was, ok := figures[0][metric]; ok {
				is := figures[1][metric]
				pair.Figures = append(pair.Figures, Figure{metric, was.P50, is.P50, is.Change, was.Samples, is.Samples})
			}
		}
		r.Pairs = append(r.Pairs, pair)
	}
	r.correct()
	r.warn()
	for i := range r.Pairs {
		pair := &r.Pairs[i]
		r.Regressions = append(r.Regressions, pair.regressions(tolerance)...)
		erasure := slices.IndexFunc(pair.Figures, func(f Figure) bool { return f.Metric == ledger.Erasure })
		pair.Erasure = Ratio(pair.Figures[erasure])
		pair.Figures = slices.Delete(pair.Figures, erasure, erasure+1)
	}
	return r
}

// wordEnds names what placed the ends of an arm's words. It is empty if nothing did, or nothing was recognized.
func wordEnds(a arm) string {
	for _, run := range a.Loaded {
		if run.Summary.WordTimes == ledger.TimedByServer {
			return strings.TrimSpace(run.Header.Server + " " + run.Header.Model)
		}
		if run.Summary.WordTimes != "" {
			return string(run.Summary.WordTimes)
		}
	}
	return ""
}

// match pairs the values that both sides have or, with none, the baselines.
func (r *Result) match() (matches [][2]arm) {
	named := func(name string) func(arm) bool { return func(a arm) bool { return a.Value == name } }
	var alone []string
	for _, x := range r.A.arms {
		if i := slices.IndexFunc(r.B.arms, named(x.Value)); i >= 0 {
			matches = append(matches, [2]arm{x, r.B.arms[i]})
		}
	}
	if matches == nil {
		matches = [][2]arm{{r.A.arms[0], r.B.arms[0]}}
	}
	for side, arms := range [][]arm{r.A.arms, r.B.arms} {
		for _, a := range arms {
			if !slices.ContainsFunc(matches, func(m [2]arm) bool { return m[side].Value == a.Value }) {
				alone = append(alone, a.Value)
			}
		}
	}
	if alone != nil {
		r.Warnings = append(r.Warnings, "Not compared, since only one side has them: "+strings.Join(alone, ", ")+".")
	}
	return matches
}

// addDifferences goes through every fixture's runs, and lists each name once.
func (r *Result) addDifferences(a, b arm) {
	found := Differences(&a.Loaded[0].Header, &b.Loaded[0].Header)
	if x, y := audioOf(a.Loaded), audioOf(b.Loaded); x != y {
		found = append(found, Difference{Name: "input", A: x, B: y})
	}
	for _, d := range found {
		i := slices.IndexFunc(r.Differences, func(known Difference) bool { return known.Name == d.Name })
		switch {
		case i < 0:
			r.Differences = append(r.Differences, d)
		case r.Differences[i].Aside == sameAudio && d.Aside == "":
			r.Differences[i] = d
		}
	}
}

// audioOf names the set of fixtures that the runs played.
func audioOf(runs []*ledger.Run) string {
	var hashes []string
	for _, run := range runs {
		hashes = append(hashes, fmt.Sprintf("%.8s", run.Header.Input.FixtureHash))
	}
	slices.Sort(hashes)
	return strings.Join(slices.Compact(hashes), " ")
}

// correct allows for having tested each metric once in every pair.
func (r *Result) correct() {
	byMetric := map[string][]*Figure{}
	for _, pair := range r.Pairs {
		for i, f := range pair.Figures {
			if f.Change != nil {
				byMetric[f.Metric] = append(byMetric[f.Metric], &pair.Figures[i])
			}
		}
	}
	for _, figures := range byMetric {
		var ps []float64
		for _, f := range figures {
			ps = append(ps, f.Change.P)
		}
		for i, p := range stats.Holm(ps) {
			f := figures[i]
			switch f.Change.P = p; {
			case p < stats.Alpha:
			case stats.Enough(f.samplesA, f.samplesB, len(ps)):
				f.Change.Verdict = stats.Noise
			default:
				f.Change.Verdict = stats.TooFew
			}
		}
	}
}

func (r *Result) warn() {
	var causes []string
	for _, d := range r.Differences {
		if d.Aside == "" {
			causes = append(causes, d.Name)
		}
	}
	if len(causes) > 1 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"More than one thing differs (%s), so a change cannot be put down to any one of them; "+
				"`captions replay --vary` changes one at a time.",
			strings.Join(causes, ", ")))
	}
	if slices.ContainsFunc(r.Pairs, func(p Pair) bool { return p.otherEnds }) {
		r.Warnings = append(r.Warnings, "The two sides do not have their word times from one source, so word waits "+
			"are no regression; replay both on a fixture that `captions align` has been run on.")
	}
	untested := slices.ContainsFunc(r.Pairs, func(p Pair) bool { return !stats.Enough(p.RunsA, p.RunsB, len(r.Pairs)) })
	needed := report.Count(stats.RunsNeeded(len(r.Pairs)), "run")
	switch {
	case r.A.Kind == "run" && r.B.Kind == "run":
		r.Warnings = append(r.Warnings, "Two single runs cannot prove a change, since runs differ by chance. "+
			"A test needs "+needed+" on each side: compare two results of `captions replay`.")
	case untested:
		r.Warnings = append(r.Warnings, "Too few runs to prove a change: a test needs "+needed+" on each side.")
	}
	for _, side := range []Side{r.A, r.B} {
		run := side.arms[0].Loaded[0]
		faults := report.Faults(&run.Summary)
		if side.Kind == "run" && (len(faults) > 0 || run.Summary.Valid < run.Summary.Utterances) {
			said := strings.Join(append(faults, report.Remarks(run)...), " ")
			r.Warnings = append(r.Warnings, "Run "+side.ID+": "+said)
		}
	}
}

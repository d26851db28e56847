package experiments

import (
	"math"
	"slices"

	"captions/experiments/stats"
	"captions/ledger"
)

// The waits at the edges of an utterance. FinalLatency decides whether a change is significant.
const (
	FirstLatency = "speech_to_first_text"
	FinalLatency = "speech_end_to_final"
)

// WordWaits are the three waits from the end of a word.
var WordWaits = []string{ledger.WordToShown, ledger.WordToStable, ledger.WordToFinal}

// turnWaits are the two figures that compare across the paths of a voice turn.
var turnWaits = []string{ledger.TurnFirstAudible, ledger.TurnTotal}

// FinalParts are the metrics that sum to the final wait, in order.
var FinalParts = []string{"final.capture", "final.transport", "final.silence_wait", "final.converge"}

// Parts are the metrics that are shown side by side: FinalParts, and the first wait's recognition.
var Parts = append(slices.Clone(FinalParts), "first.first_text")

// smallestChange returns the least change in a metric that counts.
func smallestChange(name string) float64 {
	switch {
	case name == ledger.Erasure:
		return 0.01
	case isReadingMetric(name):
		return 100 // ms; the speech detector's edges move by less with the lead-in
	case isTurnMetric(name):
		return 10 // ms; an output's block alone can cause less
	}
	return 1 // ms; timers and schedulers move figures by less, quite reliably
}

// A Sample is the utterances whose median is one observation.
type Sample []ledger.Utterance

// SampleOf makes one sample of runs that were made together.
func SampleOf(runs ...*ledger.Run) Sample {
	var sample Sample
	for _, run := range runs {
		sample = append(sample, run.Utterances...)
	}
	return sample
}

// UtteranceSamples makes each utterance a sample, which is all that a single
// run allows. It cannot see how runs differ by chance, so its verdicts are too sure.
func UtteranceSamples(run *ledger.Run) []Sample {
	return slices.Collect(slices.Chunk(Sample(run.Utterances), 1))
}

// A Figure is one metric over a set of samples. It is in milliseconds, except for ledger.Erasure.
type Figure struct {
	// P50 is the median of the samples' medians. N and the upper percentiles are of all their utterances or words.
	ledger.Distribution
	// Samples counts those in which the metric was observed.
	Samples int `json:"samples"`
	// Interval is that of P50, and nil with too few samples.
	Interval *stats.Interval `json:"interval"`
	// Change is nil for a baseline, and where either side was not observed.
	Change *stats.Change `json:"change"`
}

// Figures has a Figure for each of MetricNames; for those of turns or translations, only if there are any.
type Figures map[string]Figure

// MetricNames lists the names that Figures can have.
func MetricNames() []string {
	return slices.Concat(
		ledger.MetricNames(), ledger.ReadingMetricNames(), ledger.TurnMetricNames(), ledger.TranslationMetricNames())
}

func isTranslationMetric(name string) bool {
	return slices.Contains(ledger.TranslationMetricNames(), name)
}

func isTurnMetric(name string) bool    { return slices.Contains(ledger.TurnMetricNames(), name) }
func isReadingMetric(name string) bool { return slices.Contains(ledger.ReadingMetricNames(), name) }

// Compare returns the figures of two sets of samples. Those of the second hold the change from the first.
func Compare(before, after []Sample) (Figures, Figures) {
	asRounds := func(samples []Sample) (rounds []Round) {
		for _, sample := range samples {
			rounds = append(rounds, Round{{Utterances: sample}})
		}
		return rounds
	}
	figures := CompareRounds(asRounds(before), asRounds(after))
	return figures[0], figures[1]
}

// A Round is the runs that were made together under one condition. It is one sample.
type Round []*ledger.Run

// Values returns what the runs have of one of MetricNames. Of a figure of a whole
// run that is the worst alone, so that one bad file in a folder is not averaged away.
func (r Round) Values(name string) (values []ledger.Millis) {
	metric, _ := ledger.FindMetric(name)
	add := func(value *ledger.Millis) {
		if value != nil {
			values = append(values, *value)
		}
	}
	for _, run := range r {
		values = append(values, metric.Values(run.Utterances)...)
		for i := range run.Turns {
			add(run.Turns[i].Figure(name))
		}
		for i := range run.Translations {
			add(run.Translations[i].Figure(name))
		}
		// A conversation need not caption what it hears.
		if len(run.Turns) == 0 {
			add(run.Summary.Figure(name))
		}
	}
	if isReadingMetric(name) && len(values) > 0 {
		return []ledger.Millis{slices.Max(values)}
	}
	return values
}

// CompareRounds returns each group's figures. Those after the first hold their change from it.
func CompareRounds(groups ...[]Round) []Figures {
	all := make([]Figures, len(groups))
	for i := range all {
		all[i] = Figures{}
	}
	hasTurns := func(run *ledger.Run) bool { return len(run.Turns) > 0 }
	hasTracks := func(run *ledger.Run) bool { return len(run.Header.Tracks) > 0 }
	runs := slices.Concat(slices.Concat(groups...)...)
	turns, tracks := slices.ContainsFunc(runs, hasTurns), slices.ContainsFunc(runs, hasTracks)
	for _, name := range MetricNames() {
		if len(groups) == 0 || isTurnMetric(name) && !turns || isTranslationMetric(name) && !tracks {
			continue
		}
		for i, figure := range compareMetric(name, groups) {
			all[i][name] = figure
		}
	}
	return all
}

func compareMetric(name string, groups [][]Round) []Figure {
	figures, medians := make([]Figure, len(groups)), make([][]float64, len(groups))
	for i, rounds := range groups {
		figures[i], medians[i] = measure(name, rounds)
	}
	floor, lesser := smallestChange(name), name != FinalLatency && !slices.Contains(turnWaits, name)
	for i, change := range stats.Compare(medians[0], medians[1:], floor) {
		if lesser && change.Significant() && !clears(change.Interval, floor) {
			change.Verdict = stats.Noise
		}
		figures[i+1].Change = change
	}
	return figures
}

// clears is the stricter test of the many lesser figures: the whole interval is a real change.
func clears(interval *stats.Interval, floor float64) bool {
	return interval != nil && (interval.Low >= floor || interval.High <= -floor)
}

func measure(name string, rounds []Round) (figure Figure, medians []float64) {
	var pooled []ledger.Millis
	for _, round := range rounds {
		if values := round.Values(name); len(values) > 0 {
			pooled = append(pooled, values...)
			// Rounding error must not break a tie.
			medians = append(medians, math.Round(float64(*ledger.Distribute(values).P50)*1e4)/1e4)
		}
	}
	figure = Figure{Distribution: ledger.Distribute(pooled), Samples: len(medians)}
	if len(medians) > 0 {
		figure.P50, figure.Interval = new(ledger.Millis(stats.Median(medians))), stats.MedianInterval(medians)
	}
	return figure, medians
}

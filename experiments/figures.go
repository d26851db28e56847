package experiments

import (
	"math"
	"slices"

	"captions/experiments/stats"
	"captions/ledger"
)

// The viewer's two waits. FinalLatency decides whether a change is significant.
const (
	FirstLatency = "speech_to_first_text"
	FinalLatency = "speech_end_to_final"
)

// turnWaits are the two figures that compare across the paths of a voice turn.
var turnWaits = []string{ledger.TurnFirstAudible, ledger.TurnTotal}

// FinalParts are the metrics that sum to the final wait, in order.
var FinalParts = []string{"final.capture", "final.transport", "final.silence_wait", "final.converge"}

// Parts are the metrics that are shown side by side: FinalParts, and the first wait's recognition.
var Parts = append(slices.Clone(FinalParts), "first.first_text")

// The smallest changes that count, in milliseconds. Timers and schedulers move a figure
// by less, quite reliably, and so does an output's block in a voice turn.
const (
	smallestChange     = 1
	smallestTurnChange = 10
)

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

// A Figure is one metric over a set of samples, in milliseconds.
type Figure struct {
	// P50 is the median of the samples' medians. N and the upper percentiles are of all their utterances.
	ledger.Distribution
	// Samples counts those in which the metric was observed.
	Samples int `json:"samples"`
	// Interval is that of P50, and nil with too few samples.
	Interval *stats.Interval `json:"interval"`
	// Change is nil for a baseline, and where either side was not observed.
	Change *stats.Change `json:"change"`
}

// Figures has a Figure for each name in ledger.Metrics and, for voice turns, in ledger.TurnMetrics.
type Figures map[string]Figure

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

// Values returns what the runs have of one of ledger.Metrics or ledger.TurnMetrics.
func (r Round) Values(name string) (values []ledger.Millis) {
	for _, run := range r {
		if metric, ok := ledger.FindMetric(name); ok {
			values = append(values, metric.Values(run.Utterances)...)
		}
		for i := range run.Turns {
			if value := run.Turns[i].Figure(name); value != nil {
				values = append(values, *value)
			}
		}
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
	turns := slices.ContainsFunc(slices.Concat(slices.Concat(groups...)...), hasTurns)
	for _, name := range MetricNames() {
		if len(groups) == 0 || isTurnMetric(name) && !turns {
			continue
		}
		for i, figure := range compareMetric(name, groups) {
			all[i][name] = figure
		}
	}
	return all
}

// MetricNames lists the names that Figures can have.
func MetricNames() []string { return append(ledger.MetricNames(), ledger.TurnMetricNames()...) }

func isTurnMetric(name string) bool { return slices.Contains(ledger.TurnMetricNames(), name) }

func compareMetric(name string, groups [][]Round) []Figure {
	figures, medians := make([]Figure, len(groups)), make([][]float64, len(groups))
	for i, rounds := range groups {
		figures[i], medians[i] = measure(name, rounds)
	}
	floor, lesser := float64(smallestChange), name != FinalLatency
	if isTurnMetric(name) {
		floor, lesser = smallestTurnChange, !slices.Contains(turnWaits, name)
	}
	for i, change := range stats.Compare(medians[0], medians[1:], floor) {
		if lesser && change.Significant() && !clearsFloor(change.Interval) {
			change.Verdict = stats.Noise
		}
		figures[i+1].Change = change
	}
	return figures
}

// clearsFloor is the stricter test of the many lesser figures: the whole interval is a real change.
func clearsFloor(interval *stats.Interval) bool {
	return interval != nil && (interval.Low >= smallestChange || interval.High <= -smallestChange)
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
	figure = Figure{Distribution: ledger.Distribute(pooled), Samples: len(medians), Interval: stats.MedianInterval(medians)}
	if len(medians) > 0 {
		figure.P50 = new(ledger.Millis(stats.Median(medians)))
	}
	return figure, medians
}

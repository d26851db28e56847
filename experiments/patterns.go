package experiments

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"captions/experiments/stats"
	"captions/ledger"
)

// partName drops the wait from a metric's name.
func partName(metric string) string { return metric[strings.Index(metric, ".")+1:] }

func firstIsSlow(e *Experiment) (found []string) {
	for _, name := range []string{FirstLatency, FinalLatency} {
		metric, _ := ledger.FindMetric(name)
		sentence := "Only the first utterance is slow in " + name + "%s: a cost paid once per run, " +
			"such as connecting or detecting the language (--language)."
		found = append(found, e.where(sentence, func(a *Arm) bool {
			slow := 0
			for _, run := range a.Loaded {
				if onlyFirstSlow(metric, run.Utterances) {
					slow++
				}
			}
			return slow >= 2 && 4*slow >= 3*len(a.Loaded)
		})...)
	}
	return found
}

// onlyFirstSlow asks for half as long again as any other utterance, and 100 ms more.
func onlyFirstSlow(metric ledger.Metric, utterances []ledger.Utterance) bool {
	if len(utterances) < 3 {
		return false
	}
	first, rest := metric.Values(utterances[:1]), metric.Values(utterances[1:])
	return len(first) == 1 && len(rest) >= 2 && first[0] > max(1.5*slices.Max(rest), slices.Max(rest)+100)
}

func jumpsInMultiples(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		for _, name := range Parts {
			if step, ok := findStep(observe(&arm, name)); ok {
				cause := "it waits for whole chunks or decoding passes; try a smaller --chunk or --blocksize"
				if name == "final.transport" {
					cause = "the mark of extra round trips, retransmission or delayed acknowledgement"
				}
				found = append(found, fmt.Sprintf("%s jumps in multiples of %.0f ms at %s: %s.", partName(name), step,
					arm.Value, cause))
			}
		}
	}
	return found
}

// An observation is a figure, and which utterance of which fixture had it.
type observation struct {
	value           float64
	fixture, number int
}

func observe(a *Arm, name string) []observation {
	metric, _ := ledger.FindMetric(name)
	var all []observation
	for _, r := range a.replays {
		for i := range r.Utterances {
			for _, value := range metric.Values(r.Utterances[i : i+1]) {
				all = append(all, observation{float64(value), r.fixture, i})
			}
		}
	}
	return all
}

// Steps below smallestStep are the default block's, which every run has. Values
// within levelWidth of each other are one level. Both are in milliseconds.
const (
	smallestStep = 30
	levelWidth   = 10
)

// findStep looks for values that lie on a few evenly spaced levels, between which the same utterance jumps.
func findStep(all []observation) (step float64, ok bool) {
	slices.SortFunc(all, func(a, b observation) int { return cmp.Compare(a.value, b.value) })
	var levels [][]float64
	levelOf, jumped := map[[2]int]int{}, false
	for i, o := range all {
		if i == 0 || o.value-all[i-1].value > levelWidth {
			levels = append(levels, nil)
		}
		last, utterance := len(levels)-1, [2]int{o.fixture, o.number}
		levels[last] = append(levels[last], o.value)
		before, seen := levelOf[utterance]
		levelOf[utterance], jumped = last, jumped || seen && before != last
	}
	if !jumped || len(all) < 3*len(levels) {
		return 0, false
	}
	var gaps []float64
	for i, level := range levels {
		// Two levels are always evenly spaced, so each must then be more than an outlier.
		if level[len(level)-1]-level[0] > levelWidth || len(levels) == 2 && len(level) < 3 {
			return 0, false
		}
		if i > 0 {
			gaps = append(gaps, stats.Median(level)-stats.Median(levels[i-1]))
		}
	}
	step = slices.Min(gaps)
	uneven := slices.ContainsFunc(gaps, func(gap float64) bool {
		return math.Abs(math.Remainder(gap, step)) > levelWidth/2
	})
	return step, step >= smallestStep && !uneven
}

func growsWithStreams(e *Experiment) (found []string) {
	if e.Setting != "streams" {
		return nil
	}
	count := func(a Arm) int {
		n, _ := strconv.Atoi(a.Value) // the settings allow only numbers
		return n
	}
	baseline := e.Arms[0]
	farthest := slices.MaxFunc(e.Arms, func(a, b Arm) int { return count(a) - count(b) })
	grown := stats.Higher
	if count(farthest) == count(baseline) {
		farthest, grown = slices.MinFunc(e.Arms, func(a, b Arm) int { return count(a) - count(b) }), stats.Lower
	}
	for _, name := range Parts {
		if change := farthest.Metrics[name].Change; change != nil && change.Verdict == grown {
			cause := map[string]string{
				"final.capture":   "this machine is short of CPU",
				"final.transport": "the link is full, or the server is slow to read",
			}[name]
			found = append(found, fmt.Sprintf("%s grows with streams, by %.0f ms between %s and %s: %s.",
				partName(name), math.Abs(change.Shift), baseline.Value, farthest.Value,
				cmp.Or(cause, "they queue for the recognizer; try a smaller --model or more cores")))
		}
	}
	return found
}

func unexplained(e *Experiment) []string {
	return e.where("Final latency moved%s, but no segment did: the change is spread thinly, "+
		"or moves between segments from run to run. More --runs may place it.", func(a *Arm) bool {
		return a.Metrics[FinalLatency].Change.Significant() && !slices.ContainsFunc(FinalParts, func(name string) bool {
			return a.Metrics[name].Change.Significant()
		})
	})
}

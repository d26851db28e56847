package experiments

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"captions/ledger"
)

// CheckFixtures refuses a budget that no run of the fixtures could keep, before any is made.
func CheckFixtures(budgets []Budget, fixtures []Fixture) error {
	scored := slices.ContainsFunc(fixtures, func(f Fixture) bool { return f.Transcript != nil })
	for _, b := range budgets {
		if b.metric == errorRate && !scored {
			return fmt.Errorf("budget %v needs a transcript of what is played; "+
				"put NAME.txt beside the fixture, and for a part of it run `captions align` too", b)
		}
	}
	return nil
}

// CheckRun returns an error with a line for each budget that the run breaks.
// A run alone has no transcript, so it breaks a budget on errors; see Record.Only.
func CheckRun(budgets []Budget, run *ledger.Run) error {
	if len(budgets) == 0 {
		return nil
	}
	arm := Arm{Loaded: []*ledger.Run{run}, Metrics: CompareRounds([]Round{{run}})[0]}
	return CheckResult(budgets, &Result{Experiments: []Experiment{{Arms: []Arm{arm}}}})
}

// CheckResult is CheckRun for every arm of an experiment.
func CheckResult(budgets []Budget, result *Result) error {
	experiments := result.Experiments
	if len(experiments) == 0 {
		experiments = []Experiment{{Arms: []Arm{{}}}}
	}
	var broken []error
	for _, b := range budgets {
		for _, e := range experiments {
			for _, arm := range e.Arms {
				subject := ""
				if e.Setting != "" {
					subject = " at " + e.Setting + "=" + arm.Value
				}
				if faults := b.faults(&arm); len(faults) > 0 {
					broken = append(broken, fmt.Errorf("budget %v is broken%s: %s", b, subject,
						strings.Join(faults, "; ")))
				}
			}
		}
	}
	return errors.Join(broken...)
}

func (b Budget) allows(value float64) bool { return value < b.limit || b.orEqual && value == b.limit }

// faults says why an arm is not shown to keep the budget. What was not observed cannot be within one.
func (b Budget) faults(arm *Arm) (faults []string) {
	say := func(when bool, format string, args ...any) {
		if when {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	figure, rate := arm.Metrics[b.metric], arm.Price.ErrorRate
	metric, _ := ledger.FindMetric(b.metric)
	switch {
	case b.metric == errorRate && rate == nil:
		say(true, "errors were not counted; that needs a replay with a transcript beside its fixture")
	case b.metric == errorRate:
		say(!b.allows(*rate), "it is %.1f%%", 100**rate)
	case figure.N == 0 && metric.OfWord != nil:
		say(true, "the figure was not observed; without word times from the server, `captions align` makes them")
	case figure.N == 0:
		say(true, "the figure was not observed")
	case b.metric == ledger.Erasure:
		say(!b.allows(float64(*figure.Max)), "it is %.3g in the worst run", *figure.Max)
	case b.statistic == "":
		say(!b.allows(float64(*figure.Max)), "it is %v in the worst run", figure.Max.Duration().Round(time.Millisecond))
	default:
		statistic := statistics[b.statistic]
		value := *statistic.of(figure.Distribution)
		say(!b.allows(float64(value)), "it is %.1fms (n=%d)", value, figure.N)
		say(figure.N < statistic.needs,
			"a %s needs at least %d samples, and has %d, so give more speech or more --runs",
			b.statistic, statistic.needs, figure.N)
	}
	say(len(arm.unreadable) > 0, "%d of its runs cannot be read", len(arm.unreadable))
	say(arm.Refused > 0, "%s", arm.refusals())
	if b.statistic == "" {
		return faults // these figures count what the waits leave out
	}
	left := arm.leftOut(isTurnMetric(b.metric))
	for _, reason := range slices.Sorted(maps.Keys(left.reasons)) {
		say(true, "%d of %d %s left out (%s)", left.reasons[reason], left.of, left.noun, reason)
	}
	say(isTranslationMetric(b.metric) && left.untranslated > 0,
		"%d of %d lines were not translated", left.untranslated, left.lines)
	say(left.audio > 0, "%v of audio was lost", left.audio.Duration().Round(time.Millisecond))
	say(metric.OfWord != nil && left.timedWords > 0 && 2*left.timedWords < left.words,
		"only %d of %d words could be timed", left.timedWords, left.words)
	return faults
}

// omissions are what an arm's waits do not count.
type omissions struct {
	// reasons counts invalid utterances or turns, as noun says, out of that many.
	reasons           map[string]int
	of                int
	noun              string
	audio             ledger.Millis
	words, timedWords int
	// lines are those of all tracks.
	lines, untranslated int
}

func (a *Arm) leftOut(turns bool) omissions {
	left := omissions{reasons: map[string]int{}, noun: "utterances"}
	count := func(valid bool, reason string) {
		left.of++
		if !valid {
			left.reasons[reason]++
		}
	}
	for _, run := range a.Loaded {
		left.audio += run.Summary.Lost
		left.words += run.Summary.Words
		left.timedWords += run.Summary.TimedWords
		for _, track := range run.Summary.Tracks {
			left.lines, left.untranslated = left.lines+track.Lines(), left.untranslated+track.Missed()
		}
		if turns {
			left.noun = "turns"
			for _, t := range run.Turns {
				count(t.Invalid() == "", t.Invalid())
			}
			continue
		}
		for _, u := range run.Utterances {
			count(u.Valid, u.Reason)
		}
	}
	return left
}

package experiments

import (
	"cmp"
	"fmt"

	"captions/experiments/stats"
	"captions/ledger"
)

// A Search is what tune tried, as it is archived. Its confirmation is the record's sweep.
type Search struct {
	// Goal is the wait to shorten: one of WordWaits or, if it is empty, FinalLatency.
	Goal string `json:"goal,omitempty"`
	// MaxErrorRate is the user's limit; nil allows what the baseline has.
	MaxErrorRate *float64 `json:"max_error_rate"`
	// OwnReference means that the baseline's text stands in for a missing transcript.
	OwnReference bool `json:"own_reference,omitempty"`
	// Trials begin with the baseline.
	Trials []Trial `json:"trials"`
	// OutOfTime means that some values were never tried.
	OutOfTime bool `json:"out_of_time,omitempty"`
}

// A Trial is one change to the best settings so far.
type Trial struct {
	Change    Assignment `json:"change"`
	Condition int        `json:"condition"`
	Kept      bool       `json:"kept"`
	// Reason says why it was not kept.
	Reason string `json:"reason,omitempty"`
}

// Tuning is the outcome of tune.
type Tuning struct {
	Goal         string        `json:"goal"`
	Trials       []TrialResult `json:"trials"`
	MaxErrorRate *float64      `json:"max_error_rate"`
	OwnReference bool          `json:"own_reference"`
	OutOfTime    bool          `json:"out_of_time"`
	// Winner holds the changes that the search kept.
	Winner []Assignment `json:"winner"`
	// Confirmed means that on fresh runs the winner was significantly faster, and accurate enough.
	Confirmed bool `json:"confirmed"`
	// Reason says why it is not confirmed.
	Reason string `json:"reason,omitempty"`
}

// A TrialResult is a trial with its figures.
type TrialResult struct {
	Trial
	Runs    []string       `json:"runs"`
	Final   *ledger.Millis `json:"speech_end_to_final_ms"`
	Price   Price          `json:"price"`
	Metrics Figures        `json:"metrics"`
}

func (s *Search) goal() string { return cmp.Or(s.Goal, FinalLatency) }

func analyseSearch(archive ledger.Archive, r *Record, experiments []Experiment) *Tuning {
	search := r.Search
	t := &Tuning{
		MaxErrorRate: search.MaxErrorRate, OwnReference: search.OwnReference, OutOfTime: search.OutOfTime,
		Winner: []Assignment{},
	}
	t.Goal = search.goal()
	for _, trial := range search.Trials {
		arm := loadArm(archive, r, trial.Condition)
		t.Trials = append(t.Trials, TrialResult{trial, arm.Runs, arm.Metrics[FinalLatency].P50, arm.Price, arm.Metrics})
		if trial.Kept {
			t.Winner = append([]Assignment{}, r.Conditions[trial.Condition].Changes...)
		}
	}
	done, planned := r.Progress()
	switch {
	case len(t.Winner) == 0:
		t.Reason = "no change that was tried is faster within the limits"
	case len(experiments) == 0 || len(experiments[0].Arms) < 2 || done < planned:
		t.Reason = "it stopped before the winner was confirmed"
	default:
		baseline, tuned := &experiments[0].Arms[0], &experiments[0].Arms[1]
		if change := tuned.Metrics[t.Goal].Change; change == nil || change.Verdict != stats.Lower {
			t.Reason = "on fresh runs the winner was not significantly faster"
		} else if fault := search.fault(baseline, tuned); fault != "" {
			t.Reason = "on fresh runs the winner " + fault
		}
	}
	t.Confirmed = t.Reason == ""
	return t
}

// tolerance is the rise in an error rate that passes for none. It is less than one word of a short fixture.
const tolerance = 0.01

// fault says how a candidate's captions are worse than allowed, or returns "".
func (s *Search) fault(baseline, candidate *Arm) string {
	was, is := baseline.Price, candidate.Price
	if was.ErrorRate == nil || is.ErrorRate == nil || candidate.Metrics[s.goal()].P50 == nil {
		return "gave no final to time"
	}
	limit := *was.ErrorRate + tolerance
	if s.MaxErrorRate != nil {
		limit = *s.MaxErrorRate
	}
	switch {
	case is.Split == nil && finalsPerRun(candidate) > finalsPerRun(baseline), is.Split != nil && *is.Split > *was.Split:
		return "split sentences"
	case is.Joined != nil && *is.Joined > *was.Joined:
		return "joined sentences"
	case *is.DeletionRate > *was.DeletionRate+tolerance:
		return "lost words"
	case *is.ErrorRate > limit:
		return fmt.Sprintf("made %.1f%% errors, over %.1f%%", 100**is.ErrorRate, 100*limit)
	case untimed(candidate, s.goal()) > untimed(baseline, s.goal()):
		return "left utterances untimed"
	}
	if len(candidate.Rounds) < len(baseline.Rounds) {
		return "" // waits depend on the lead-in, so they compare only over the same rounds
	}
	for _, g := range guarded {
		before, after := baseline.Metrics[g.metric], candidate.Metrics[g.metric]
		was, is := before.P50, after.P50
		if g.metric == ledger.UncaptionedSpeech {
			was, is = before.Max, after.Max // once is too often
		}
		if g.metric != s.goal() && was != nil && is != nil && *is-*was > AllowedRise(g.metric, *was) {
			return g.fault
		}
	}
	return ""
}

// guarded are the figures that a winner may not make clearly worse.
var guarded = []struct{ metric, fault string }{
	{ledger.UncaptionedSpeech, "left speech uncaptioned"},
	{ledger.LongestStall, "stalled for longer"},
	{ledger.Erasure, "took back more words"},
	{ledger.WordToShown, "showed words later"},
	{ledger.WordToStable, "settled words later"},
	{ledger.WordToFinal, "made words final later"},
	{FinalLatency, "ended sentences later"},
}

// AllowedRise returns how far a median may rise from was and still pass for chance, where runs are too few for a test.
func AllowedRise(metric string, was ledger.Millis) ledger.Millis {
	switch metric {
	case ledger.Erasure:
		return max(0.2, 0.25*was)
	case ledger.LongestStall, ledger.UncaptionedSpeech:
		return 1000 // less uncaptioned speech is never counted
	}
	return max(75, 0.1*was)
}

func finalsPerRun(a *Arm) float64 {
	return float64(len(SampleOf(a.Loaded...))) / float64(max(len(a.Loaded), 1))
}

// untimed returns the share of utterances that lack a metric, and so cannot raise its median.
func untimed(a *Arm, name string) float64 {
	metric, _ := ledger.FindMetric(name)
	utterances, lacking := SampleOf(a.Loaded...), 0
	for i := range utterances {
		if len(metric.Values(utterances[i:i+1])) == 0 {
			lacking++
		}
	}
	return float64(lacking) / float64(max(len(utterances), 1))
}

package experiments

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/experiments/stats"
	"captions/ledger"
)

// A Note is something that a reader of the table should know. The same ledgers give the same notes.
type Note struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// noteRules each return a sentence for every finding.
var noteRules = []struct {
	kind string
	find func(*Experiment) []string
}{
	{"unreadable", unreadableRuns},
	{"refused", refusedStreams},
	{"outage", outages},
	{"too_few_runs", tooFewRuns},
	{"left_out", silentRuns},
	{"left_out", leftOut},
	{"uncaptioned", uncaptioned},
	{"word_times", wordTimes},
	{"no_effect", noEffect},
	{"clamped", clamped},
	{"same_experiment", sameExperiment},
	{"pacing", pacingSlipped},
	{"busy", machineBusy},
	{"first_slow", firstIsSlow},
	{"multiples", jumpsInMultiples},
	{"streams", growsWithStreams},
	{"unexplained", unexplained},
}

func notesOn(e *Experiment, sweep Sweep) []Note {
	notes := []Note{}
	if p := sweep.Pinned; p != nil {
		notes = append(notes, Note{"pinned", fmt.Sprintf("%s was pinned to %s, "+
			"since it would otherwise adapt to each value; give --%s to pin it elsewhere.", p.Name, p.Value, p.Name)})
	}
	for _, rule := range noteRules {
		for _, text := range rule.find(e) {
			notes = append(notes, Note{rule.kind, text})
		}
	}
	return notes
}

// where returns the sentence, with its %s naming the arms that were run and pass the test, if any do.
func (e *Experiment) where(sentence string, test func(*Arm) bool) []string {
	var values []string
	for i := range e.Arms {
		if arm := &e.Arms[i]; len(arm.Loaded) > 0 && test(arm) {
			values = append(values, arm.Value)
		}
	}
	place := " at " + strings.Join(values, ", ")
	switch {
	case len(values) == 0:
		return nil
	case len(e.Arms) == 1:
		place = ""
	case len(values) == len(e.Arms):
		place = " at every value"
	}
	return []string{strings.Replace(sentence, "%s", place, 1)}
}

func unreadableRuns(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		if len(arm.unreadable) > 0 {
			found = append(found, fmt.Sprintf("%d of the runs at %s cannot be read, and are left out: %v.",
				len(arm.unreadable), arm.Value, arm.unreadable[0]))
		}
	}
	return found
}

func tooFewRuns(e *Experiment) []string {
	noInterval := false
	for _, arm := range e.Arms {
		final := arm.Metrics[e.Judged]
		// Runs that were made but have no wait to measure are not mended by more of them.
		few := min(len(arm.Samples), len(e.Arms[0].Samples)) < e.RunsNeeded
		if few && final.Change != nil && final.Change.Verdict == stats.TooFew {
			return []string{fmt.Sprintf("Too few runs to tell a change from noise: that needs at least %d per value, "+
				"and a median's 95%% interval needs %d (--runs).", e.RunsNeeded, stats.MinForInterval)}
		}
		noInterval = noInterval || final.Samples > 0 && len(arm.Samples) < stats.MinForInterval
	}
	if noInterval {
		return []string{fmt.Sprintf("A median's 95%% interval needs at least %d runs (--runs).", stats.MinForInterval)}
	}
	return nil
}

func leftOut(e *Experiment) []string {
	found := e.where("No speech was recognized%s, so there is no wait to measure.", func(a *Arm) bool {
		return e.Judged == FinalLatency && a.Silent()
	})
	for _, arm := range e.Arms {
		left := arm.leftOut(false)
		for _, reason := range slices.Sorted(maps.Keys(left.reasons)) {
			found = append(found, fmt.Sprintf("The figures at %s leave out %d of %d utterances: %s.",
				arm.Value, left.reasons[reason], left.of, reason))
		}
		if left.untranslated > 0 {
			found = append(found, fmt.Sprintf("%d of %d lines were not translated at %s, which can pass for speed.",
				left.untranslated, left.lines, arm.Value))
		}
		if left.audio > 0 {
			found = append(found, fmt.Sprintf("%v of audio was lost at %s, which can pass for speed.",
				left.audio.Duration().Round(time.Millisecond), arm.Value))
		}
	}
	return found
}

func noEffect(e *Experiment) []string {
	return e.where("--"+e.Setting+" has no effect with this server and input%s.", func(a *Arm) bool {
		_, known := a.settings()[e.Setting]
		return known && a.Effective == nil
	})
}

func clamped(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		if arm.Effective != nil && isClamp(e.Setting, arm.Value, *arm.Effective) {
			found = append(found, fmt.Sprintf("%s %s took effect as %s.", e.Setting, arm.Value, *arm.Effective))
		}
	}
	return found
}

// isClamp tells a value that was overruled from one that was spelt out, rounded, or left to the program.
func isClamp(setting, requested, effective string) bool {
	if slices.Contains([]string{"model", "partial-model", "translate-model", "device", "server", "language"}, setting) ||
		slices.Contains([]string{"", "auto", effective}, requested) {
		return false
	}
	want, errWant := time.ParseDuration(requested)
	got, errGot := time.ParseDuration(effective)
	switch {
	case errWant == nil && want == 0:
		return strings.HasPrefix(setting, "net-") // elsewhere 0 lets the program choose
	case errWant == nil && errGot == nil:
		return math.Abs(float64(got-want)) > 0.01*float64(want)
	}
	return true
}

func sameExperiment(e *Experiment) (found []string) {
	var groups [][]*Arm
	for i := range e.Arms {
		arm := &e.Arms[i]
		if len(arm.Loaded) == 0 {
			continue
		}
		same := func(g []*Arm) bool { return maps.Equal(inEffect(g[0]), inEffect(arm)) }
		if g := slices.IndexFunc(groups, same); g >= 0 {
			groups[g] = append(groups[g], arm)
		} else {
			groups = append(groups, []*Arm{arm})
		}
	}
	for _, group := range groups {
		var values []string
		for _, arm := range group {
			values = append(values, arm.Value)
		}
		if len(values) > 1 {
			found = append(found, strings.Join(values, " and ")+
				" ran with the same settings in effect: they are one experiment, and differ by chance alone.")
		}
	}
	return found
}

func inEffect(a *Arm) map[string]string {
	h := &a.Loaded[0].Header
	values := map[string]string{}
	for name := range h.Settings {
		values[name] = h.Effective(name)
	}
	// Addresses that look alike may differ in what a header hides.
	if strings.Contains(a.Value, "REDACTED") || strings.Contains(a.Value, "(hidden)") {
		values[""] = a.Value
	}
	values["blocksize"] = strconv.Itoa(h.Input.Blocksize) // it has two spellings
	return values
}

// slipLimit is well above what an idle machine's timers miss by, and a quarter of the default block.
const slipLimit ledger.Millis = 5

func pacingSlipped(e *Experiment) []string {
	var worst ledger.Millis
	slipped, runs := 0, 0
	for _, arm := range e.Arms {
		for _, run := range arm.Loaded {
			runs++
			if p95 := run.Summary.PacingSlip.P95; p95 != nil && *p95 > slipLimit {
				slipped, worst = slipped+1, max(worst, *p95)
			}
		}
	}
	if slipped == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Pacing slipped in %d of %d runs (p95 up to %.0f ms): the machine was busy, "+
		"which adds to every figure. Stop other work and repeat.", slipped, runs, worst)}
}

func machineBusy(e *Experiment) []string {
	saturated := e.where("The replay itself used over 80% of the machine's CPUs%s, "+
		"so client and recognizer slowed each other; try a smaller --model or a --server elsewhere.",
		func(a *Arm) bool {
			h := &a.Loaded[0].Header
			return a.Price.CPU != nil && *a.Price.CPU*float64(h.Streams) > 0.8*float64(h.Host.CPUs)
		})
	return append(saturated, e.where("The input overflowed%s: the machine was too busy for the device; "+
		"try --host-latency high.", func(a *Arm) bool {
		return slices.ContainsFunc(a.Loaded, func(run *ledger.Run) bool { return run.Summary.Overflows > 0 })
	})...)
}

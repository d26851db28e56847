package page

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/report"
	"captions/ledger"
)

// Experiment writes the page of a record, whose runs are in the archive.
func Experiment(w io.Writer, archive ledger.Archive, record *experiments.Record) error {
	result := experiments.Analyse(archive, record)
	d := document{Kind: "experiment", Subtitle: result.ID, Command: experimentCommand(record)}
	sweeps := result.Experiments
	if len(sweeps) == 0 && record.Search != nil && len(record.Search.Trials) > 0 {
		sweeps = searchBaseline(archive, record)
	}
	var (
		varied []string
		arms   []namedArm
	)
	for _, e := range sweeps {
		varied = append(varied, cmp.Or(e.Setting, "baseline"))
		d.Lead = append(d.Lead, findings(&e)...)
		for _, note := range e.Notes {
			if isFault(note) && !slices.Contains(d.Faults, note.Text) {
				d.Faults = append(d.Faults, note.Text)
			}
		}
		d.Sections = append(d.Sections, sweepSection(&e))
		for _, arm := range e.Arms {
			// Sweeps share their baseline.
			same := func(a namedArm) bool { return a.Runs[0] == arm.Runs[0] }
			if len(arm.Runs) > 0 && !slices.ContainsFunc(arms, same) {
				arms = append(arms, namedArm{cmp.Or(strings.TrimSpace(e.Setting+" "+arm.Value), "baseline"), arm})
			}
		}
	}
	d.Unsound = len(d.Faults) > 0
	d.Title = cmp.Or(result.Label, "Replay: "+strings.Join(varied, ", "))
	if result.Done < result.Planned {
		planned := report.Count(result.Planned, "run")
		d.Remarks = append(d.Remarks, fmt.Sprintf("Unfinished: %d of %s.", result.Done, planned))
	}
	if result.Capacity != nil {
		d.Remarks = append(d.Remarks, report.CapacitySentence(result.Capacity))
	}
	if t := result.Tuning; t != nil {
		var search report.Document
		search.Winner(t)
		search.Trials(t)
		d.Title, d.Tables = cmp.Or(result.Label, "Tuning"), search.Blocks
	}
	for i, arm := range arms {
		r, err := load(archive.Path(arm.typical()))
		if err != nil {
			return err
		}
		view := r.view(i, len(arms), report.ShortMillis)
		view.Title, view.Remarks = arm.name, slices.Concat(
			report.Faults(&r.Summary), report.Reading(r.Run), report.Remarks(r.Run))
		d.Typical = append(d.Typical, view)
		for _, caveat := range caveats(r.Run) {
			if !slices.Contains(d.Remarks, caveat) {
				d.Remarks = append(d.Remarks, caveat)
			}
		}
	}
	d.Diagnoses = diagnosesOf(arms)
	if len(arms) > 0 {
		h := arms[0].Loaded[0].Header
		if len(result.Fixtures) > 1 {
			h.Input.Name = report.Count(len(result.Fixtures), "fixture")
		}
		d.Subtitle, d.Facts = subtitle(result.ID, &h), facts(&h)
	}
	return layout.Execute(w, d)
}

// isFault tells the notes that lead the page from those that follow their tables.
func isFault(note experiments.Note) bool { return note.Kind == "outage" || note.Kind == "failed" }

// searchBaseline measures what a search started from. One with no winner has no sweep of its own.
func searchBaseline(archive ledger.Archive, record *experiments.Record) []experiments.Experiment {
	alone := *record
	alone.Search = nil
	baseline := experiments.Value{Text: "baseline", Condition: record.Search.Trials[0].Condition}
	alone.Sweeps = []experiments.Sweep{{Values: []experiments.Value{baseline}}}
	return experiments.Analyse(archive, &alone).Experiments
}

type namedArm struct {
	name string
	experiments.Arm
}

// typical returns the ID of the run with the middle wait for final text.
func (a namedArm) typical() string {
	median := func(id string) ledger.Millis {
		value, _ := a.Loaded[slices.Index(a.Runs, id)].Summary.Median(experiments.FinalLatency)
		return value
	}
	ids := slices.Clone(a.Runs)
	slices.SortFunc(ids, func(x, y string) int { return cmp.Compare(median(x), median(y)) })
	return ids[len(ids)/2]
}

// diagnosesOf gives each once, with the evidence of the first run that had it.
func diagnosesOf(arms []namedArm) []diagnosis {
	var found []diagnosis
	for _, arm := range arms {
		counts := map[string]int{}
		for _, run := range arm.Loaded {
			for _, d := range run.Summary.Diagnoses {
				counts[d.Name]++
				if !slices.ContainsFunc(found, func(known diagnosis) bool { return known.Name == d.Name }) {
					found = append(found, diagnosis{Diagnosis: d})
				}
			}
		}
		for i, d := range found {
			if n := counts[d.Name]; n > 0 {
				where := fmt.Sprintf("%s, %d of %s with %s", d.Where, n, report.Count(len(arm.Loaded), "run"), arm.name)
				found[i].Where = strings.TrimPrefix(where, ", ")
			}
		}
	}
	return found
}

// findings says what the sweep showed about the waits that a viewer feels most.
func findings(e *experiments.Experiment) (said []string) {
	for _, f := range []struct{ metric, opening string }{
		{ledger.WordToShown, "A word is shown %s ms after it ends"},
		{experiments.FinalLatency, "Final text comes %s ms after speech ends"},
		{ledger.TranslationTotal, "A translation comes %s ms after its sentence ends"},
	} {
		if median := e.Arms[0].Metrics[f.metric].P50; median != nil {
			said = append(said, fmt.Sprintf(f.opening, report.ShortMillis(median))+changesIn(e, f.metric))
		}
	}
	for _, arm := range e.Arms {
		if arm.Silent() {
			said = append(said, fmt.Sprintf("No speech was recognized with %s %s.", cmp.Or(e.Setting, "the"), arm.Value))
		}
	}
	return said
}

// changesIn ends a sentence on the baseline with what the other values did.
func changesIn(e *experiments.Experiment, metric string) string {
	if len(e.Arms) == 1 {
		return "."
	}
	var moved []string
	tested, few := true, false
	for _, arm := range e.Arms[1:] {
		c := arm.Metrics[metric].Change
		tested = tested && c != nil && c.Verdict != stats.TooFew
		few = few || !arm.Silent() && min(len(arm.Samples), len(e.Arms[0].Samples)) < e.RunsNeeded
		if c.Significant() {
			direction := map[stats.Verdict]string{stats.Lower: "sooner", stats.Higher: "later"}[c.Verdict]
			shift := report.ShortMillis(new(ledger.Millis(math.Abs(c.Shift))))
			moved = append(moved, fmt.Sprintf("%s ms %s with %s", shift, direction, arm.Value))
		}
	}
	baseline := fmt.Sprintf(" with %s %s", cmp.Or(e.Setting, "the"), e.Arms[0].Value)
	switch {
	case moved != nil:
		return baseline + ", and " + strings.Join(moved, ", ") + "."
	case tested:
		return baseline + ". No other value changed that by more than noise."
	case !few:
		return baseline + "."
	}
	return fmt.Sprintf("%s. Proving a change takes %s per value.", baseline, report.Count(e.RunsNeeded, "run"))
}

func sweepSection(e *experiments.Experiment) section {
	var samples []sample
	for i, arm := range e.Arms {
		var followers []string
		for _, name := range slices.Sorted(maps.Keys(arm.Follows)) {
			followers = append(followers, name+" "+arm.Follows[name])
		}
		samples = append(samples, sample{
			label:    cmp.Or(arm.Value, "baseline"),
			aside:    strings.Join(followers, ", "),
			baseline: i == 0 && len(e.Arms) > 1,
			figure:   func(metric string) experiments.Figure { return arm.Metrics[metric] },
			print:    report.ShortMillis,
			rounds:   arm.Samples,
		})
	}
	var tables report.Document
	tables.Felt(e)
	s := section{
		Title:      "Where the wait goes",
		Bars:       barCharts(samples),
		Histograms: histogramCharts(samples),
		Tables:     tables.Blocks,
		Method: "The median of the runs' medians in ms, and its change from the baseline [95% interval]. " +
			"Bold is significant, ~ is noise, and ? is too few runs.",
	}
	if e.Setting != "" {
		s.Title += ", by " + e.Setting
	}
	for _, note := range e.Notes {
		if !isFault(note) {
			s.Notes = append(s.Notes, note.Text)
		}
	}
	return s
}

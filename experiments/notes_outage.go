package experiments

import (
	"fmt"
	"slices"

	"captions/internal/health"
	"captions/ledger"
)

// setAsideDelayed takes what an outage delayed out of a run's figures, where it would count against the value.
func setAsideDelayed(run *ledger.Run) {
	delayed := map[int]bool{}
	for i := range run.Utterances {
		if u := &run.Utterances[i]; u.Valid && slices.Contains(u.Marks, ledger.MarkOutage) {
			u.Valid, u.Reason = false, "delayed by an outage"
			delayed[u.Number] = true
		}
	}
	for i, t := range run.Translations {
		if delayed[t.Last] {
			run.Translations[i].Wait = nil
		}
	}
}

// outages names each value at which a run had one, and tells the first.
func outages(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		hit := slices.DeleteFunc(slices.Clone(arm.Loaded), func(run *ledger.Run) bool {
			return len(run.Summary.Outages) == 0
		})
		if len(hit) > 0 {
			found = append(found, fmt.Sprintf("%d of %d runs at %s had an outage, such as run %s: %v.",
				len(hit), len(arm.Loaded), arm.Value, hit[0].Header.ID, hit[0].Summary.Outages[0]))
		}
	}
	return found
}

// failure says why an unfinished experiment stopped, if a run failed.
func failure(archive ledger.Archive, r *Record) []Note {
	if done, planned := r.Progress(); len(r.Abandoned) == 0 || planned > 0 && done >= planned {
		return nil
	}
	entry, err := ledger.Peek(archive.Path(r.Abandoned[len(r.Abandoned)-1]))
	ending := health.EndingAt(entry.Duration, entry.End)
	if err != nil || ending.Status != health.Failed {
		return nil
	}
	return []Note{{"failed", fmt.Sprintf("The experiment stopped at run %s. %s", entry.ID, ending.Sentence)}}
}

// Silent reports whether the value was run, and no speech was recognized in any of its runs.
func (a *Arm) Silent() bool { return a != nil && len(a.Loaded) > 0 && len(SampleOf(a.Loaded...)) == 0 }

// silentRuns names each value at which some runs heard nothing, but not all.
func silentRuns(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		silent := 0
		for _, sample := range arm.Samples {
			if len(sample) == 0 {
				silent++
			}
		}
		if e.Judged == FinalLatency && silent > 0 && !arm.Silent() {
			found = append(found, fmt.Sprintf("No speech was recognized in %d of %d runs at %s.",
				silent, len(arm.Samples), arm.Value))
		}
	}
	return found
}

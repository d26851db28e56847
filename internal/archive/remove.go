package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"captions/experiments"
	"captions/internal/plain"
	"captions/internal/report"
	"captions/ledger"
)

const (
	// shortestRef keeps a slip of the hand from naming a run to delete. It is the length of an ID's random end.
	shortestRef = 5
	// experimentPause is longer than an experiment rests between two runs, for where no lock tells.
	experimentPause = 2 * time.Minute
)

// A removal is what goes together: a run, the inputs of a talk, or an experiment with its runs.
type removal struct {
	id, label  string
	experiment bool
	// owner is the experiment that a lone run belongs to.
	owner string
	runs  []string
	ended time.Time
}

func runRemoval(e ledger.Entry) removal {
	return removal{
		id: e.ID, label: e.Header.Label, owner: e.Header.Experiment, runs: append([]string{e.ID}, e.Header.Others()...),
		ended: e.Header.Started.Add(e.Duration),
	}
}

func (a Archive) inUse(r removal) bool {
	return slices.ContainsFunc(r.runs, a.Writing) || a.Store().Running(cmp.Or(r.owner, r.id))
}

// experimentRemoval takes in the runs that the record does not list yet, or never came to list.
func experimentRemoval(record *experiments.Record, itsRuns []ledger.Entry) removal {
	r := removal{id: record.ID, label: record.Label, experiment: true, runs: record.RunIDs(), ended: record.Started}
	for _, e := range itsRuns {
		if !slices.Contains(r.runs, e.ID) {
			r.runs = append(r.runs, e.ID)
		}
		if ended := runRemoval(e).ended; ended.After(r.ended) {
			r.ended = ended
		}
	}
	return r
}

func byExperiment(entries []ledger.Entry) map[string][]ledger.Entry {
	groups := map[string][]ledger.Entry{}
	for _, e := range entries {
		groups[e.Header.Experiment] = append(groups[e.Header.Experiment], e)
	}
	return groups
}

// Delete removes what refs name, or nothing if one of them cannot be, and lists it on w.
// Only with force does it take a run from its experiment.
func (a Archive) Delete(w io.Writer, refs []string, force, dryRun bool) error {
	entries, _, err := a.List()
	if err != nil {
		return err
	}
	var removals []removal
	for _, ref := range refs {
		r, err := a.findRemoval(ref, entries, force)
		if err == nil && a.inUse(r) {
			err = fmt.Errorf("%s is still being written; stop it first", r.id)
		}
		if err != nil {
			return fmt.Errorf("%w\nnothing was deleted", err)
		}
		if !slices.ContainsFunc(removals, func(known removal) bool { return known.id == r.id }) {
			removals = append(removals, r)
		}
	}
	return a.remove(w, removals, dryRun)
}

func (a Archive) findRemoval(ref string, entries []ledger.Entry, force bool) (removal, error) {
	s, err := a.Subject(ref)
	switch {
	case err != nil:
		return removal{}, err
	case len(ref) < shortestRef && ref != s.Name() && !strings.EqualFold(ref, "last"):
		return removal{}, fmt.Errorf("%q is too little of an ID to delete by; did you mean %s?", ref, s.Name())
	case s.Record != nil:
		return experimentRemoval(s.Record, byExperiment(entries)[s.Record.ID]), nil
	}
	id, held := a.Holds(s.Path)
	if !held {
		return removal{}, fmt.Errorf("%s is not a ledger in the archive, %s, and nothing else is ever deleted", s.Path,
			a.Dir)
	}
	i := slices.IndexFunc(entries, func(e ledger.Entry) bool { return e.ID == id })
	if i < 0 {
		return removal{id: id, runs: []string{id}}, nil // a damaged file
	}
	if owner := entries[i].Header.Experiment; a.HasExperiment(owner) && !force {
		return removal{}, fmt.Errorf("run %s belongs to experiment %s; name that to delete it all, or add --force", id,
			owner)
	}
	return runRemoval(entries[i]), nil
}

// Prune removes all but the newest keep and, unless it is zero, only what ended before then. It lists that on w.
func (a Archive) Prune(w io.Writer, before time.Time, keep uint, dryRun bool) error {
	removals, err := a.prunable()
	if err != nil {
		return err
	}
	slices.SortStableFunc(removals, func(x, y removal) int { return x.ended.Compare(y.ended) })
	removals = removals[:uint(len(removals))-min(keep, uint(len(removals)))]
	removals = slices.DeleteFunc(removals, func(r removal) bool { return !before.IsZero() && !r.ended.Before(before) })
	if len(removals) == 0 {
		a.Log.Info().Msg("nothing to prune")
	}
	return a.remove(w, removals, dryRun)
}

// prunable returns everything that has ended and can be read.
func (a Archive) prunable() ([]removal, error) {
	entries, err := a.runs()
	if err != nil {
		return nil, err
	}
	records, err := a.experiments()
	if err != nil {
		return nil, err
	}
	var removals []removal
	add := func(r removal, resting bool) {
		if resting || a.inUse(r) {
			a.Log.Info().Msgf("kept %s: it may still be running", r.id)
		} else {
			removals = append(removals, r)
		}
	}
	groups := byExperiment(entries)
	for _, record := range records {
		r := experimentRemoval(record, groups[record.ID])
		done, planned := record.Progress()
		add(r, (done < planned || planned == 0) && time.Since(r.ended) < experimentPause)
	}
	withTalk := map[string]bool{}
	for _, e := range entries {
		for _, id := range e.Header.Others() {
			withTalk[id] = true
		}
	}
	for _, e := range entries {
		if !a.HasExperiment(e.Header.Experiment) && !withTalk[e.ID] {
			add(runRemoval(e), false)
		}
	}
	return removals, nil
}

func (a Archive) remove(w io.Writer, removals []removal, dryRun bool) error {
	for _, r := range removals {
		verb, what := "would delete", r.describe(a.Archive)
		if !dryRun {
			if err := r.delete(a.Store()); err != nil {
				return err
			}
			verb = "deleted"
		}
		fmt.Fprintln(w, verb, plain.Line(what))
	}
	return nil
}

func (r removal) describe(archive ledger.Archive) string {
	text, with := "run "+r.id, []string(nil)
	if r.experiment {
		text, with = "experiment "+r.id, []string{report.Count(len(r.runs), "run")}
	} else if len(r.runs) > 1 {
		with = []string{report.Count(len(r.runs), "input")}
	}
	if r.label != "" {
		text += " (" + r.label + ")"
	}
	recordings := 0
	for _, id := range r.runs {
		if _, err := os.Stat(archive.Recording(id)); err == nil {
			recordings++
		}
	}
	if recordings > 0 {
		with = append(with, report.Count(recordings, "recording"))
	}
	if with != nil {
		text += " with " + strings.Join(with, " and ")
	}
	return text
}

func (r removal) delete(store experiments.Store) error {
	for _, id := range r.runs {
		if err := store.Archive.Remove(id); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if r.experiment {
		return store.Remove(&experiments.Record{ID: r.id})
	}
	return nil
}

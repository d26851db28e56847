// Package archive tends the folder of runs and experiments: it finds, lists, exports and deletes them.
package archive

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"captions/experiments"
	"captions/ledger"
)

// LastExperiment names the newest experiment.
const LastExperiment = "last-experiment"

// An Archive holds runs and experiments. It tells Log what it skips.
type Archive struct {
	ledger.Archive
	Log zerolog.Logger
}

// Store returns the archive's experiments.
func (a Archive) Store() experiments.Store { return experiments.Store{Archive: a.Archive} }

// HasExperiment reports whether the archive has an experiment with exactly that ID.
func (a Archive) HasExperiment(id string) bool {
	_, err := os.Stat(a.Store().Path(id))
	return id != "" && err == nil
}

// A Subject is what an argument names: the ledger at Path, or an experiment.
type Subject struct {
	Path   string
	Record *experiments.Record
}

// Subject finds what ref names: "last", LastExperiment, a file, an ID, or a part of an ID that fits one only.
func (a Archive) Subject(ref string) (Subject, error) {
	switch strings.ToLower(ref) {
	case "last":
		return a.lastRun()
	case LastExperiment:
		record, err := a.Store().Find("last")
		return Subject{Record: record}, err
	}
	path, runErr := a.Find(ref)
	record, err := a.Store().Find(ref)
	switch {
	case errors.Is(err, experiments.ErrNotFound), runErr == nil && (path == ref || path == a.Path(ref)):
		return Subject{Path: path}, runErr
	case errors.Is(runErr, ledger.ErrNoRun), err == nil && record.ID == ref:
		return Subject{Record: record}, err
	}
	return Subject{}, fmt.Errorf("%q fits both runs and experiments; give more of the ID", ref)
}

// lastRun names the damaged files that it passes over, since one of them may be the run that was meant.
func (a Archive) lastRun() (Subject, error) {
	entries, err := a.runs()
	if err != nil || len(entries) == 0 {
		_, err = a.Find("last")
		return Subject{}, err
	}
	return Subject{Path: entries[len(entries)-1].Path}, nil
}

func (a Archive) runs() ([]ledger.Entry, error) {
	entries, damaged, err := a.List()
	a.warnSkipped(damaged)
	return entries, err
}

func (a Archive) experiments() ([]*experiments.Record, error) {
	records, damaged, err := a.Store().List()
	a.warnSkipped(damaged)
	return records, err
}

func (a Archive) warnSkipped(damaged []error) {
	for _, err := range damaged {
		a.Log.Warn().Msgf("skipped %v", err)
	}
}

// Check is experiments.CheckRun, with the transcript that the run's experiment may have.
func (a Archive) Check(budgets []experiments.Budget, run *ledger.Run) error {
	if record, err := a.Store().Load(filepath.Base(run.Header.Experiment)); err == nil && len(budgets) > 0 {
		if _, err := os.Stat(a.Path(run.Header.ID)); err == nil && record.Only(run.Header.ID) != nil {
			return experiments.CheckResult(budgets, experiments.Analyse(a.Archive, record.Only(run.Header.ID)))
		}
	}
	return experiments.CheckRun(budgets, run)
}

// A member is one ledger of a subject, with its place if that is an experiment.
type member struct{ path, setting, value string }

// members returns the runs that count. A baseline that sweeps share is in each of them.
func (a Archive) members(s Subject) []member {
	var members []member
	if s.Record == nil {
		for _, path := range a.talk(s.Path) {
			members = append(members, member{path: path})
		}
		return members
	}
	add := func(ids []string, setting, value string) {
		for _, id := range ids {
			members = append(members, member{a.Path(id), setting, value})
		}
	}
	result := experiments.Analyse(a.Archive, s.Record)
	if result.Tuning != nil {
		for _, trial := range result.Tuning.Trials {
			add(trial.Runs, trial.Change.Name, trial.Change.Value)
		}
	}
	for _, e := range result.Experiments {
		for _, arm := range e.Arms {
			add(arm.Runs, e.Setting, arm.Value)
		}
	}
	for _, take := range s.Record.Takes {
		for _, id := range take.Runs {
			if !slices.ContainsFunc(members, func(m member) bool { return m.path == a.Path(id) }) {
				a.Log.Warn().Msgf("skipped run %s: its round has a ledger that is missing or damaged", id)
			}
		}
	}
	return members
}

// Name returns the ID that the subject's file has.
func (s Subject) Name() string {
	if s.Record != nil {
		return filepath.Base(s.Record.ID)
	}
	return strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
}

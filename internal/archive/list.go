package archive

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/experiments"
	"captions/internal/health"
	"captions/internal/report"
	"captions/ledger"
)

// A Filter holds what was asked for. Text matches any part, in any letter case.
type Filter struct {
	Label, Command, Server, Fixture, Experiment string
	Since                                       time.Time
	// Limit, if set, keeps only the newest so many.
	Limit uint
}

// A Listing is runs or experiments, as Items to encode and as a table whose first five columns are text.
type Listing struct {
	Noun   string
	Items  any
	Header []string
	Rows   [][]string
}

func fits(text, wanted string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(wanted))
}

func (f Filter) keeps(h *ledger.Header) bool {
	return fits(h.Label, f.Label) && fits(h.Command, f.Command) && fits(h.Server, f.Server) &&
		fits(h.Input.Fixture, f.Fixture) && fits(h.Experiment, f.Experiment) && !h.Started.Before(f.Since)
}

func newest[T any](oldestFirst []T, limit uint) []T {
	if limit == 0 || limit > uint(len(oldestFirst)) {
		return oldestFirst
	}
	return oldestFirst[len(oldestFirst)-int(limit):]
}

type listedRun struct {
	ID         string        `json:"id"`
	Started    time.Time     `json:"started"`
	Command    string        `json:"command"`
	Label      string        `json:"label"`
	Experiment string        `json:"experiment"`
	Input      string        `json:"input"`
	Server     string        `json:"server"`
	Duration   ledger.Millis `json:"duration_ms"`
	// Finals is nil for a run that has not ended.
	Finals *int `json:"finals"`
	// Status is finished, interrupted, failed, running or cut short.
	Status    string `json:"status"`
	Error     string `json:"error,omitempty"`
	Path      string `json:"path"`
	Recording string `json:"recording,omitempty"`
}

// ListRuns returns the runs, the newest last.
func (a Archive) ListRuns(filter Filter) (Listing, error) {
	entries, err := a.runs()
	if err != nil {
		return Listing{}, err
	}
	entries = newest(slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !filter.keeps(&e.Header) }),
		filter.Limit)
	listed, rows := make([]listedRun, len(entries)), make([][]string, len(entries))
	for i := range entries {
		run := describeEntry(a.Archive, &entries[i])
		finals := run.Status
		if run.Status == string(health.Finished) {
			finals = strconv.Itoa(*run.Finals)
		}
		input := run.Input
		if entries[i].Header.Input.Kind == "file" {
			input = filepath.Base(input)
		}
		input = ledger.OfInput(entries[i].Header.InputName(), input)
		listed[i] = run
		rows[i] = []string{
			run.ID, run.Command, input, run.Server, run.Label, entries[i].Duration.Round(time.Second).String(), finals,
		}
	}
	header := []string{"id (UTC)", "command", "input", "server", "label", "length", "finals"}
	return Listing{"run", listed, header, rows}, nil
}

func describeEntry(archive ledger.Archive, e *ledger.Entry) listedRun {
	h := &e.Header
	run := listedRun{
		ID: e.ID, Started: h.Started, Command: h.Command, Label: h.Label, Experiment: h.Experiment, Input: h.Input.Name,
		Server: h.Server, Duration: ledger.ToMicros(e.Duration).Millis(), Path: e.Path,
		Status: string(health.EndingAt(e.Duration, e.End).Status),
	}
	if _, err := os.Stat(archive.Recording(e.ID)); err == nil {
		run.Recording = archive.Recording(e.ID)
	}
	if e.End != nil {
		run.Finals, run.Error = &e.End.Finals, e.End.Error
	} else if archive.Writing(e.ID) {
		run.Status = "running"
	}
	return run
}

type listedExperiment struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started"`
	Command  string    `json:"command"`
	Label    string    `json:"label"`
	Varied   []string  `json:"varied"`
	Fixtures []string  `json:"fixtures"`
	Done     int       `json:"done"`
	Planned  int       `json:"planned"`
}

// ListExperiments returns the experiments, the newest last.
func (a Archive) ListExperiments(filter Filter) (Listing, error) {
	records, err := a.experiments()
	if err != nil {
		return Listing{}, err
	}
	listed := []listedExperiment{}
	for _, r := range records {
		e := listedExperiment{ID: r.ID, Started: r.Started, Command: r.Command, Label: r.Label, Varied: []string{}}
		e.Done, e.Planned = r.Progress()
		for _, sweep := range r.Sweeps {
			if sweep.Setting != "" {
				e.Varied = append(e.Varied, sweep.Setting)
			}
		}
		for _, fixture := range r.Fixtures {
			e.Fixtures = append(e.Fixtures, fixture.Path)
		}
		if filter.keeps(&ledger.Header{
			Label: r.Label, Command: r.Command, Server: serversOf(r), Experiment: r.ID, Started: r.Started,
			Input: ledger.Input{Fixture: strings.Join(e.Fixtures, "\n")},
		}) {
			listed = append(listed, e)
		}
	}
	listed = newest(listed, filter.Limit)
	var rows [][]string
	for _, e := range listed {
		audio := report.Count(len(e.Fixtures), "fixture")
		if len(e.Fixtures) == 1 {
			audio = filepath.Base(e.Fixtures[0])
		}
		rows = append(rows, []string{e.ID, e.Command, cmp.Or(strings.Join(e.Varied, ", "), "-"), audio, e.Label,
			fmt.Sprintf("%d of %d", e.Done, e.Planned)})
	}
	return Listing{"experiment", listed, []string{"id (UTC)", "command", "varied", "audio", "label", "runs"}, rows}, nil
}

// serversOf lists every server that an experiment used, a line each.
func serversOf(r *experiments.Record) string {
	servers, assignments := "", slices.Clone(r.Settings)
	if !slices.ContainsFunc(assignments, func(a experiments.Assignment) bool { return a.Name == "server" }) {
		servers = "builtin"
	}
	for _, condition := range r.Conditions {
		assignments = append(assignments, condition.Changes...)
	}
	for _, assignment := range assignments {
		if assignment.Name == "server" {
			servers += "\n" + assignment.Value
		}
	}
	return servers
}

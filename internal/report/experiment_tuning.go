package report

import (
	"strings"

	"captions/experiments"
	"captions/settings"
)

// Trials adds what tune tried.
func (d *Document) Trials(t *experiments.Tuning) {
	var rows [][]string
	for i, trial := range t.Trials {
		change, outcome := trial.Change.Name+" "+trial.Change.Value, trial.Reason
		if trial.Kept {
			outcome = "kept"
		}
		if i == 0 {
			change, outcome = "baseline", ""
		}
		row := []string{change, outcome, ShortMillis(trial.Metrics[t.Goal].P50), percentCell(trial.Price.ErrorRate)}
		rows = append(rows, append(row, readingCells(trial.Metrics)...))
	}
	d.Heading("Search for a shorter " + t.Goal + ": each change is tried on top of those that were kept.")
	d.Table([]string{"change", "outcome", "ms", "errors", "erasure", "stall", "uncaptioned"}, rows, 2, 1)
	d.Say("Erasure is words taken back for each final word; stall and uncaptioned are in s.")
	if t.OwnReference {
		d.Say("With no transcript beside the fixture, errors are differences from the baseline's text.")
	}
	if t.OutOfTime {
		d.Say("Some values were not tried; a longer --time-budget tries them.")
	}
}

// Winner adds the settings that tune confirmed, or why there are none.
func (d *Document) Winner(t *experiments.Tuning) {
	if !t.Confirmed {
		d.Heading("Keep your settings: " + t.Reason + ".")
		return
	}
	set := settings.Default()
	var flags, names []string
	for _, change := range t.Winner {
		changed, err := set.With(change.Name, change.Value)
		if err != nil {
			d.Heading("The winner cannot be used with this build: " + err.Error() + ".")
			return
		}
		set = changed
		flags, names = append(flags, "--"+change.Name+" "+change.Value), append(names, change.Name)
	}
	d.Heading("Confirmed on fresh runs. As flags:")
	d.Code(strings.Join(flags, " "))
	d.Heading("As a config file:")
	d.Code(set.TOML(names...))
}

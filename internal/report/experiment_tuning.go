package report

import (
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"captions/experiments"
	"captions/settings"
)

func (p *experimentPage) trials(t *experiments.Tuning) {
	const outcomeWidth = 32
	var rows [][]string
	var cutOff []string
	for i, trial := range t.Trials {
		change, outcome := trial.Change.Name+" "+trial.Change.Value, trial.Reason
		if trial.Kept {
			outcome = "kept"
		}
		if i == 0 {
			change, outcome = "baseline", ""
		}
		if runewidth.StringWidth(outcome) > outcomeWidth {
			cutOff = append(cutOff, change+" "+outcome+".")
		}
		rows = append(rows, []string{
			change, runewidth.Truncate(outcome, outcomeWidth, "…"), strconv.Itoa(len(trial.Runs)), shortMillis(trial.Final), percentCell(trial.Price.ErrorRate),
		})
	}
	p.heading("Search: each change is tried on top of those that were kept.")
	p.table([]string{"change", "outcome", "runs", "final ms", "errors"}, rows, 2)
	for _, sentence := range cutOff {
		p.say(sentence)
	}
	if t.OwnReference {
		p.say("With no transcript beside the fixture, errors are differences from the baseline's text.")
	}
	if t.OutOfTime {
		p.say("Some values were not tried; a longer --time-budget tries them.")
	}
}

func (p *experimentPage) winner(t *experiments.Tuning) {
	if !t.Confirmed {
		p.heading("Keep your settings: " + t.Reason + ".")
		return
	}
	set := settings.Default()
	var flags, names []string
	for _, change := range t.Winner {
		if p.err == nil {
			set, p.err = set.With(change.Name, change.Value)
		}
		flags, names = append(flags, "--"+change.Name+" "+change.Value), append(names, change.Name)
	}
	p.heading("Confirmed on fresh runs. As flags:")
	p.code(strings.Join(flags, " "))
	p.heading("As a config file:")
	p.code(set.TOML(names...))
}

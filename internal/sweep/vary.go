package sweep

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"captions/experiments"
	"captions/settings"
)

// maxValues keeps a sweep to what a table can show and a test can tell apart.
const maxValues = 32

// pinnedSilence stands in for an adaptive endpoint, which would move with whatever is varied.
var pinnedSilence = experiments.Assignment{Name: "endpoint-silence", Value: "500ms"}

// A variation is one --vary flag. Its first value is the baseline's.
type variation struct {
	name   string
	values []experiments.Assignment
}

// Variable returns those of the named settings that can be varied.
func Variable(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		setting, err := settings.Find(name)
		return err != nil || setting.Fixed
	})
}

// Sweep gives the record a sweep for each --vary flag or, with none, the baseline alone.
func (p *Plan) Sweep(flags []string) error {
	variations, err := p.vary(flags)
	if err != nil {
		return err
	}
	p.recordBase()
	if len(variations) == 0 {
		variations = []variation{{values: []experiments.Assignment{{Value: "baseline"}}}}
	}
	for _, v := range variations {
		if err := p.addSweep(v); err != nil {
			return err
		}
	}
	return nil
}

// vary reads the --vary flags, and moves the base to their first values.
func (p *Plan) vary(flags []string) ([]variation, error) {
	var variations []variation
	for _, flag := range flags {
		v, err := p.readVariation(flag)
		if err != nil {
			return nil, usagef("--vary: %w", err)
		}
		if slices.ContainsFunc(variations, func(other variation) bool { return other.name == v.name }) {
			return nil, usagef("--vary names %s twice; list its values once, as %s=a,b,c", v.name, v.name)
		}
		variations = append(variations, v)
	}
	return variations, nil
}

func (p *Plan) readVariation(flag string) (v variation, err error) {
	name, list, listed := strings.Cut(flag, "=")
	setting, err := settings.Find(name)
	if err != nil {
		return v, err
	}
	v.name = setting.Name
	switch takes := slices.Contains(p.Names, v.name); {
	case !takes && p.Record.Command == experiments.TurnsCommand:
		return v, fmt.Errorf("%s has no effect on a turn; 'captions turns replay --help' lists what has", v.name)
	case setting.Fixed:
		return v, fmt.Errorf("%s cannot affect a run's timing; vary one of %s",
			v.name, strings.Join(Variable(p.Names), ", "))
	case !takes:
		return v, fmt.Errorf("%s has no effect on captions; 'captions turns replay' can vary it", v.name)
	}
	texts := p.Base.Sweep(setting)
	if listed {
		reader := csv.NewReader(strings.NewReader(list))
		reader.LazyQuotes, reader.TrimLeadingSpace = true, true
		texts, _ = reader.Read() // it fails only on an empty list
	}
	if len(texts) < 2 || len(texts) > maxValues {
		return v, fmt.Errorf("%s needs 2 to %d values to compare; list them, the baseline first, as %s=a,b",
			v.name, maxValues, v.name)
	}
	for i, text := range texts {
		set, err := p.Base.With(v.name, text)
		if err != nil {
			return v, err
		}
		v.values = append(v.values, p.assignment(set, v.name))
		// A sweep starts where the settings stand; giving that value again could overrule a profile.
		if i == 0 && (listed || set.Text(v.name) != p.Base.Text(v.name)) {
			p.Base = set
		}
	}
	return v, nil
}

func (p *Plan) addSweep(v variation) error {
	r, sweep := p.Record, experiments.Sweep{Setting: v.name}
	var pins []experiments.Assignment
	if p.Base.Text(pinnedSilence.Name) == "auto" &&
		!slices.Contains([]string{"", pinnedSilence.Name, "preset"}, v.name) {
		pins, sweep.Pinned = []experiments.Assignment{pinnedSilence}, &pinnedSilence
		p.Archive.Log.Info().Msgf("--%s is pinned to %s while %s varies", pinnedSilence.Name, pinnedSilence.Value,
			v.name)
	}
	for i, value := range v.values {
		changes, index := append(slices.Clone(pins), value), -1
		if i == 0 {
			changes = pins
			shared := slices.IndexFunc(r.Sweeps, func(s experiments.Sweep) bool { return s.Pinned == sweep.Pinned })
			if shared >= 0 {
				index = r.Sweeps[shared].Values[0].Condition
			}
		}
		if index < 0 {
			condition, err := p.condition(changes)
			if err != nil {
				return err
			}
			index, r.Conditions = len(r.Conditions), append(r.Conditions, condition)
		}
		set, _ := p.apply(changes...) // the condition was checked
		r.LeadInSpan = max(r.LeadInSpan, leadInSpan(set))
		sweep.Values = append(sweep.Values, experiments.Value{Text: value.Value, Condition: index})
	}
	r.Sweeps = append(r.Sweeps, sweep)
	return nil
}

package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/input"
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

func variableSettings() (names []string) {
	for _, setting := range settings.Table {
		if !setting.Fixed && slices.Contains(settings.RunGroups, setting.Group) {
			names = append(names, setting.Name)
		}
	}
	return names
}

// vary reads the --vary flags, and moves the base to their first values.
func (b *bench) vary(flags []string) ([]variation, error) {
	var variations []variation
	for _, flag := range flags {
		v, err := b.readVariation(flag)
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

func (b *bench) readVariation(flag string) (v variation, err error) {
	name, list, listed := strings.Cut(flag, "=")
	setting, err := settings.Find(name)
	if err != nil {
		return v, err
	}
	if v.name = setting.Name; setting.Fixed {
		return v, fmt.Errorf("%s cannot affect a run's timing; vary one of %s", v.name, strings.Join(variableSettings(), ", "))
	}
	texts := b.base.Sweep(setting)
	if listed {
		reader := csv.NewReader(strings.NewReader(list))
		reader.LazyQuotes, reader.TrimLeadingSpace = true, true
		texts, _ = reader.Read() // it fails only on an empty list
	}
	if len(texts) < 2 || len(texts) > maxValues {
		return v, fmt.Errorf("%s needs 2 to %d values to compare; list them, the baseline first, as %s=a,b", v.name, maxValues, v.name)
	}
	whole := map[experiments.Assignment]string{}
	for i, text := range texts {
		set, err := b.base.With(v.name, text)
		if err != nil {
			return v, err
		}
		value := b.assignment(set, v.name)
		if other, seen := whole[value]; seen && other != set.Text(v.name) {
			return v, fmt.Errorf("two values of %s differ only in a part that is never shown; give them names under [servers] in the config file", v.name)
		}
		v.values, whole[value] = append(v.values, value), set.Text(v.name)
		// A sweep starts where the settings stand; giving that value again could overrule a profile.
		if i == 0 && (listed || set.Text(v.name) != b.base.Text(v.name)) {
			b.base = set
		}
	}
	return v, nil
}

func (a *app) planReplay(cmd *cobra.Command, o *replayOptions) (*bench, error) {
	b := a.newBench(nil)
	variations, err := b.vary(o.vary)
	if err != nil {
		return nil, err
	}
	for _, v := range variations {
		if !slices.Contains(variableSettings(), v.name) {
			return nil, usagef("--vary: %s has no effect on captions; 'captions turns replay' can vary it", v.name)
		}
	}
	if b.record, err = a.newRecord(cmd, o.experimentOptions); err != nil {
		return nil, err
	}
	if b.record.Rounds = o.runs; o.playback.Loop > 0 && !cmd.Flags().Changed("runs") {
		b.record.Rounds = 1
	}
	b.recordBase()
	if len(variations) == 0 {
		variations = []variation{{values: []experiments.Assignment{{Value: "baseline"}}}}
	}
	for _, v := range variations {
		if err := b.addSweep(v); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) addSweep(v variation) error {
	r, sweep := b.record, experiments.Sweep{Setting: v.name}
	var pins []experiments.Assignment
	if b.base.Text(pinnedSilence.Name) == "auto" && !slices.Contains([]string{"", pinnedSilence.Name, "preset"}, v.name) {
		pins, sweep.Pinned = []experiments.Assignment{pinnedSilence}, &pinnedSilence
		b.log.Info().Msgf("--%s is pinned to %s while %s varies", pinnedSilence.Name, pinnedSilence.Value, v.name)
	}
	for i, value := range v.values {
		changes, index := append(slices.Clone(pins), value), -1
		if i == 0 {
			changes = pins
			if shared := slices.IndexFunc(r.Sweeps, func(s experiments.Sweep) bool { return s.Pinned == sweep.Pinned }); shared >= 0 {
				index = r.Sweeps[shared].Values[0].Condition
			}
		}
		if index < 0 {
			condition, err := b.condition(changes)
			if err != nil {
				return err
			}
			index, r.Conditions = len(r.Conditions), append(r.Conditions, condition)
		}
		set, _ := b.apply(b.base, changes...) // the condition was checked
		r.LeadInSpan = max(r.LeadInSpan, leadInSpan(set))
		sweep.Values = append(sweep.Values, experiments.Value{Text: value.Value, Condition: index})
	}
	r.Sweeps = append(r.Sweeps, sweep)
	return nil
}

// resumeReplay restores an archived experiment's settings, which must not change half-way.
func (a *app) resumeReplay(cmd *cobra.Command, o *replayOptions, ref string) (*bench, error) {
	b := a.newBench(nil)
	var err error
	if b.record, err = b.store().Find(ref); err != nil {
		return nil, err
	}
	r := b.record
	if r.Search != nil {
		return nil, usagef("%s is a search by tune, which cannot be resumed; give the ID of a replay", r.ID)
	}
	for _, name := range []string{"fixture", "from", "to", "loop", "via-device", "seed", "label"} {
		if cmd.Flags().Changed(name) {
			return nil, usagef("--resume keeps the experiment's own --%s; drop that flag", name)
		}
	}
	if cmd.Flags().Changed("runs") {
		if o.runs < r.Rounds {
			return nil, usagef("--resume can only add runs; give --runs %d or more", r.Rounds)
		}
		r.Rounds = o.runs
	}
	if done, planned := r.Progress(); done >= planned {
		a.log.Info().Msgf("experiment %s is finished; --runs %d would add to it", r.ID, r.Rounds+1)
		return b, nil
	}
	if err := b.restoreSettings(cmd, o.vary); err != nil {
		return nil, err
	}
	for _, c := range r.Conditions {
		if _, err := b.condition(c.Changes); err != nil {
			return nil, err
		}
	}
	for _, f := range r.Fixtures {
		if hash, err := (&input.Fixture{Path: f.Path, Embedded: f.Embedded}).Hash(); err != nil || hash != f.Hash {
			return nil, errors.Join(err, fmt.Errorf("%s is not the audio that the experiment began with; restore it, or start anew", f.Path))
		}
	}
	return b, nil
}

// restoreSettings takes the record's settings, and from the present ones only what the record hides.
func (b *bench) restoreSettings(cmd *cobra.Command, varyFlags []string) error {
	variations, err := b.vary(varyFlags)
	if err != nil {
		return err
	}
	for _, v := range variations {
		if !slices.ContainsFunc(b.record.Sweeps, func(s experiments.Sweep) bool {
			return s.Setting == v.name && slices.EqualFunc(s.Values, v.values, func(was experiments.Value, is experiments.Assignment) bool { return was.Text == is.Value })
		}) {
			return usagef("experiment %s does not vary %s in that way; drop --vary, or --resume", b.record.ID, v.name)
		}
	}
	for _, setting := range settings.Table {
		was := experiments.Assignment{Name: setting.Name, Value: setting.Default}
		i := slices.IndexFunc(b.record.Settings, func(a experiments.Assignment) bool { return a.Name == setting.Name })
		if i >= 0 {
			was = b.record.Settings[i]
		}
		is, given := b.assignment(b.base, setting.Name), b.base.Given(setting.Name)
		switch {
		case !slices.Contains(settings.RunGroups, setting.Group), i < 0 && !given, given && is == was:
		case cmd.Flags().Changed(setting.Name):
			return usagef("experiment %s began with --%s %q; drop the flag, or --resume", b.record.ID, setting.Name, was.Value)
		default:
			if b.base, err = b.apply(b.base, was); err != nil {
				return err
			}
		}
	}
	return nil
}

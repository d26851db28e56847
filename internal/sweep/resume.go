package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"captions/experiments"
	"captions/settings"
)

// Find returns the experiment to resume. For it, "last" is the newest on voice turns or the newest on captions.
func (p *Plan) Find(ref string, turns bool) (*experiments.Record, error) {
	sameKind := func(r *experiments.Record) bool { return turns == (r.Command == experiments.TurnsCommand) }
	if strings.EqualFold(ref, "last") {
		records, _, _ := p.Archive.Store().List() // Find says what is wrong
		for _, r := range records {
			if sameKind(r) {
				ref = r.ID
			}
		}
	}
	r, err := p.Archive.Store().Find(ref)
	switch {
	case err != nil:
		return nil, err
	case r.Search != nil:
		return nil, usagef("%s is a search by tune, which cannot be resumed; give the ID of a replay", r.ID)
	case !sameKind(r):
		return nil, usagef("%s was made by another command; use `captions %s --resume`", r.ID, r.Command)
	}
	return r, nil
}

// Resume restores the record's settings, which must not change half-way. It
// takes the --vary flags, and typed tells the settings that the command line names.
func (p *Plan) Resume(vary []string, typed func(name string) bool) error {
	r := p.Record
	if done, planned := r.Progress(); done >= planned && r.Capacity == nil {
		p.Archive.Log.Info().Msgf("experiment %s is finished; --runs %d would add to it", r.ID, r.Rounds+1)
		return nil
	}
	p.Base = p.Base.WithPick(cmp.Or(r.AutoPreset, settings.PresetBalanced))
	variations, err := p.vary(vary)
	if err != nil {
		return err
	}
	for _, v := range variations {
		if !slices.ContainsFunc(r.Sweeps, v.is) {
			return usagef("experiment %s does not vary %s in that way; drop --vary, or --resume", r.ID, v.name)
		}
	}
	for _, setting := range settings.Table {
		if err := p.restore(setting, typed(setting.Name)); err != nil {
			return err
		}
	}
	for _, c := range r.Conditions {
		if _, err := p.condition(c.Changes); err != nil {
			return err
		}
	}
	for _, f := range r.Fixtures {
		if hash, err := Source(f).Hash(); err != nil || hash != f.Hash {
			changed := fmt.Errorf("%s is not the audio that the experiment began with; restore it, or start anew",
				f.Path)
			return errors.Join(err, changed)
		}
	}
	return nil
}

func (v variation) is(s experiments.Sweep) bool {
	same := func(was experiments.Value, is experiments.Assignment) bool { return was.Text == is.Value }
	return s.Setting == v.name && slices.EqualFunc(s.Values, v.values, same)
}

// restore takes a setting from the record, and from the present value only what the record hides.
func (p *Plan) restore(setting settings.Setting, typed bool) (err error) {
	was := experiments.Assignment{Name: setting.Name, Value: setting.Default}
	i := slices.IndexFunc(p.Record.Settings, func(a experiments.Assignment) bool { return a.Name == setting.Name })
	if i >= 0 {
		was = p.Record.Settings[i]
	}
	is, given := p.assignment(p.Base, setting.Name), p.Base.Given(setting.Name)
	switch {
	case !slices.Contains(p.Names, setting.Name), i < 0 && !given, given && is == was:
		return nil
	case typed:
		return usagef("experiment %s began with --%s %q; drop the flag, or --resume",
			p.Record.ID, was.Name, setting.Public(was.Value))
	}
	p.Base, err = p.apply(was)
	return err
}

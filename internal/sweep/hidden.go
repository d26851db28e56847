package sweep

import (
	"fmt"
	"slices"
	"strings"

	"captions/experiments"
	"captions/settings"
	"captions/transport"
)

// assignment returns a setting's value as it may be stored, and remembers what that hides.
func (p *Plan) assignment(set settings.Set, name string) experiments.Assignment {
	whole, public := set.Text(name), set.Public(name)
	if whole == public {
		return experiments.Assignment{Name: name, Value: whole}
	}
	assigned, alike := experiments.Assignment{Name: name, Value: public, Hidden: true}, 0
	for known, text := range p.secrets {
		switch {
		case known.Name != name:
		case text == whole:
			return known
		case known.Value == public || strings.HasPrefix(known.Value, public+" ("):
			alike++
			if text < whole {
				assigned.Rank++
			}
		}
	}
	if alike > 0 {
		assigned.Value = fmt.Sprintf("%s (%d)", public, alike+1)
	}
	if stored, found := p.stored(name, whole); found {
		assigned = stored
	}
	if p.secrets == nil {
		p.secrets = map[experiments.Assignment]string{}
	}
	p.secrets[assigned] = whole
	return assigned
}

// stored finds a value in the record, where an earlier release may have hidden less of it.
func (p *Plan) stored(name, whole string) (experiments.Assignment, bool) {
	all := slices.Clone(p.Record.Settings)
	for _, c := range p.Record.Conditions {
		all = append(all, c.Changes...)
	}
	for _, a := range all {
		_, taken := p.secrets[a]
		if a.Name == name && !taken && (a.Value == whole || a.Hidden && sameWhereShown(a.Value, whole)) {
			return a, true
		}
	}
	return experiments.Assignment{}, false
}

// sameWhereShown reports whether two addresses differ only in what the stored one hides.
func sameWhereShown(stored, whole string) bool {
	was, err := transport.ParseURL(stored)
	if err != nil {
		return false
	}
	is, err := transport.ParseURL(whole)
	if err != nil {
		return false
	}
	query := is.Query()
	for name, values := range was.Query() {
		if query.Has(name) && slices.Equal(values, []string{"REDACTED"}) {
			query[name] = values
		}
	}
	is.User, is.Fragment, is.RawQuery = nil, "", query.Encode()
	return is.String() == stored
}

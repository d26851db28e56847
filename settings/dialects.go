package settings

import (
	"errors"
	"slices"
	"strings"

	"captions/asr"
)

// CustomDialect names the dialect of the config file's [custom] table.
const CustomDialect = "custom"

// WithDialects returns s with further dialects that the dialect settings may name.
func (s Set) WithDialects(dialects ...asr.Dialect) Set {
	s.added = new(slices.Concat(dialects, s.addedDialects()))
	return s
}

func (v Values) addedDialects() []asr.Dialect {
	if v.added == nil {
		return nil
	}
	return *v.added
}

// findDialect prefers an added dialect, so that a later release may use its name.
func (v Values) findDialect(name string) (asr.Dialect, bool) {
	for _, d := range v.addedDialects() {
		if strings.EqualFold(d.Name, name) {
			return d, true
		}
	}
	return asr.FindDialect(name)
}

// ChosenDialect returns the dialect that the setting of that name chooses.
func (s Set) ChosenDialect() (asr.Dialect, error) {
	if d, ok := s.findDialect(s.Dialect); ok {
		return d, nil
	}
	if s.Custom == nil {
		return asr.Dialect{}, errors.New(
			"--dialect custom needs a [custom] table in the config file; docs/dialects.md has an example")
	}
	return s.Custom.Dialect()
}

func dialect(field func(*Values) *string) kind {
	k := choice(field, append(asr.DialectNames(), CustomDialect)...)
	listed := k.parse
	k.parse = func(v *Values, text string) (string, error) {
		d, ok := v.findDialect(text)
		if !ok {
			return listed(v, text)
		}
		*field(v) = d.Name
		return d.Name, nil
	}
	return k
}

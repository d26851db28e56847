// Package settings declares each setting once. Flags, environment variables,
// the config file, --vary, the ledger's header and the reference page all come
// from Table. A Set holds a value for each; get one from Default or Load.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"captions/asr"
	"captions/internal/suggest"
	"captions/ledger"
)

// An Error is a mistake in the settings, as opposed to a failure.
type Error struct{ Err error }

func (e Error) Error() string { return fmt.Sprint(e.Err) }
func (e Error) Unwrap() error { return e.Err }

// A Group is a heading in help, and says which commands take a setting.
type Group string

// A Scope is the runs in which a setting has an effect.
type Scope int

// The scopes. What an input or a server says of a setting counts in any of them.
const (
	IfReported      Scope = iota // only where the input or the server reports its value
	AnyServer                    // in every run that has a recognizer
	BuiltinServer                // with the recognizer that captions starts itself
	NamedServer                  // with any other
	SecureServer                 // with any other, over TLS
	WithFallback                 // when a fallback is named
	WithTranslation              // when there is a track to translate into
)

// A Setting is one thing that the user can change.
type Setting struct {
	Name    string
	Group   Group
	Help    string
	Default string
	// Segment is the one that it acts on, if any.
	Segment ledger.Segment
	// Sweep is what --vary tries. If nil, a choice or a switch tries all its values.
	Sweep []string
	// Fixed settings cannot affect a run's timing, and cannot be varied.
	Fixed bool
	// Secret settings are never stored or shown.
	Secret bool
	// InEffect says in which runs the header records the setting as it was given.
	InEffect Scope

	kind
	// perServer settings may stand in a named server, and do not pass from the primary to its fallback.
	perServer bool
}

// Unit says what sort of value the setting takes.
func (s Setting) Unit() string { return s.unit }

// Repeats reports whether the flag may be given again, each time for a further line of the value.
func (s Setting) Repeats() bool { return s.repeats }

// Choices lists every value of a choice or a switch.
func (s Setting) Choices() []string { return s.choices }

// Variable names the setting in the environment.
func (s Setting) Variable() string {
	return "CAPTIONS_" + strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_"))
}

// Public returns a value as it may be stored and shown.
func (s Setting) Public(value string) string {
	if s.public == nil {
		return value
	}
	return s.public(value)
}

// Find returns the named setting. Letter case, and _ for -, do not matter.
func Find(name string) (Setting, error) {
	normal := normalName(name)
	if i := slices.IndexFunc(Table, func(s Setting) bool { return s.Name == normal }); i >= 0 {
		return Table[i], nil
	}
	if nearest, ok := suggest.Nearest(normal, Names()); ok {
		return Setting{}, fmt.Errorf("no setting is called %q; did you mean %s?", name, nearest)
	}
	return Setting{}, fmt.Errorf("no setting is called %q; `captions settings` lists them", name)
}

// In returns the settings of some groups, in the order of Table.
func In(groups ...Group) []Setting {
	return slices.DeleteFunc(slices.Clone(Table), func(s Setting) bool { return !slices.Contains(groups, s.Group) })
}

// Names lists the settings.
func Names() []string {
	names := make([]string, len(Table))
	for i, s := range Table {
		names[i] = s.Name
	}
	return names
}

func normalName(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
}

// An origin is where a value came from. A later one wins.
type origin int

const (
	fromDefault origin = iota
	fromFile
	fromServer
	fromEnvironment
	fromFlag
)

type entry struct {
	text   string
	origin origin
}

// A Set is a value for every setting, and the config file's tables. Its Values
// are for reading; With returns a changed copy.
type Set struct {
	Values
	Rules  []Rule
	Custom *asr.Custom

	entries map[string]entry
	// pick is the preset that auto stands for, once that is chosen.
	pick string
	// servers holds the settings of each named server.
	servers map[string]map[string]string
}

// Default returns every setting at its default.
func Default() Set { return Set{}.copy() }

// Checked returns s ready for use: the zero Set becomes the defaults. A value
// that was assigned to is refused, since a ledger's header would not know of it.
func (s Set) Checked() (Set, error) {
	parsed := Values{added: s.added}
	for _, setting := range Table {
		if given, ok := s.entries[setting.Name]; ok {
			_, _ = setting.parse(&parsed, given.text) // it was parsed before
		}
	}
	if parsed != s.Values {
		return s, errors.New("a field of settings.Set was assigned to; change a setting with Set.With")
	}
	return s.copy(), nil
}

// copy returns a Set that can be changed without touching s.
func (s Set) copy() Set {
	if s.entries != nil {
		s.entries = maps.Clone(s.entries)
		return s
	}
	s.entries = map[string]entry{}
	for _, setting := range Table {
		s.reset(setting)
	}
	return s
}

// With returns s with one setting changed, as a flag would change it.
func (s Set) With(name, value string) (Set, error) {
	setting, err := Find(name)
	if err != nil {
		return s, err
	}
	s = s.copy()
	if err := s.put(setting, value, fromFlag); err != nil {
		return s, fmt.Errorf("--%w", err)
	}
	return s, nil
}

// Text returns a setting's value in canonical spelling. It may hold a key; see Public.
func (s Set) Text(name string) string { return s.entries[name].text }

// Public returns a setting's value as it may be stored and shown.
func (s Set) Public(name string) string {
	setting, _ := Find(name) // the zero Setting hides nothing, and has nothing to hide
	return setting.Public(s.Text(name))
}

// Given reports whether the user set the named setting, even to its default.
func (s Set) Given(name string) bool { return s.entries[name].origin != fromDefault }

// Sweep returns the values that --vary tries for a setting, the current one
// first. It is nil when the user must list them.
func (s Set) Sweep(setting Setting) []string {
	values := setting.Sweep
	switch {
	case setting.Name == "server":
		values = s.ServerNames()
	case setting.Name == "region":
		values = s.regions()
	case values == nil:
		values = setting.choices
	}
	current := s.Text(setting.Name)
	if setting.Name == "preset" {
		current = s.PresetInEffect()
	}
	if !slices.Contains(values, current) && (setting.Name == "server" || setting.Name == "region") && !s.Given(setting.Name) && len(values) > 1 {
		return values
	}
	others := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == current })
	if len(others) == 0 {
		return nil
	}
	return append([]string{current}, others...)
}

// put stores a value unless a stronger origin has given one. Its errors start with the setting's name.
func (s *Set) put(setting Setting, value string, from origin) error {
	values := s.Values
	canonical, err := setting.parse(&values, strings.TrimSpace(value))
	if err != nil {
		return fmt.Errorf("%s %q: %w", setting.Name, setting.Public(value), err)
	}
	if from >= s.entries[setting.Name].origin {
		s.Values, s.entries[setting.Name] = values, entry{canonical, from}
	}
	s.follow(setting)
	return nil
}

func (s *Set) reset(setting Setting) {
	delete(s.entries, setting.Name)
	if err := s.put(setting, s.defaultOf(setting), fromDefault); err != nil {
		panic("settings: bad default: " + err.Error())
	}
}

package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"captions/settings"
)

// groupAnnotation is the flag annotation that holds a setting's group.
const groupAnnotation = "group"

// addSettingFlags declares a flag for each setting in the given groups.
func addSettingFlags(flags *pflag.FlagSet, groups ...settings.Group) {
	for _, setting := range settings.In(groups...) {
		help := setting.Help
		if setting.Unit() != settings.UnitSwitch && setting.Choices() != nil {
			help += ": " + strings.Join(setting.Choices(), ", ")
		}
		value := &settingValue{unit: setting.Unit(), text: setting.Default, repeats: setting.Repeats()}
		flag := flags.VarPF(value, setting.Name, "", help)
		flag.Annotations = map[string][]string{groupAnnotation: {string(setting.Group)}}
		if setting.Unit() == settings.UnitSwitch {
			flag.NoOptDefVal = "true"
		}
	}
}

// withFlags returns set under the settings' flags that were given.
func withFlags(set settings.Set, flags *pflag.FlagSet) (settings.Set, error) {
	var err error
	flags.Visit(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(*settingValue); ok && err == nil {
			set, err = set.With(flag.Name, value.text)
		}
	})
	return set, err
}

// settingValue only collects: the flag library would quote a refused value, key and all.
type settingValue struct {
	unit, text     string
	repeats, given bool
}

func (v *settingValue) String() string { return v.text }

func (v *settingValue) Set(text string) error {
	if v.repeats && v.given {
		if v.unit != settings.UnitHeaders && (v.text == "" || strings.TrimSpace(text) == "") {
			return errors.New("one of several values is empty; the default device is called default")
		}
		text = strings.TrimSpace(v.text + "\n" + text)
	}
	v.text, v.given = text, true
	return nil
}

func (v *settingValue) Type() string {
	if v.unit == settings.UnitSwitch {
		return "bool"
	}
	unit, _, _ := strings.Cut(v.unit, " ")
	return unit
}

// settingGroups lists the groups, in the order of the table.
func settingGroups() []settings.Group {
	var groups []settings.Group
	for _, setting := range settings.Table {
		groups = append(groups, setting.Group)
	}
	return slices.Compact(groups)
}

package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxInputs    = 8
	maxInputName = 40 // characters
)

// A NamedDevice is one value of --device.
type NamedDevice struct {
	// Name is what the input and its speaker are called, or "" if none was given.
	Name   string
	Device string
}

// Devices returns the inputs that Device names, one a line. A single one is taken as it stands.
// Among several, one may be NAME=DEVICE; a colon before the = makes it ALSA's, as in hw:CARD=USB.
func (v Values) Devices() []NamedDevice {
	if !strings.Contains(v.Device, "\n") {
		return []NamedDevice{{Device: v.Device}}
	}
	var all []NamedDevice
	for line := range strings.Lines(v.Device) {
		name, device, named := strings.Cut(line, "=")
		if !named || strings.Contains(name, ":") {
			name, device = "", line
		}
		if strings.TrimSpace(line) != "" {
			all = append(all, NamedDevice{strings.TrimSpace(name), strings.TrimSpace(device)})
		}
	}
	return all
}

// NameInputs fills in the names that are empty, and refuses those that could not be told apart or shown.
func NameInputs(given []string) ([]string, error) {
	if len(given) > maxInputs {
		return nil, fmt.Errorf("there are %d inputs; give at most %d", len(given), maxInputs)
	}
	var names []string
	for i, name := range given {
		name = cmp.Or(strings.TrimSpace(name), fmt.Sprintf("Input %d", i+1))
		switch {
		case utf8.RuneCountInString(name) > maxInputName || strings.ContainsFunc(name, unicode.IsControl):
			return nil, fmt.Errorf("%q is no name for an input; give up to %d characters of text", name, maxInputName)
		case slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }):
			return nil, fmt.Errorf("two inputs are called %q; give each a name of its own", name)
		}
		names = append(names, name)
	}
	return names, nil
}

func devices(field func(*Values) *string) kind {
	return kind{unit: "text", repeats: true, parse: func(v *Values, text string) (string, error) {
		*field(v) = text
		var names, seen []string
		for _, d := range v.Devices() {
			if slices.Contains(seen, strings.ToLower(d.Device)) {
				return "", errors.New("the same device is given twice; `captions devices` lists the inputs")
			}
			names, seen = append(names, d.Name), append(seen, strings.ToLower(d.Device))
		}
		_, err := NameInputs(names)
		return text, err
	}}
}

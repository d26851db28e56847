package settings

import (
	"cmp"
	"strings"
	"time"
)

// SameModel is the --partial-model that leaves partials to --model.
const SameModel = "same"

// The values of --preset. Auto stands for whichever of the others suits the machine.
const (
	PresetAuto     = "auto"
	PresetFast     = "fast"
	PresetBalanced = "balanced"
	PresetAccurate = "accurate"
)

// presets hold the defaults that each --preset puts in place of Table's.
var presets = map[string]map[string]string{
	PresetFast:     {"model": "tiny"},
	PresetAccurate: {"model": "small", "partial-model": "base"},
}

// AwaitsPick reports whether the models depend on a choice for --preset auto that has not been made.
func (s Set) AwaitsPick() bool { return s.Preset == PresetAuto && s.pick == "" && !s.Given("model") }

// WithPick returns s with --preset auto standing for a preset. That does not count as giving one.
func (s Set) WithPick(preset string) Set {
	s = s.copy()
	s.pick = preset
	leader, _ := Find("preset")
	s.follow(leader)
	return s
}

// PresetInEffect returns the preset, and for auto the one picked, which is balanced until then.
func (s Set) PresetInEffect() string {
	if s.Preset == PresetAuto {
		return cmp.Or(s.pick, PresetBalanced)
	}
	return s.Preset
}

// defaultOf returns what a setting is unless the user gives it.
func (s Set) defaultOf(setting Setting) string {
	if setting.Name != "model" && s.Given("model") {
		return setting.Default // the rest of a preset suits only its own model
	}
	return cmp.Or(presets[s.PresetInEffect()][setting.Name], setting.Default)
}

// followers names the setting whose default depends on each of these.
var followers = map[string]string{"preset": "model", "model": "partial-model"}

// follow brings a setting that the user left alone into line with the one just set.
func (s *Set) follow(leader Setting) {
	if name := followers[leader.Name]; name != "" && !s.Given(name) {
		follower, _ := Find(name)
		s.reset(follower)
	}
}

func partialModel() kind {
	k := text(func(v *Values) *string { return &v.PartialModel })
	named := k.parse
	k.parse = func(v *Values, name string) (string, error) {
		if name == "" || strings.EqualFold(name, SameModel) {
			v.PartialModel = ""
			return SameModel, nil
		}
		return named(v, name)
	}
	return k
}

// endpointSilence takes a duration, or auto. A duration stands in for auto
// wherever the endpoint cannot adapt.
func endpointSilence() kind {
	k := duration(SpeechResolution, LongestEndpointSilence, func(v *Values) *time.Duration { return &v.EndpointSilence })
	fixed := k.parse
	k.limits = "auto, or " + k.limits
	k.parse = func(v *Values, text string) (string, error) {
		v.EndpointAuto = strings.EqualFold(text, "auto")
		if v.EndpointAuto {
			v.EndpointSilence = DefaultEndpointSilence
			return "auto", nil
		}
		return fixed(v, text)
	}
	return k
}

package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"captions/ledger"
	"captions/settings"
)

// A Difference is a setting or condition that two runs do not share.
type Difference struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
	// Aside says why it does not count as a cause of its own, if it does not.
	Aside string `json:"aside,omitempty"`
}

const sameAudio = "the same audio"

// leaders lists what can change a setting's value in effect while its request stays the same.
var leaders = map[string][]string{
	"chunk":     {"blocksize", "samplerate"},
	"blocksize": {"samplerate"},
	"net-delay": {"net-profile"}, "net-jitter": {"net-profile"}, "net-rate": {"net-profile"},
	"endpoint": {"connection", "transport"}, "endpoint-silence": {"endpoint"}, "connection": {"transport"},
	"tls": {"transport"}, "ca": {"tls"}, "client-cert": {"tls"}, "client-key": {"tls"}, "insecure": {"tls"},
	"fallback-dialect": {"fallback"}, "fallback-errors": {"fallback"}, "fallback-cooldown": {"fallback"},
	"threads": {"host", "streams", "model", "preset"}, "language": {"model"}, "model": {"preset"}, "preset": {"model"},
	"partial-model": {"preset", "model"},
}

// A condition is a fact of the header that is not a setting.
type condition struct {
	name string
	of   func(*ledger.Header) string
	// restates names the setting that says the same, and follows what may have caused it.
	restates string
	follows  []string
}

var conditions = []condition{
	{name: "input", of: describeInput, follows: []string{"device"}},
	{name: "input format", follows: []string{"input", "device", "samplerate", "channels"},
		of: func(h *ledger.Header) string {
			return fmt.Sprintf("%d Hz, %d ch", h.Input.Rate, h.Input.Channels)
		}},
	{name: "input clock", follows: []string{"input", "device", "host"}, of: func(h *ledger.Header) string {
		return h.Input.Clock
	}},
	{name: "host API", follows: []string{"input", "device", "host"}, of: func(h *ledger.Header) string {
		return h.Input.HostAPI
	}},
	{name: "real time", of: func(h *ledger.Header) string { return strconv.FormatBool(h.RealTime) }},
	{name: "warmed up", of: func(h *ledger.Header) string { return strconv.FormatBool(h.Warm) }},
	{name: "host", of: func(h *ledger.Header) string {
		return fmt.Sprintf("%s (%s/%s, %d CPUs)", h.Host.Name, h.Host.OS, h.Host.Arch, h.Host.CPUs)
	}},
	{name: "build", of: func(h *ledger.Header) string { return h.Build.Version + " " + h.Build.Go }},
	{name: "server", restates: "server", of: func(h *ledger.Header) string { return h.Server }},
	{name: "model", restates: "model", follows: []string{"server"}, of: func(h *ledger.Header) string {
		return h.Model
	}},
	{name: "loopback", follows: []string{"server", "transport"}, of: func(h *ledger.Header) string {
		return strconv.FormatBool(h.Loopback)
	}},
}

func describeInput(h *ledger.Header) string {
	in := h.Input
	if in.FixtureHash == "" {
		return in.Kind + " " + in.Name
	}
	return fmt.Sprintf("%s %s (%.8s)", in.Kind, cmp.Or(in.Fixture, in.Name), in.FixtureHash)
}

// Differences lists what two runs do not share, with the causes of their own first.
func Differences(a, b *ledger.Header) []Difference {
	found := map[string]Difference{}
	follows := map[string][]string{}
	names := maps.Clone(a.Settings)
	if names == nil {
		names = map[string]ledger.Setting{}
	}
	maps.Copy(names, b.Settings)
	for name := range names {
		if d, led := settingDifference(name, a, b); d.A != d.B {
			found[name], follows[name] = d, led
		}
	}
	for _, c := range conditions {
		d := Difference{Name: c.name, A: c.of(a), B: c.of(b)}
		if _, restated := found[c.restates]; d.A != d.B && !restated {
			found[c.name], follows[c.name] = d, c.follows
		}
	}
	excuseSameAudio(found, a.Input, b.Input)

	list := []Difference{}
	for name, d := range found {
		if i := slices.IndexFunc(follows[name], func(leader string) bool {
			return leader != name && found[leader].Name != "" && found[leader].Aside == ""
		}); i >= 0 && d.Aside == "" {
			d.Aside = "follows " + follows[name][i]
		}
		list = append(list, d)
	}
	slices.SortFunc(list, func(x, y Difference) int {
		return cmp.Or(cmp.Compare(min(len(x.Aside), 1), min(len(y.Aside), 1)), cmp.Compare(x.Name, y.Name))
	})
	return list
}

// settingDifference also returns the differences that would explain this one.
func settingDifference(name string, a, b *ledger.Header) (Difference, []string) {
	x, inA := a.Settings[name]
	y, inB := b.Settings[name]
	d := Difference{Name: name, A: describeSetting(x, inA), B: describeSetting(y, inB)}
	declared, _ := settings.Find(name) // a setting of another build counts like any other
	switch {
	case !inA || !inB:
		return d, []string{"build"}
	case a.Effective(name) == b.Effective(name):
		d.Aside = "the same in effect"
	case declared.Fixed:
		d.Aside = "does not affect timing"
	case name == "dialect" || name == "region":
		return d, []string{"server"} // they come with a server, however it was chosen
	case name == "preset" && x.Effective != nil && y.Effective != nil:
		// Even if both asked for auto, the models follow it.
	case chosenByPreset(name, a) && chosenByPreset(name, b) && x.Requested != y.Requested:
		return d, []string{"preset"}
	case x.Requested != y.Requested:
	case name == "device":
		if a.Input.Kind != b.Input.Kind {
			d.Aside = "follows input"
		}
	case declared.Group == settings.GroupInput:
		return d, append(slices.Clone(leaders[name]), "device", "input", "server", "dialect")
	default:
		return d, append(slices.Clone(leaders[name]), "server", "dialect")
	}
	return d, nil
}

// chosenByPreset reports whether a run asked for the value that its preset gives a setting.
func chosenByPreset(name string, h *ledger.Header) bool {
	preset := h.Settings["preset"]
	if preset.Effective == nil || name == "preset" {
		return false
	}
	return settings.Default().WithPick(*preset.Effective).Text(name) == h.Settings[name].Requested
}

func describeSetting(s ledger.Setting, recorded bool) string {
	requested := cmp.Or(s.Requested, "unset")
	switch {
	case !recorded:
		return "not recorded"
	case s.Effective == nil:
		return requested + " (no effect)"
	case *s.Effective == s.Requested:
		return requested
	}
	return fmt.Sprintf("%s (asked %s)", *s.Effective, requested)
}

// excuseSameAudio keeps a file's name and its lead-in from counting as causes.
func excuseSameAudio(found map[string]Difference, a, b ledger.Input) {
	if d, ok := found["input"]; ok && a.Kind == b.Kind && a.FixtureHash != "" && a.FixtureHash == b.FixtureHash {
		d.Aside = sameAudio
		found["input"] = d
	}
	if a.LeadIn != b.LeadIn {
		found["lead-in"] = Difference{
			"lead-in", a.LeadIn.Duration().String(), b.LeadIn.Duration().String(), "drawn for each round",
		}
	}
}

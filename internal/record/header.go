// Package record makes what a run leaves in the archive: its header, its
// ledger's file and its recording.
package record

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strconv"
	"time"

	"captions/asr"
	"captions/internal/finetime"
	"captions/internal/input"
	"captions/internal/servers"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

// Conditions are what a run has found out by the time it begins.
type Conditions struct {
	Settings settings.Set
	Input    *input.Input
	// Chunk is the audio per send; 0 is one block.
	Chunk time.Duration
	// Server is the recognizer, and Info what it said. A run may have none.
	Server *servers.Recognizer
	Info   asr.Info
}

// Describe completes a header that so far says only what the run is for.
func Describe(h ledger.Header, c Conditions) ledger.Header {
	hostname, _ := os.Hostname() // a run on a nameless machine is still a run
	h.ID, h.Build.Go = ledger.NewID(time.Now()), runtime.Version()
	h.Host = ledger.Host{Name: hostname, OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU()}
	h.Host.ClockStep = ledger.ToMicros(finetime.CoarseStep())
	h.Input, h.ConnectionReuse, h.Streams = DescribeInput(c.Input), true, 1
	if h.Experiment != "" {
		h.Streams = c.Settings.Streams
	}
	set, effective := c.Settings, inputSettings(c)
	effective["streams"] = strconv.Itoa(h.Streams)
	if s := c.Server; s != nil {
		h.Server, h.Dialect, h.Region = s.Name, s.Dialect.Name, s.Region
		h.Model = cmp.Or(c.Info.Model, c.Info.Effective["model"])
		h.Transport, h.TLS, h.Loopback = string(s.Target.Kind), s.Target.Secure(), s.Target.Loopback()
		h.ConnectionReuse = !s.PerUtterance
		set = s.Settings
		maps.Copy(effective, serverSettings(s, c.Info))
	}
	h.Settings = map[string]ledger.Setting{}
	for _, setting := range settings.In(settings.RunGroups...) {
		entry := ledger.Setting{Requested: set.Public(setting.Name)}
		if value, ok := effective[setting.Name]; ok {
			entry.Effective = new(setting.Public(value))
		}
		h.Settings[setting.Name] = entry
	}
	return h
}

// DescribeInput returns what a header says of an open input.
func DescribeInput(in *input.Input) ledger.Input {
	source := in.Info()
	name := cmp.Or(source.Device, in.Fixture)
	if name == "-" {
		name = "stdin"
	}
	return ledger.Input{
		Kind: source.Kind, Name: name, HostAPI: source.HostAPI, Rate: source.Format.Rate, Channels: source.Format.Channels,
		Blocksize: source.Blocksize, Clock: source.Clock, ReportedLatency: ledger.ToMicros(source.ReportedLatency),
		Fixture: in.Fixture, FixtureHash: in.Hash, LeadIn: ledger.ToMicros(in.LeadIn), Monitor: source.Monitor,
	}
}

// LinkSettings returns the settings of an emulated link, as they are in effect.
func LinkSettings(link transport.Link) map[string]string {
	return map[string]string{
		"net-delay": link.Delay.String(), "net-jitter": link.Jitter.String(), "net-rate": settings.FormatRate(link.Rate),
	}
}

// Unheeded returns a warning for each setting that the user gave and the run does not follow.
func Unheeded(h *ledger.Header, set settings.Set) []string {
	var warnings []string
	for _, setting := range settings.In(settings.RunGroups...) {
		entry := h.Settings[setting.Name]
		if !set.Given(setting.Name) || entry.Requested == setting.Default && entry.Effective != nil {
			continue
		}
		subject := "server"
		if setting.Group == settings.GroupInput {
			subject = "input"
		} else if setting.Name == "preset" && set.Given("model") {
			subject = "--model"
		}
		changed := entry.Effective != nil && *entry.Effective != entry.Requested
		switch {
		case setting.Group == settings.GroupInput && h.Input.Rate == 0: // a missing device is yet to show what it heeds
		case entry.Effective == nil && setting.InEffect == settings.WithTranslation:
			if h.Experiment == "" { // a replay may compare it with none
				warnings = append(warnings, fmt.Sprintf("--%s has no effect without --translate", setting.Name))
			}
		case entry.Effective == nil && setting.Group != settings.GroupRecovery:
			warnings = append(warnings, fmt.Sprintf("--%s has no effect with this %s", setting.Name, subject))
		case changed && setting.Name == "streams":
			warnings = append(warnings, "--streams has an effect only in a replay")
		case changed && (setting.Name == "chunk" || setting.Choices() != nil),
			changed && setting.Name == "language" && h.Dialect != asr.Builtin.Name:
			warnings = append(warnings,
				fmt.Sprintf("--%s %s is %s with this server", setting.Name, entry.Requested, *entry.Effective))
		}
	}
	return warnings
}

// inputSettings returns the input's settings that have an effect, as read back.
func inputSettings(c Conditions) map[string]string {
	set, source := c.Settings, c.Input.Info()
	block := servers.BlockLength(source)
	effective := map[string]string{"blocksize": strconv.Itoa(source.Blocksize), "chunk": cmp.Or(c.Chunk, block).String()}
	if set.Blocksize.Duration > 0 {
		effective["blocksize"] = block.String()
	}
	if set.Given("audio-track") && c.Input.Fixture != "" {
		effective["audio-track"] = strconv.Itoa(set.AudioTrack)
	}
	if set.Given("channel") && (c.Input.Fixture != "" || source.Kind == "microphone") {
		effective["channel"] = strconv.Itoa(set.Channel)
	}
	switch {
	case source.Format.Rate == 0: // a device that is missing has nothing to read back
		return map[string]string{"device": source.Device}
	case source.Kind == "microphone":
		effective["device"], effective["host-latency"] = source.Device, set.HostLatency
	case c.Input.IsRaw():
		effective["raw-format"], effective["channels"] = set.RawFormat, strconv.Itoa(set.Channels)
	default:
		return effective
	}
	effective["samplerate"] = strconv.Itoa(source.Format.Rate)
	return effective
}

// serverSettings returns the other settings that have an effect.
func serverSettings(s *servers.Recognizer, info asr.Info) map[string]string {
	set := s.Settings
	holds := map[settings.Scope]bool{
		settings.AnyServer: true, settings.WithFallback: set.Fallback != "", settings.BuiltinServer: s.Builtin(),
		settings.NamedServer: !s.Builtin(), settings.SecureServer: !s.Builtin() && s.Target.Secure(),
		settings.WithTranslation: len(set.Translation.Tracks()) > 0,
	}
	effective := LinkSettings(s.Target.Link)
	for _, setting := range settings.Table {
		if holds[setting.InEffect] {
			effective[setting.Name] = set.Text(setting.Name)
		}
	}
	effective["transport"], effective["tls"] = string(s.Target.Kind), strconv.FormatBool(s.Target.Secure())
	effective["connection"], effective["endpoint"] = "reuse", "server"
	maps.Copy(effective, info.Effective)
	if !set.Speakers.Server { // which only the server can report
		effective["speakers"] = set.Text("speakers")
	}
	if s.PerUtterance {
		effective["connection"] = set.Connection
	}
	if s.Options.ClientEndpoint {
		effective["endpoint"], effective["endpoint-silence"] = "client", set.EndpointSilence.String()
	}
	if s.Builtin() {
		effective["preset"] = set.PresetInEffect()
		effective["partial-model"] = cmp.Or(info.Effective["partial-model"], settings.SameModel)
	} else {
		delete(effective, "threads") // another server's threads are not ours to set
	}
	if set.Given("model") {
		delete(effective, "preset")
	}
	return effective
}

package launch

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/settings"
	"captions/ledger"
	"captions/transport"
)

// RunGroups are the settings of a captioning run.
var RunGroups = []settings.Group{
	settings.GroupInput, settings.GroupModel, settings.GroupSpeech, settings.GroupServer,
	settings.GroupLoad, settings.GroupRecovery, settings.GroupSubtitles,
}

// Conditions are what a run has found out by the time it begins.
type Conditions struct {
	Source capture.Info
	// FixtureHash and Raw describe the job's fixture.
	FixtureHash string
	Raw         bool
	// Chunk is the audio per send; 0 is one block.
	Chunk time.Duration
	// Server is the recognizer, and Info what it said. A run may have none.
	Server *Server
	Info   asr.Info
}

// Describe returns the header of a run, without its ID.
func (l *Launcher) Describe(job *Job, c Conditions) ledger.Header {
	hostname, _ := os.Hostname() // a run on a nameless machine is still a run
	h := ledger.Header{
		Command: job.Command, Label: job.Label, Experiment: job.Experiment, RealTime: !job.Unpaced, Warm: job.Warm,
		Settings: map[string]ledger.Setting{}, Input: DescribeInput(c.Source), ConnectionReuse: true, Streams: 1,
		Build: ledger.Build{Version: l.Version, Go: runtime.Version()},
		Host:  ledger.Host{Name: hostname, OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU()},
	}
	if job.Experiment != "" {
		h.Streams = job.Settings.Streams
	}
	if job.Fixture != nil {
		h.Input.Fixture, h.Input.FixtureHash, h.Input.LeadIn = job.Fixture.Path, c.FixtureHash, ledger.ToMicros(job.LeadIn)
		if h.Input.Name = cmp.Or(h.Input.Name, job.Fixture.Path); h.Input.Name == "-" {
			h.Input.Name = "stdin"
		}
	}
	set, effective := job.Settings, inputSettings(job.Settings, c)
	effective["streams"] = strconv.Itoa(h.Streams)
	if s := c.Server; s != nil {
		h.Server, h.Dialect, h.Region, h.Model = s.Name, s.Dialect.Name, s.Region, cmp.Or(c.Info.Model, c.Info.Effective["model"])
		h.Transport, h.TLS, h.Loopback, h.ConnectionReuse = string(s.Target.Kind), s.Target.Secure(), s.Target.Loopback(), !s.PerUtterance
		set = s.Settings
		maps.Copy(effective, serverSettings(s, c.Info))
	}
	for _, setting := range settings.Table {
		if !slices.Contains(RunGroups, setting.Group) {
			continue
		}
		entry := ledger.Setting{Requested: set.Public(setting.Name)}
		if value, ok := effective[setting.Name]; ok {
			entry.Effective = new(setting.Public(value))
		}
		if h.Settings[setting.Name] = entry; c.Server != nil {
			l.warnIfUnheeded(set, setting, entry)
		}
	}
	return h
}

// LinkSettings returns the settings of an emulated link, as they are in effect.
func LinkSettings(link transport.Link) map[string]string {
	return map[string]string{"net-delay": link.Delay.String(), "net-jitter": link.Jitter.String(), "net-rate": settings.FormatRate(link.Rate)}
}

// DescribeInput returns what a header says of an open source.
func DescribeInput(source capture.Info) ledger.Input {
	return ledger.Input{
		Kind: source.Kind, Name: source.Device, HostAPI: source.HostAPI, Rate: source.Format.Rate, Channels: source.Format.Channels,
		Blocksize: source.Blocksize, Clock: source.Clock, ReportedLatency: ledger.ToMicros(source.ReportedLatency),
	}
}

func (l *Launcher) warnIfUnheeded(set settings.Set, setting settings.Setting, entry ledger.Setting) {
	if !set.Given(setting.Name) || entry.Requested == setting.Default && entry.Effective != nil {
		return
	}
	subject := "server"
	if setting.Group == settings.GroupInput {
		subject = "input"
	} else if setting.Name == "preset" && set.Given("model") {
		subject = "--model"
	}
	switch {
	case entry.Effective == nil && setting.Group != settings.GroupRecovery:
		l.warnOnce(fmt.Sprintf("--%s has no effect with this %s", setting.Name, subject))
	case setting.Name == "streams" && *entry.Effective != entry.Requested:
		l.warnOnce("--streams has an effect only in a replay")
	case entry.Effective != nil && *entry.Effective != entry.Requested && (setting.Name == "chunk" || setting.Choices() != nil):
		l.warnOnce(fmt.Sprintf("--%s %s is %s with this server", setting.Name, entry.Requested, *entry.Effective))
	}
}

// inputSettings returns the input's settings that have an effect, as read back.
func inputSettings(set settings.Set, c Conditions) map[string]string {
	source := c.Source
	effective := map[string]string{"blocksize": strconv.Itoa(source.Blocksize), "chunk": cmp.Or(c.Chunk, blockLength(source)).String()}
	if set.Blocksize.Duration > 0 {
		effective["blocksize"] = blockLength(source).String()
	}
	switch {
	case source.Kind == "microphone":
		effective["device"], effective["host-latency"] = source.Device, set.HostLatency
	case c.Raw:
		effective["raw-format"], effective["channels"] = set.RawFormat, strconv.Itoa(source.Format.Channels)
	default:
		return effective
	}
	effective["samplerate"] = strconv.Itoa(source.Format.Rate)
	return effective
}

// serverSettings returns the other settings that have an effect.
func serverSettings(s *Server, info asr.Info) map[string]string {
	set := s.Settings
	effective := map[string]string{
		"transport": string(s.Target.Kind), "tls": strconv.FormatBool(s.Target.Secure()), "connection": "reuse", "endpoint": "server",
	}
	maps.Copy(effective, LinkSettings(s.Target.Link))
	asGiven := func(names ...string) {
		for _, name := range names {
			effective[name] = set.Text(name)
		}
	}
	asGiven("server", "dialect", "region", "net-profile", "max-lag", "on-lag", "reconnect-buffer", "fallback")
	asGiven("stability", "columns", "lines", "min-display")
	maps.Copy(effective, info.Effective)
	if s.PerUtterance {
		asGiven("connection")
	}
	if s.Options.ClientEndpoint {
		effective["endpoint"], effective["endpoint-silence"] = "client", set.EndpointSilence.String()
	}
	if set.Fallback != "" {
		asGiven("fallback-dialect", "fallback-errors", "fallback-cooldown")
	}
	if s.Builtin() {
		asGiven("onnxruntime")
		effective["partial-model"] = cmp.Or(effective["partial-model"], settings.SameModel)
		if !set.Given("model") {
			asGiven("preset")
		}
		return effective
	}
	delete(effective, "threads") // another server's threads are not ours to set
	asGiven("header", "key-env", "key-file")
	if s.Target.Secure() {
		asGiven("ca", "client-cert", "client-key", "insecure")
	}
	return effective
}

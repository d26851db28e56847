package ledger

import "time"

// Version is the ledger format that this build writes.
const Version = 1

// Header holds the conditions of a run. It never holds a key.
type Header struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Started is the only reading of the wall clock.
	Started    time.Time `json:"started"`
	Command    string    `json:"command"`
	Label      string    `json:"label,omitempty"`
	Experiment string    `json:"experiment,omitempty"`
	// RealTime is false when audio was fed as fast as it could be recognized,
	// which leaves no wait to measure.
	RealTime bool `json:"real_time"`
	// Warm means that an earlier run had already exercised the server.
	Warm bool `json:"warm"`

	Settings map[string]Setting `json:"settings"`
	Input    Input              `json:"input"`
	// Talk is set if other inputs were captioned beside this one.
	Talk *Talk `json:"talk,omitempty"`

	Server          string `json:"server"`
	Dialect         string `json:"dialect"`
	Transport       string `json:"transport"`
	TLS             bool   `json:"tls"`
	Region          string `json:"region"`
	ConnectionReuse bool   `json:"connection_reuse"`
	Loopback        bool   `json:"loopback"`
	Streams         int    `json:"streams"`
	Model           string `json:"model"`
	// Tracks has the language codes that the run translates into.
	Tracks []string `json:"tracks,omitempty"`

	Build Build `json:"build"`
	Host  Host  `json:"host"`
}

// Setting is one setting as the user asked for it and as it took effect.
type Setting struct {
	Requested string `json:"requested"`
	// Effective is nil when the setting has no effect on this input or server.
	Effective *string `json:"effective"`
}

// Input describes the audio source, as read back from it.
type Input struct {
	// Kind is microphone, file or stdin. A file's capture is simulated.
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	HostAPI string `json:"host_api,omitempty"`
	// Monitor means that a device hears an output.
	Monitor bool `json:"monitor,omitempty"`
	// Rate is 0 for a device that was missing at the start.
	Rate     int `json:"rate"`
	Channels int `json:"channels"`
	// Blocksize is in frames; 0 means that the host chooses each time.
	Blocksize int `json:"blocksize"`
	// Clock says where a sample's time comes from: adc, callback, simulated or arrival.
	Clock           string `json:"clock"`
	ReportedLatency Micros `json:"reported_latency,omitempty"`
	// Fixture and FixtureHash (SHA-256) name the file that was played.
	Fixture     string `json:"fixture,omitempty"`
	FixtureHash string `json:"fixture_hash,omitempty"`
	// LeadIn is the silence put before the fixture.
	LeadIn Micros `json:"lead_in,omitempty"`
	// DetectorDelay bounds how late an edge of speech is reported.
	DetectorDelay Micros `json:"detector_delay"`
}

// Simulated reports whether no driver took part in capture.
func (in Input) Simulated() bool { return in.Kind == "file" }

// Build identifies the program that wrote the ledger.
type Build struct {
	Version string `json:"version"`
	Go      string `json:"go"`
}

// Host describes the machine.
type Host struct {
	Name string `json:"name"`
	OS   string `json:"os"`
	Arch string `json:"arch"`
	CPUs int    `json:"cpus"`
	// ClockStep is set if the clock is so coarse that each stamp may be early by this much.
	ClockStep Micros `json:"clock_step,omitempty"`
}

// Effective returns a setting's value in effect, or "" if it had none.
func (h *Header) Effective(name string) string {
	if value := h.Settings[name].Effective; value != nil {
		return *value
	}
	return ""
}

// builtin reports whether the recognizer is this project's, in the run's own process or served.
func (h *Header) builtin() bool { return h.served() || h.Effective("partial-model") != "" }

// served reports whether the recognizer is that of a `captions serve`, which chooses its own models.
func (h *Header) served() bool { return h.Dialect == "captions" && h.Server != "builtin" }

package capture

import (
	"errors"
	"slices"
	"strings"
)

// SystemAudio, as the name of an input, is what the default output plays.
const SystemAudio = "system"

const loopbackAPI = "WASAPI loopback"

// direct reports whether d is opened without PortAudio.
func (d Device) direct() bool { return d.HostAPI == pulseAPI || d.HostAPI == loopbackAPI }

// A missing is the error of a device that is not there or not free, but may be later.
type missing struct{ error }

func (m missing) Unwrap() error { return m.error }

func isMissing(err error) bool {
	_, is := errors.AsType[missing](err)
	return is || errors.Is(err, errHostStuck)
}

func (cfg MicConfig) wantsSystem() bool {
	return strings.EqualFold(strings.TrimSpace(cfg.Device), SystemAudio)
}

// withSources puts the direct sources after PortAudio's devices, whose indexes so stay as they are.
func withSources(devices, sources []Device) []Device {
	all := slices.Concat(devices, sources)
	for i := len(devices); i < len(all); i++ {
		all[i].Index = i
	}
	return all
}

// chooseInput is chooseDevice for an input on the system goos. A name means one of PortAudio's devices if it can.
func chooseInput(devices []Device, cfg MicConfig, goos string) (Device, error) {
	if i := slices.IndexFunc(devices, func(d Device) bool { return d.System }); i >= 0 && cfg.wantsSystem() {
		return devices[i], nil
	}
	own := slices.DeleteFunc(slices.Clone(devices), Device.direct)
	device, err := chooseDevice(own, cfg.Device, input)
	switch {
	case !isMissing(err):
		return device, err
	case cfg.wantsSystem():
		return Device{}, noSystemAudio(goos)
	case strings.TrimSpace(cfg.Device) == "":
		return Device{}, err
	}
	return chooseDevice(devices, cfg.Device, input)
}

func noSystemAudio(goos string) error {
	switch {
	case goos == "darwin":
		return errors.New("macOS has no input for system audio; install a loopback driver such as BlackHole, " +
			"play through a Multi-Output Device that includes it (Audio MIDI Setup), and give --device BlackHole")
	case goos != "windows":
		return missing{errors.New("system audio needs PulseAudio, or PipeWire with pipewire-pulse, and an output; " +
			"check that `pactl info` names a default sink")}
	}
	return missing{errors.New("there is no default output whose audio could be captioned; connect one")}
}

// pinned returns the source for which ALSA's way to the sound server stands now, and any other device as it is.
func pinned(devices []Device, d Device) Device {
	i := slices.IndexFunc(devices, func(d Device) bool { return d.serverDefault })
	if i >= 0 && d.HostAPI == "ALSA" && slices.Contains([]string{"default", "pulse", "pipewire"}, d.Name) {
		return devices[i]
	}
	return d
}

// chooseAgain finds a device that was open before. Indexes shift as devices come
// and go, and another microphone must not stand in unnoticed, so it is sought by name.
func chooseAgain(devices []Device, opened Device) (Device, error) {
	same := slices.DeleteFunc(slices.Clone(devices), func(d Device) bool {
		return d.HostAPI != opened.HostAPI || withoutCard(d.Name) != withoutCard(opened.Name)
	})
	if exact, err := chooseDevice(same, opened.Name, input); err == nil {
		return exact, nil
	}
	return chooseDevice(same, "", input)
}

// withoutCard drops the ALSA card number, which can change on replugging.
func withoutCard(name string) string {
	name, _, _ = strings.Cut(name, " (hw:")
	return name
}

// is reports whether d and other are one device. Two microphones of a make can share a name, but not in a sound server.
func (d Device) is(other Device) bool {
	return d.HostAPI == other.HostAPI && d.Name == other.Name && d.id == other.id && (d.direct() || d.Index == other.Index)
}

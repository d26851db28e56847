package capture

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gordonklaus/portaudio"
)

// ErrNoDevice means that the machine has no audio device of the kind needed.
var ErrNoDevice = errors.New("no audio device found")

// hostTimeout bounds the wait for calls into PortAudio, which can block for
// good when a sound server is frozen.
const hostTimeout = 10 * time.Second

var errHostStuck = errors.New("the sound system does not answer; restart the sound server or reconnect the device")

// hostMu serializes calls into PortAudio, which is not safe for concurrent use.
var hostMu sync.Mutex

// GuardPortAudio is for a program that owns its process, and should come before
// any device is opened. PortAudio has no error handler: it prints to the C
// library's stderr, and can do so without end when a device vanishes. With
// glibc, this sends that stream to the host logs while a device is in use, and
// ends such a loop, so that the device can be opened again. os.Stderr is not affected.
func GuardPortAudio() { divertStderr() }

// A Device is an audio input or output.
type Device struct {
	Index                       int
	Name, HostAPI               string
	Inputs, Outputs             int // channels, at most
	DefaultRate                 int
	DefaultInput, DefaultOutput bool
	// System marks the input that SystemAudio means.
	System bool

	// monitor means that it hears an output. The rest is for a direct source.
	monitor, serverDefault bool
	positions              string // of its channels
	id                     string // of the output that a loopback hears
}

// Devices lists inputs and outputs. What ALSA and JACK print meanwhile goes to
// hostLog, or nowhere if that is nil.
func Devices(hostLog io.Writer) ([]Device, error) {
	var devices []Device
	if err := within(hostTimeout, func() error {
		defer logHost(hostLog)()
		hostMu.Lock()
		defer hostMu.Unlock()
		if err := portaudio.Initialize(); err != nil {
			return fmt.Errorf("start PortAudio: %w", err)
		}
		var err error
		devices, _, err = listDevices()
		return errors.Join(err, portaudio.Terminate())
	}); err != nil {
		return nil, err
	}
	return withSources(devices, directSources()), nil
}

// within runs f, and leaves it behind if it takes longer than limit.
func within(limit time.Duration, f func() error) error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		return errHostStuck
	}
}

func listDevices() ([]Device, []*portaudio.DeviceInfo, error) {
	infos, err := portaudio.Devices()
	if err != nil {
		return nil, nil, fmt.Errorf("list audio devices: %w", err)
	}
	defaultIn, _ := portaudio.DefaultInputDevice() // nil if there is none
	defaultOut, _ := portaudio.DefaultOutputDevice()
	devices := make([]Device, len(infos))
	for i, d := range infos {
		devices[i] = Device{
			Index: d.Index, Name: d.Name, HostAPI: d.HostApi.Name,
			Inputs: d.MaxInputChannels, Outputs: d.MaxOutputChannels, DefaultRate: int(d.DefaultSampleRate),
			DefaultInput: d == defaultIn, DefaultOutput: d == defaultOut,
		}
	}
	return devices, infos, nil
}

type direction string

const (
	input  direction = "input"
	output direction = "output"
)

func (d Device) serves(dir direction) (able, byDefault bool) {
	if dir == input {
		return d.Inputs > 0, d.DefaultInput
	}
	return d.Outputs > 0, d.DefaultOutput
}

// chooseDevice finds the device that query names: the default if it is empty,
// else an index, a whole name or part of one.
func chooseDevice(devices []Device, query string, dir direction) (Device, error) {
	query = strings.TrimSpace(query)
	index, notIndex := strconv.Atoi(query)
	var able, exact, partial []Device
	for _, d := range devices {
		ok, byDefault := d.serves(dir)
		if !ok {
			continue
		}
		able = append(able, d)
		switch {
		case query == "" && byDefault, notIndex == nil && d.Index == index:
			return d, nil
		case strings.EqualFold(d.Name, query):
			exact = append(exact, d)
		case notIndex != nil && strings.Contains(strings.ToLower(d.Name), strings.ToLower(query)):
			partial = append(partial, d)
		}
	}
	if len(exact) > 0 {
		partial = exact
	}
	switch {
	case len(able) == 0:
		const format = "%w for %s; connect one, or check that the sound server runs"
		return Device{}, missing{fmt.Errorf(format, ErrNoDevice, dir)}
	case len(partial) == 1:
		return partial[0], nil
	case strings.EqualFold(query, "default"): // only ALSA has a device of that name
		return chooseDevice(devices, "", dir)
	case query == "":
		return Device{}, missing{fmt.Errorf("there is no default %s device; choose one of:%s", dir, choices(able))}
	case len(partial) > 1:
		return Device{}, fmt.Errorf("%q matches several %s devices; give an index:%s", query, dir, choices(partial))
	}
	return Device{}, missing{fmt.Errorf("no %s device matches %q; choose one of:%s", dir, query, choices(able))}
}

func choices(devices []Device) string {
	var list strings.Builder
	for _, d := range devices {
		fmt.Fprintf(&list, "\n  %d  %q (%s)", d.Index, d.Name, d.HostAPI)
	}
	return list.String()
}

// A stream is an open PortAudio stream.
type stream interface {
	Info() *portaudio.StreamInfo
	Start() error
	Stop() error
	Close() error
}

// A hostStream is a running PortAudio stream. It holds PortAudio initialized.
type hostStream struct {
	stream  stream
	stopLog func()
}

// An opener picks a device and opens a stream on it.
type opener func([]Device, []*portaudio.DeviceInfo) (stream, error)

// startStream starts what open returns. It gives up after hostTimeout, and
// closes a stream that turns up later.
func startStream(hostLog io.Writer, open opener) (*hostStream, error) {
	s := &hostStream{stopLog: logHost(hostLog)}
	done := make(chan error, 1)
	go func() {
		err := s.start(open)
		if err != nil {
			s.stopLog()
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return s, nil
	case <-time.After(hostTimeout):
		go func() {
			if <-done == nil {
				s.close()
			}
		}()
		return nil, errHostStuck
	}
}

func (s *hostStream) start(open opener) error {
	runtime.LockOSThread() // WASAPI needs COM, which Initialize starts for one thread
	defer runtime.UnlockOSThread()
	hostMu.Lock()
	defer hostMu.Unlock()
	if err := portaudio.Initialize(); err != nil {
		return fmt.Errorf("start PortAudio: %w", err)
	}
	skipLowStreamIDs()
	devices, infos, err := listDevices()
	if err == nil {
		s.stream, err = open(devices, infos)
	}
	if err != nil {
		return errors.Join(err, portaudio.Terminate())
	}
	if err := s.stream.Start(); err != nil {
		return errors.Join(fmt.Errorf("start the audio stream: %w", err), s.stream.Close(), portaudio.Terminate())
	}
	return nil
}

// The binding passes each stream's serial number to C as a pointer. Go aborts
// when it meets a pointer from 1 to 4095, on moving a stack or under -race, so
// those numbers are used up by opens that fail before they reach PortAudio.
var skipLowStreamIDs = sync.OnceFunc(func() {
	for range 4096 {
		_, _ = portaudio.OpenStream(portaudio.StreamParameters{})
	}
})

// closeTimeout is how long anyone waits for a stream to close.
const closeTimeout = time.Second

// close returns within closeTimeout, leaving a stuck host to finish later.
// Errors are dropped: a device that has gone fails every one of these calls.
func (s *hostStream) close() {
	_ = within(closeTimeout, func() error {
		defer s.stopLog()
		hostMu.Lock()
		defer hostMu.Unlock()
		// Stop, not Abort: on ALSA, Abort cancels a thread that may be running Go.
		_ = s.stream.Stop()
		_ = s.stream.Close()
		return portaudio.Terminate()
	})
}

// usualChannels prefers stereo, since some interfaces carry their microphone on the right channel.
func usualChannels(most int) []int { return []int{min(2, most), 1, most} }

// negotiate sets params, and side within it, to a format that the device offers: the
// first of rates that it can, else a common one, with the first of the channel counts.
func negotiate(
	params *portaudio.StreamParameters, side *portaudio.StreamDeviceParameters, counts []int, rates ...int,
) (Format, bool) {
	for _, rate := range append(rates, 48000, 44100, 32000, 96000, 22050, 8000) {
		for _, n := range counts {
			f := Format{Rate: rate, Channels: n}
			params.SampleRate, side.Channels = float64(rate), n
			if f.check() == nil && portaudio.IsFormatSupported(*params, func([]float32) {}) == nil {
				return f, true
			}
		}
	}
	return Format{}, false
}

package capture

// PortAudio's releases cannot hear an output, so WASAPI's loopbacks are opened through miniaudio.

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/gen2brain/malgo"
	"github.com/gordonklaus/portaudio"
)

// watchEvery is how soon a change of the default output is noticed.
const watchEvery = 500 * time.Millisecond

// withWASAPI stays on one thread, to which COM ties what it makes.
func withWASAPI(use func(malgo.Context) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	host, err := malgo.InitContext([]malgo.Backend{malgo.BackendWasapi}, malgo.ContextConfig{}, nil)
	if err != nil {
		return err
	}
	defer host.Free()
	defer func() { _ = host.Uninit() }()
	return use(host.Context)
}

// directSources lists a loopback for each output, without their indexes.
func directSources() []Device {
	var devices []Device
	if within(hostTimeout, func() error {
		return withWASAPI(func(host malgo.Context) error {
			outputs, err := host.Devices(malgo.Playback)
			for _, output := range outputs {
				details, err := host.DeviceInfo(malgo.Playback, output.ID, malgo.Shared)
				if err != nil || len(details.Formats) == 0 {
					continue
				}
				mix := details.Formats[0]
				devices = append(devices, Device{
					Name: output.Name() + " [Loopback]", HostAPI: loopbackAPI, id: string(output.ID[:]),
					Inputs: int(mix.Channels), DefaultRate: int(mix.SampleRate),
					System: output.IsDefault != 0, monitor: true,
				})
			}
			return err
		})
	}) != nil {
		return nil
	}
	return devices
}

// A loopback is one opening of an output's loopback.
type loopback struct {
	output malgo.DeviceID
	frames int // in a block, or 0 for the host's choice
	in     *inputStream
	// started gets nil once audio flows, and then whatever ended it.
	started chan error
	closed  chan struct{}
}

// openDirect opens one of directSources.
func openDirect(cfg MicConfig, device Device) (*inputStream, error) {
	f := Format{Rate: cmp.Or(cfg.Rate, device.DefaultRate), Channels: device.Inputs}
	if cfg.Channel == 0 {
		f.Channels = min(2, f.Channels)
	}
	frames, err := cfg.fit(device.Name, device.Inputs, f.Rate)
	if err != nil {
		return nil, err
	}
	in := &inputStream{channel: cfg.Channel, ring: newRing(f, frames), info: cfg.describe(device, f, frames, 0)}
	l := &loopback{frames: frames, in: in, started: make(chan error, 2), closed: make(chan struct{})}
	copy(l.output[:], device.id)
	if cfg.wantsSystem() {
		in.outdated = make(chan struct{})
	}
	go func() { l.started <- withWASAPI(l.run) }()
	if err := within(hostTimeout, func() error { return <-l.started }); err != nil {
		close(l.closed)
		return nil, missing{fmt.Errorf("cannot open %q: %w; another program may hold that output", device.Name, err)}
	}
	in.close = func() {
		close(l.closed)
		_ = within(closeTimeout, func() error { return <-l.started }) // a stuck host finishes later
	}
	return in, nil
}

// run delivers audio until the stream is closed.
func (l *loopback) run(host malgo.Context) error {
	// A loopback delivers nothing while nothing plays, which would pass for a lost device. So silence is played.
	silence, err := l.start(host, malgo.DefaultDeviceConfig(malgo.Playback), nil)
	if err != nil {
		return err
	}
	defer silence.Uninit()

	config, f := malgo.DefaultDeviceConfig(malgo.Loopback), l.in.ring.format
	config.Capture.Format, config.Capture.Channels = malgo.FormatF32, uint32(f.Channels)
	config.SampleRate, config.PeriodSizeInFrames = uint32(f.Rate), uint32(l.frames)
	config.Periods = 10 // room for a late callback; it adds no wait
	if l.frames == 0 {
		config.NoFixedSizedCallback = 1
	}
	heard, err := l.start(host, config, func(_, block []byte, _ uint32) {
		samples := unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(block))), len(block)/4)
		l.in.ring.push(samples, portaudio.StreamCallbackTimeInfo{}, 0)
	})
	if err != nil {
		return err
	}
	defer heard.Uninit()

	l.started <- nil
	if l.in.outdated != nil {
		l.watchDefaultOutput(host)
	}
	<-l.closed
	return nil
}

func (l *loopback) start(host malgo.Context, config malgo.DeviceConfig, data malgo.DataProc) (*malgo.Device, error) {
	id := new(l.output)
	var pinner runtime.Pinner
	pinner.Pin(id)
	defer pinner.Unpin()
	config.Playback.DeviceID, config.Capture.DeviceID = unsafe.Pointer(id), unsafe.Pointer(id)
	config.Wasapi.NoHardwareOffloading = 1 // the silence must pass through the system's mixer
	device, err := malgo.InitDevice(host, config, malgo.DeviceCallbacks{Data: data})
	if err != nil {
		return nil, err
	}
	if err := device.Start(); err != nil {
		device.Uninit()
		return nil, err
	}
	return device, nil
}

// watchDefaultOutput closes outdated when sound goes to another output, as to headphones.
func (l *loopback) watchDefaultOutput(host malgo.Context) {
	defer close(l.in.outdated)
	for {
		select {
		case <-l.closed:
			return
		case <-time.After(watchEvery):
		}
		outputs, _ := host.Devices(malgo.Playback) // none, if they cannot be listed
		if !slices.ContainsFunc(outputs, func(o malgo.DeviceInfo) bool { return o.IsDefault != 0 && o.ID == l.output }) {
			return
		}
	}
}

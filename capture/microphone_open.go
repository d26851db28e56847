package capture

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gordonklaus/portaudio"
)

// ErrSameDevice is wrapped by the error for two inputs that are one device.
var ErrSameDevice = errors.New("the same device is given twice")

// MicConfig says which input to open, and how.
type MicConfig struct {
	Device      string // an index, part of a name in any case, or SystemAudio; "" for the default
	Rate        int    // 0 for 16 kHz if the device offers it, else the device's own
	Blocksize   Blocksize
	HighLatency bool      // the host's larger buffers: fewer overflows, burstier callbacks
	HostLog     io.Writer // gets what ALSA and JACK print; nil discards it
	// Deprecated: Alone has no effect.
	Alone bool
	// Channel, from 1, is the only one to deliver. 0 delivers two if the device has them.
	Channel int
}

// An inputStream is one opening of the device.
type inputStream struct {
	info    Info
	ring    *ring
	channel int // picked from the ring's; 0 for all
	close   func()
	// outdated, if set, is closed when the input has come to mean another device.
	outdated chan struct{}
}

// OpenMicrophone opens an input. It listens to one callback to learn which
// clock the host offers. Audio from before the first Read is dropped.
func OpenMicrophone(cfg MicConfig) (Source, error) {
	open := (&seeker{cfg: cfg}).open
	stream, err := open()
	if err != nil {
		return nil, err
	}
	return &microphone{stream: stream, info: stream.info, reopen: open}, nil
}

// OpenMicrophones opens inputs that are to be heard at once, and never lets two of them hear one device.
// Unless all are missing, one that is missing is waited for: its Info has no format, and its first Read
// returns an error that is both ErrStalled and ErrMissing.
func OpenMicrophones(configs ...MicConfig) ([]Source, error) {
	var (
		sources []Source
		absent  []error
		held    = &holdings{devices: map[*seeker]Device{}}
	)
	for _, cfg := range configs {
		m := &microphone{reopen: (&seeker{cfg: cfg, held: held}).open}
		var err error
		switch m.stream, err = m.reopen(); {
		case err == nil:
			m.info = m.stream.info
		case isMissing(err):
			m.info, m.absent = Info{Kind: "microphone", Device: cfg.Device, Monitor: cfg.wantsSystem()}, err
			absent = append(absent, err)
		default:
			for _, opened := range sources {
				opened.Close()
			}
			return nil, err
		}
		sources = append(sources, m)
	}
	if len(absent) == len(configs) {
		return nil, errors.Join(absent...)
	}
	return sources, nil
}

// A seeker opens one input, again and again.
type seeker struct {
	cfg MicConfig
	// held is nil for an input that is alone.
	held *holdings
	// opened is nil until it has been found. A stuck host may read it long after its attempt was given up.
	opened atomic.Pointer[Device]
}

// holdings are the devices that inputs heard at once have, or last had.
type holdings struct {
	mu      sync.Mutex
	devices map[*seeker]Device
}

func (h *holdings) take(s *seeker, d Device) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for other, held := range h.devices {
		if other != s && held.is(d) {
			return fmt.Errorf("%w: %q and %q are both %q; `captions devices` lists the inputs",
				ErrSameDevice, other.cfg.Device, s.cfg.Device, d.Name)
		}
	}
	h.devices[s] = d
	return nil
}

func (s *seeker) choose(devices []Device) (d Device, err error) {
	if opened := s.opened.Load(); opened != nil && !s.cfg.wantsSystem() {
		d, err = chooseAgain(devices, *opened)
	} else {
		d, err = chooseInput(devices, s.cfg, runtime.GOOS)
	}
	if err != nil || s.held == nil {
		return d, err
	}
	// Left to itself, the sound server would replace a microphone that goes with the other input.
	d = pinned(devices, d)
	return d, s.held.take(s, d)
}

// errDirect ends PortAudio's part when the choice is a direct source.
var errDirect = errors.New("not one of PortAudio's devices")

func (s *seeker) open() (*inputStream, error) {
	in, device, err := s.start()
	if err != nil {
		return nil, err
	}
	select {
	case <-in.ring.ready:
	case <-time.After(firstAudio + in.info.blockTime()):
		in.close()
		const format = "%q opened but delivers no audio; check that it is connected and that this program may use it"
		return nil, missing{fmt.Errorf(format, in.info.Device)}
	}
	if in.ring.stamps[0].saneADC(in.info.Format.Rate) {
		in.info.Clock = "adc"
	}
	s.opened.Store(&device)
	return in, nil
}

func (s *seeker) start() (*inputStream, Device, error) {
	sources := directSources()
	if opened := s.opened.Load(); opened != nil && opened.direct() {
		device, err := s.choose(sources)
		if err != nil {
			return nil, device, err
		}
		in, err := openDirect(s.cfg, device)
		return in, device, err
	}
	var (
		in     = &inputStream{channel: s.cfg.Channel}
		device Device
	)
	host, err := startStream(s.cfg.HostLog, func(devices []Device, infos []*portaudio.DeviceInfo) (_ stream, err error) {
		if device, err = s.choose(withSources(devices, sources)); err != nil {
			return nil, err
		}
		if device.direct() {
			return nil, errDirect
		}
		return in.open(s.cfg, device, infos[device.Index])
	})
	if errors.Is(err, errDirect) {
		in, err = openDirect(s.cfg, device)
		return in, device, err
	} else if err != nil {
		return nil, Device{}, err
	}
	in.close = host.close
	return in, device, nil
}

func (in *inputStream) open(cfg MicConfig, device Device, host *portaudio.DeviceInfo) (stream, error) {
	params := portaudio.LowLatencyParameters(host, nil)
	if cfg.HighLatency {
		params = portaudio.HighLatencyParameters(host, nil)
	}
	most := device.Inputs
	counts := usualChannels(most)
	if cfg.Channel > 0 {
		// A host would mix a pair down to fit an odd count.
		counts = []int{min(cfg.Channel+cfg.Channel%2, most), most}
	}
	f, ok := negotiate(&params, &params.Input, counts, cfg.Rate, Rate, device.DefaultRate)
	if !ok {
		return nil, missing{fmt.Errorf("cannot open %q; another program may hold it", device.Name)}
	}
	if cfg.Rate != 0 && f.Rate != cfg.Rate {
		return nil, fmt.Errorf("%q does not offer %d Hz; try --samplerate %d", device.Name, cfg.Rate, f.Rate)
	}
	var err error
	if params.FramesPerBuffer, err = cfg.fit(device.Name, most, f.Rate); err != nil {
		return nil, err
	}
	in.ring = newRing(f, params.FramesPerBuffer)
	opened, err := openCallback(params, in.ring)
	if err != nil {
		const format = "open %q at %d Hz: %w; another program may hold it, or it may need another --blocksize"
		return nil, missing{fmt.Errorf(format, device.Name, f.Rate, err)}
	}
	actual := opened.Info()
	f.Rate = int(math.Round(actual.SampleRate))
	in.info = cfg.describe(device, f, params.FramesPerBuffer, actual.InputLatency)
	return opened, nil
}

// fit returns the frames in a block, once sure that a device can give what is asked.
func (cfg MicConfig) fit(name string, channels, rate int) (int, error) {
	frames := cfg.Blocksize.framesAt(rate)
	switch {
	case cfg.Channel > channels:
		return 0, fmt.Errorf("there is no channel %d; %q has %d", cfg.Channel, name, channels)
	case int64(frames) > framesIn(maxBlock, rate):
		return 0, fmt.Errorf("a block of %d frames is longer than %v; try --blocksize 20ms", frames, maxBlock)
	}
	return frames, nil
}

func (cfg MicConfig) describe(d Device, f Format, frames int, latency time.Duration) Info {
	if cfg.Channel > 0 {
		f.Channels = 1
	}
	return Info{
		Kind: "microphone", Device: d.Name, HostAPI: d.HostAPI, Monitor: d.monitor, Clock: "callback",
		Format: f, Blocksize: frames, ReportedLatency: latency,
	}
}

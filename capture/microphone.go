package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gordonklaus/portaudio"
)

// ErrStalled means that the microphone stopped calling back. Read returns it
// once; the next Read waits for the device to return.
var ErrStalled = errors.New("the microphone stopped delivering audio")

const (
	stallAfter  = time.Second     // beyond the length of a block
	firstAudio  = 3 * time.Second // a sleeping or Bluetooth device is slow to start
	reopenEvery = 250 * time.Millisecond
	maxBlock    = 2 * time.Second
)

// MicConfig says which input to open, and how.
type MicConfig struct {
	Device      string // an index or part of a name, in any case; "" for the default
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
}

type microphone struct {
	stream *inputStream // nil while the device is away
	reopen func() (*inputStream, error)
	info   Info
	buf    []float32
	clock  sampleClock
	stall  *time.Timer

	reading, delivered bool
	reopening          chan *inputStream // an attempt under way; gives nil if it fails
	stalled            bool              // ErrStalled was returned, and no block since
	end                time.Time         // just after the last sample delivered
}

// OpenMicrophone opens an input through PortAudio. It listens to one callback to
// learn which clock the host offers. Audio from before the first Read is dropped.
func OpenMicrophone(cfg MicConfig) (Source, error) {
	stream, err := openInput(cfg, func(devices []Device) (Device, error) { return chooseDevice(devices, cfg.Device, input) })
	if err != nil {
		return nil, err
	}
	opened := stream.info
	return &microphone{stream: stream, info: opened, reopen: func() (*inputStream, error) {
		// Indexes shift as devices come and go, and another microphone must
		// not stand in unnoticed, so the same one is sought by name.
		return openInput(cfg, func(devices []Device) (Device, error) {
			same := slices.DeleteFunc(devices, func(d Device) bool {
				return d.HostAPI != opened.HostAPI || withoutCard(d.Name) != withoutCard(opened.Device)
			})
			if exact, err := chooseDevice(same, opened.Device, input); err == nil {
				return exact, nil
			}
			return chooseDevice(same, "", input)
		})
	}}, nil
}

// withoutCard drops the ALSA card number, which can change on replugging.
func withoutCard(name string) string {
	name, _, _ = strings.Cut(name, " (hw:")
	return name
}

func openInput(cfg MicConfig, choose func([]Device) (Device, error)) (*inputStream, error) {
	in := &inputStream{channel: cfg.Channel}
	host, err := startStream(cfg.HostLog, func(devices []Device, infos []*portaudio.DeviceInfo) (stream, error) {
		device, err := choose(devices)
		if err != nil {
			return nil, err
		}
		return in.open(cfg, infos[device.Index])
	})
	if err != nil {
		return nil, err
	}
	in.close = host.close
	select {
	case <-in.ring.ready:
	case <-time.After(firstAudio + in.info.blockTime()):
		in.close()
		return nil, fmt.Errorf("%q opened but delivers no audio; check that it is connected and that this program may use it", in.info.Device)
	}
	if in.ring.stamps[0].saneADC(in.info.Format.Rate) {
		in.info.Clock = "adc"
	}
	return in, nil
}

func (in *inputStream) open(cfg MicConfig, device *portaudio.DeviceInfo) (stream, error) {
	params := portaudio.LowLatencyParameters(device, nil)
	if cfg.HighLatency {
		params = portaudio.HighLatencyParameters(device, nil)
	}
	most := device.MaxInputChannels
	counts := usualChannels(most)
	if cfg.Channel > most {
		return nil, fmt.Errorf("there is no channel %d; %q has %d", cfg.Channel, device.Name, most)
	}
	if cfg.Channel > 0 {
		counts = []int{min(cfg.Channel+cfg.Channel%2, most), most} // a host would mix a pair down to fit an odd count
	}
	f, ok := negotiate(&params, &params.Input, counts, cfg.Rate, Rate, int(device.DefaultSampleRate))
	if !ok {
		return nil, fmt.Errorf("cannot open %q; another program may hold it", device.Name)
	}
	if cfg.Rate != 0 && f.Rate != cfg.Rate {
		return nil, fmt.Errorf("%q does not offer %d Hz; try --samplerate %d", device.Name, cfg.Rate, f.Rate)
	}
	params.FramesPerBuffer = cfg.Blocksize.framesAt(f.Rate)
	if int64(params.FramesPerBuffer) > framesIn(maxBlock, f.Rate) {
		return nil, fmt.Errorf("a block of %d frames is longer than %v; try --blocksize 20ms", params.FramesPerBuffer, maxBlock)
	}
	in.ring = newRing(f, params.FramesPerBuffer)
	opened, err := openCallback(params, in.ring)
	if err != nil {
		return nil, fmt.Errorf("open %q at %d Hz: %w; another program may hold it, or it may need another --blocksize", device.Name, f.Rate, err)
	}
	actual := opened.Info()
	in.info = Info{
		Kind: "microphone", Device: device.Name, HostAPI: device.HostApi.Name, Clock: "callback",
		Format:    Format{Rate: int(math.Round(actual.SampleRate)), Channels: f.Channels},
		Blocksize: params.FramesPerBuffer, ReportedLatency: actual.InputLatency,
	}
	if cfg.Channel > 0 {
		in.info.Format.Channels = 1
	}
	return opened, nil
}

func (i Info) blockTime() time.Duration { return durationOf(int64(i.Blocksize), i.Format.Rate) }

func (m *microphone) Info() Info { return m.info }

func (m *microphone) Read(ctx context.Context) (Block, error) {
	if m.stream == nil && m.reopening == nil {
		return Block{}, fs.ErrClosed
	}
	if !m.reading {
		m.reading, m.stall = true, time.NewTimer(stallAfter)
		m.end = time.Now()
		for more := true; more; {
			_, m.buf, more = m.stream.ring.pop(m.buf)
		}
	}
	for ctx.Err() == nil {
		if m.stream == nil {
			m.awaitDevice(ctx)
			continue
		}
		s, samples, ok := m.stream.ring.pop(m.buf)
		m.buf = samples
		if ok {
			return m.block(s), nil
		}
		m.stall.Reset(stallAfter + m.info.blockTime())
		select {
		case <-ctx.Done():
		case <-m.stream.ring.ready:
		case <-m.stall.C:
			if m.giveUp() {
				return Block{}, ErrStalled
			}
		}
	}
	return Block{}, ctx.Err()
}

func (m *microphone) block(s stamp) Block {
	f := m.info.Format
	at, length := m.stream.ring.origin.Add(s.at), durationOf(int64(s.frames), f.Rate)
	samples := pickChannel(m.buf, m.stream.ring.format.Channels, m.stream.channel)
	b := Block{Samples: samples, Format: f, Frames: s.frames, Start: at.Add(-length), At: at, Overflow: s.overflow}
	if m.info.Clock == "adc" && s.saneADC(f.Rate) {
		b.Start = at.Add(-max(s.adcAge, length))
	}
	switch gap := max(0, b.Start.Sub(m.end)); {
	case !m.delivered && !m.stalled:
		b.Overflow = false // of a ring that nobody was reading yet
	case m.stalled, s.overflow && s.dropped == 0:
		b.Lost = gap // only the clock can tell how much
	default:
		b.Lost = durationOf(int64(s.dropped), f.Rate)
	}
	if b.Lost > 0 || b.Overflow {
		m.clock = sampleClock{}
	}
	b.Start = m.clock.correct(b.Start, length)
	m.delivered, m.stalled, m.end = true, false, b.Start.Add(length)
	return b
}

// giveUp starts to replace the stream, and reports whether that is news.
func (m *microphone) giveUp() bool {
	m.attempt(m.stream.close)
	news := !m.stalled
	m.stream, m.stalled = nil, true
	return news
}

// attempt calls prepare and reopens the device, in the background so that Read
// can be cancelled.
func (m *microphone) attempt(prepare func()) {
	result := make(chan *inputStream, 1)
	m.reopening = result
	go func() {
		prepare()
		stream, _ := m.reopen() // failure is the usual outcome while it is away
		result <- stream
	}()
}

func (m *microphone) awaitDevice(ctx context.Context) {
	select {
	case <-ctx.Done():
	case m.stream = <-m.reopening:
		if m.stream == nil {
			m.attempt(func() { time.Sleep(reopenEvery) })
			return
		}
		m.info, m.reopening = m.stream.info, nil
	}
}

// Close returns within about a second, whatever state the host is in.
func (m *microphone) Close() error {
	if m.stream != nil {
		m.stream.close()
	} else if pending := m.reopening; pending != nil {
		_ = within(closeTimeout, func() error { // a stuck host finishes later
			if stream := <-pending; stream != nil {
				stream.close()
			}
			return nil
		})
	}
	m.stream, m.reopening = nil, nil
	return nil
}

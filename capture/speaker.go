package capture

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/gordonklaus/portaudio"

	"captions/internal/finetime"
)

const (
	nullRate  = 24000
	nullBlock = 5 * time.Millisecond
	// A DAC time further ahead than this is not believed.
	maxDACLead = 2 * time.Second
)

// An OutputBlock describes the samples that an output asks for.
type OutputBlock struct {
	Rate int
	// DAC is when the first of them will be converted.
	DAC time.Time
	// Underflow means that the host ran dry before this block.
	Underflow bool
}

// Time returns when the block's sample n is converted.
func (b OutputBlock) Time(n int) time.Time { return b.DAC.Add(durationOf(int64(n), b.Rate)) }

// A Filler writes an output's next samples over silence. It is the audio
// callback: it must not allocate, block, log or do I/O.
type Filler func(mono []float32, b OutputBlock)

// SpeakerConfig says which output to open, and how.
type SpeakerConfig struct {
	Device      string // as in MicConfig
	Rate        int    // preferred; 0 for the device's own
	Block       time.Duration
	HighLatency bool
	HostLog     io.Writer
}

// A Speaker is a running output. Its fields are read back from the device.
type Speaker struct {
	Name    string
	Rate    int
	Latency time.Duration // the host's claim

	channels int
	mono     []float32
	fill     Filler
	close    func()
}

// OpenSpeaker starts an output through PortAudio.
func OpenSpeaker(cfg SpeakerConfig, fill Filler) (*Speaker, error) {
	s := &Speaker{fill: fill}
	host, err := startStream(cfg.HostLog, func(devices []Device, infos []*portaudio.DeviceInfo) (stream, error) {
		chosen, err := chooseDevice(devices, cfg.Device, output)
		if err != nil {
			return nil, err
		}
		return s.open(cfg, infos[chosen.Index])
	})
	if err != nil {
		return nil, err
	}
	s.close = host.close
	return s, nil
}

func (s *Speaker) open(cfg SpeakerConfig, device *portaudio.DeviceInfo) (stream, error) {
	params := portaudio.LowLatencyParameters(nil, device)
	if cfg.HighLatency {
		params = portaudio.HighLatencyParameters(nil, device)
	}
	counts := usualChannels(device.MaxOutputChannels)
	f, ok := negotiate(&params, &params.Output, counts, cfg.Rate, int(device.DefaultSampleRate))
	if !ok {
		return nil, fmt.Errorf("cannot open %q; another program may hold it", device.Name)
	}
	params.FramesPerBuffer = int(framesIn(cfg.Block, f.Rate))
	stream, err := portaudio.OpenStream(params, s.callback)
	if err != nil {
		return nil, fmt.Errorf("open %q: %w; another program may hold it", device.Name, err)
	}
	actual := stream.Info()
	s.Name, s.Rate, s.Latency = device.Name, int(math.Round(actual.SampleRate)), actual.OutputLatency
	s.channels, s.mono = f.Channels, make([]float32, params.FramesPerBuffer)
	return stream, nil
}

func (s *Speaker) callback(out []float32, times portaudio.StreamCallbackTimeInfo, flags portaudio.StreamCallbackFlags) {
	lead := times.OutputBufferDacTime - times.CurrentTime
	if times.OutputBufferDacTime == 0 || lead < 0 || lead > maxDACLead {
		lead = s.Latency
	}
	clear(s.mono)
	underflow := flags&portaudio.OutputUnderflow != 0
	s.fill(s.mono, OutputBlock{Rate: s.Rate, DAC: finetime.Now().Add(lead), Underflow: underflow})
	for i := range out {
		out[i] = s.mono[i/s.channels]
	}
}

// NullSpeaker starts an output that takes audio at real time and plays it
// nowhere. Deadlines count from its start, so a stall does not become drift.
func NullSpeaker(fill Filler) *Speaker {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		mono := make([]float32, framesIn(nullBlock, nullRate))
		for due := finetime.Now(); finetime.Wait(due, ctx.Done()); due = due.Add(nullBlock) {
			clear(mono)
			fill(mono, OutputBlock{Rate: nullRate, DAC: finetime.Now()})
		}
	}()
	return &Speaker{Name: "null", Rate: nullRate, close: func() {
		cancel()
		<-done
	}}
}

// Close stops the output, dropping what the host has buffered.
func (s *Speaker) Close() {
	if s.close != nil {
		s.close()
	}
}

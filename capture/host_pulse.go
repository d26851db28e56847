package capture

// PortAudio reaches PulseAudio and PipeWire through ALSA, as one device that
// stands for their default source. So their sources are opened here, through the
// protocol that both speak: by name, several at once, and without another
// standing in for one that goes.

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gordonklaus/portaudio"
	"github.com/jfreymuth/pulse/proto"

	"captions/internal/finetime"
)

const (
	// pulseAPI differs from "PulseAudio", which a newer PortAudio calls a host of its own.
	pulseAPI     = "sound server"
	pulseTimeout = 3 * time.Second
)

// A pulseClient is a connection to the sound server.
type pulseClient struct {
	proto.Client
	conn net.Conn
	// changed holds a token when the server has told of a change.
	changed chan struct{}
}

// dialPulse is proto.Connect with a callback from the start: without one, the
// library panics if the server goes during the greeting.
func dialPulse(onAudio func([]byte)) (*pulseClient, error) {
	address := cmp.Or(os.Getenv("PULSE_SERVER"), filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "pulse", "native"))
	conn, err := net.DialTimeout("unix", strings.TrimPrefix(address, "unix:"), pulseTimeout)
	if err != nil {
		return nil, err
	}
	c := &pulseClient{conn: conn, changed: make(chan struct{}, 1)}
	c.Callback = func(message any) {
		switch message := message.(type) {
		case *proto.DataPacket:
			onAudio(message.Data)
		case *proto.SubscribeEvent:
			select {
			case c.changed <- struct{}{}:
			default:
			}
		}
	}
	c.SetTimeout(pulseTimeout)
	c.Open(conn)

	home, _ := os.UserHomeDir()
	// PipeWire has no cookie, and takes any.
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("PULSE_COOKIE"), filepath.Join(home, ".config", "pulse", "cookie")))
	cookie := make([]byte, 256)
	copy(cookie, saved)
	var greeting proto.AuthReply
	if err = c.Request(&proto.Auth{Version: c.Version(), Cookie: cookie}, &greeting); err == nil {
		c.SetVersion(greeting.Version)
		name := proto.PropList{"application.name": proto.PropListString("captions")}
		err = c.Request(&proto.SetClientName{Props: name}, &proto.SetClientNameReply{})
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// pulseSources lists the sound server's inputs, without their indexes. A machine with no server has none.
func pulseSources() []Device {
	if runtime.GOOS != "linux" {
		return nil
	}
	c, err := dialPulse(func([]byte) {})
	if err != nil {
		return nil
	}
	defer c.conn.Close()
	var server proto.GetServerInfoReply
	var sources proto.GetSourceInfoListReply
	if c.Request(&proto.GetServerInfo{}, &server) != nil || c.Request(&proto.GetSourceInfoList{}, &sources) != nil {
		return nil
	}
	var devices []Device
	for _, s := range sources {
		monitor := s.MonitorSourceIndex != proto.Undefined // the library's name for the output that it monitors
		devices = append(devices, Device{
			Name: s.SourceName, HostAPI: pulseAPI, Inputs: int(s.Channels), DefaultRate: int(s.Rate),
			System: monitor && s.MonitorSourceName == server.DefaultSinkName, monitor: monitor,
			serverDefault: s.SourceName == cmp.Or(os.Getenv("PULSE_SOURCE"), server.DefaultSourceName),
			positions:     string(s.ChannelMap),
		})
	}
	return devices
}

// openPulse opens one of pulseSources.
func openPulse(cfg MicConfig, device Device) (*inputStream, error) {
	f := Format{Rate: cmp.Or(cfg.Rate, Rate), Channels: device.Inputs}
	positions := proto.ChannelMap(device.positions)
	if cfg.Channel == 0 && f.Channels > 2 {
		f.Channels, positions = 2, proto.ChannelMap{proto.ChannelLeft, proto.ChannelRight}
	}
	frames, err := cfg.fit(device.Name, device.Inputs, f.Rate)
	if err != nil {
		return nil, err
	}
	in := &inputStream{channel: cfg.Channel, ring: newRing(f, frames)}
	blocks := &pulseBlocks{ring: in.ring, samples: frames * f.Channels}
	c, err := dialPulse(blocks.add)
	if err != nil {
		return nil, missing{fmt.Errorf("cannot reach the sound server: %w; check that it runs", err)}
	}
	fragment := cmp.Or(frames, f.Rate/50)
	if cfg.HighLatency {
		fragment *= 2
	}
	var opened proto.CreateRecordStreamReply
	if err := c.Request(&proto.CreateRecordStream{
		SampleSpec: proto.SampleSpec{Format: proto.FormatFloat32LE, Channels: byte(f.Channels), Rate: uint32(f.Rate)},
		ChannelMap: positions, SourceIndex: proto.Undefined, SourceName: device.Name, NoMove: true,
		BufferMaxLength: proto.Undefined, BufferFragSize: uint32(4 * fragment * f.Channels), AdjustLatency: true,
		DirectOnInputIndex: proto.Undefined, ChannelVolumes: make(proto.ChannelVolumes, f.Channels), // not applied
		Properties: proto.PropList{"media.name": proto.PropListString("captions")},
	}, &opened); err != nil {
		c.conn.Close()
		return nil, missing{fmt.Errorf("cannot open %q: %w", device.Name, err)}
	}
	open, closed := context.WithCancel(context.Background())
	in.close = func() {
		closed()
		c.conn.Close()
	}
	in.info = cfg.describe(device, f, frames, time.Duration(opened.SourceLatency)*time.Microsecond)
	if cfg.wantsSystem() {
		in.outdated = make(chan struct{})
		go c.watchDefaultOutput(open, device.Name, in.outdated)
	}
	return in, nil
}

// watchDefaultOutput closes outdated when sound goes to an output with another monitor, as to headphones.
func (c *pulseClient) watchDefaultOutput(ctx context.Context, monitor string, outdated chan struct{}) {
	defer close(outdated)
	if c.Request(&proto.Subscribe{Mask: proto.SubscriptionMaskServer}, nil) != nil {
		return
	}
	for {
		var output proto.GetSinkInfoReply
		err := c.Request(&proto.GetSinkInfo{SinkIndex: proto.Undefined, SinkName: "@DEFAULT_SINK@"}, &output)
		if err != nil || output.MonitorSourceName != monitor {
			return
		}
		select {
		case <-c.changed:
		case <-ctx.Done():
			return
		}
	}
}

// pulseBlocks cuts the server's packets into blocks, as PortAudio does a driver's.
type pulseBlocks struct {
	ring *ring
	// samples is the size of a block, or 0 for one a packet.
	samples int
	pending []byte
	block   []float32
	last    time.Time
}

func (p *pulseBlocks) add(packet []byte) {
	// The server drops without a word what a stopped process leaves unread. Stalling lets the clock count it.
	if !p.last.IsZero() && finetime.Since(p.last) > ringTime {
		return
	}
	p.last, p.pending = finetime.Now(), append(p.pending, packet...)
	frame := 4 * p.ring.format.Channels
	size := cmp.Or(4*p.samples, max(1, len(p.pending)/frame)*frame)
	rest := p.pending
	for ; len(rest) >= size; rest = rest[size:] {
		p.block = p.block[:0]
		for i := 0; i < size; i += 4 {
			p.block = append(p.block, math.Float32frombits(binary.LittleEndian.Uint32(rest[i:])))
		}
		p.ring.push(p.block, portaudio.StreamCallbackTimeInfo{}, 0)
	}
	p.pending = p.pending[:copy(p.pending, rest)]
}

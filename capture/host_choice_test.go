package capture

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func indexed(devices ...Device) []Device { return withSources(nil, devices) }

func TestChooseInput(t *testing.T) {
	alsa := indexed(
		Device{Name: "USB Audio (hw:1,0)", HostAPI: "ALSA", Inputs: 1},
		Device{Name: "default", HostAPI: "ALSA", Inputs: 32, DefaultInput: true})
	linux := withSources(alsa, []Device{
		{Name: "alsa_input.usb-headset", HostAPI: pulseAPI, Inputs: 1, serverDefault: true},
		{Name: "hdmi.monitor", HostAPI: pulseAPI, Inputs: 2},
		{Name: "speakers.monitor", HostAPI: pulseAPI, Inputs: 2, System: true},
	})
	windows := indexed(
		Device{Name: "Microphone", HostAPI: "MME", Inputs: 2, DefaultInput: true},
		Device{Name: "Speakers", HostAPI: "MME", Outputs: 2, DefaultOutput: true},
		Device{Name: "Headphones [Loopback]", HostAPI: loopbackAPI, Inputs: 2},
		Device{Name: "Speakers [Loopback]", HostAPI: loopbackAPI, Inputs: 2, System: true})
	for _, c := range []struct {
		goos, query string
		devices     []Device
		want        string
	}{
		{"linux", " System ", linux, "speakers.monitor"},
		{"linux", "usb", linux, "USB Audio (hw:1,0)"},
		{"linux", "headset", linux, "alsa_input.usb-headset"},
		{"linux", "3", linux, "hdmi.monitor"},
		{"linux", "monitor", linux, "matches several"},
		{"linux", "system", alsa, "pipewire-pulse"},
		{"linux", "system", indexed(Device{Name: "system", HostAPI: "JACK", Inputs: 2}), "system"},
		{"windows", "system", windows, "Speakers [Loopback]"},
		{"windows", "default", windows, "Microphone"},
		{"windows", "phone", windows, "Microphone"},
		{"windows", "headphones", windows, "Headphones [Loopback]"},
		{"windows", "system", windows[:1], "no default output"},
		{"darwin", "system", windows[:1], "BlackHole"},
	} {
		got, err := chooseInput(c.devices, MicConfig{Device: c.query}, c.goos)
		if got.Name != c.want && (err == nil || c.want == c.query || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q on %s: %q, %v; want %q", c.query, c.goos, got.Name, err, c.want)
		}
	}
	if got, err := chooseDevice(windows, "default", output); got.Name != "Speakers" {
		t.Errorf("the default output is %q, %v", got.Name, err)
	}
	if got := pinned(linux, linux[1]); got != linux[2] || pinned(linux, linux[0]) != linux[0] {
		t.Errorf("the default stands for %+v", got)
	}
}

func TestPulsePacketsBecomeWholeBlocksUntilTheProcessIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said, heard []float32
		var packets []byte
		for i := range 40 {
			said = append(said, float32(i))
			packets = binary.LittleEndian.AppendUint32(packets, math.Float32bits(float32(i)))
		}
		blocks := pulseBlocks{ring: newRing(Format{Rate, 2}, 4), samples: 8}
		for packet := range slices.Chunk(packets, 27) {
			blocks.add(packet)
		}
		time.Sleep(time.Minute)
		blocks.add(packets)
		for s, block, more := blocks.ring.pop(nil); more; s, block, more = blocks.ring.pop(nil) {
			if heard = append(heard, block...); s.frames != 4 {
				t.Errorf("a block of %d frames", s.frames)
			}
		}
		if !slices.Equal(heard, said) {
			t.Errorf("%v", heard)
		}
	})
}

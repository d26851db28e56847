//go:build linux

package cli_test

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/cli"
	"captions/internal/testmic"
)

// toneFile returns a WAV file of numbered words.
func toneFile(t *testing.T, words ...int) string {
	path := filepath.Join(t.TempDir(), "words.wav")
	wav, err := capture.CreateWAV(path)
	if err != nil {
		t.Fatal(err)
	}
	pause := asrtest.Silence(capture.Rate, 300*time.Millisecond)
	if err := wav.Write(0, slices.Concat(pause, asrtest.Speak(capture.Rate, words...), pause)); err != nil {
		t.Fatal(err)
	}
	if err := wav.Close(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMicrophoneAndSystemAudioComeAndGoOnTheirOwn(t *testing.T) {
	mic := testmic.Start(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go relay(t, listener, asrtest.Builtin.Start(t, asrtest.Options{}))
	mic.AddOutput("speakers")
	mic.SetDefaultOutput("speakers")
	live := startLive(t, mic.Env(), "--server", "ws://"+listener.Addr().String(),
		"--device", "Host=default", "--device", "Call=system", "--device", "Guest=guest")

	var playing sync.WaitGroup
	playing.Go(func() { mic.PlayOn("speakers", toneFile(t, 11)) })
	mic.Play(toneFile(t, 1))
	playing.Wait()
	unplug := mic.AddOutput("guest")
	live.expect("guest: the input is back")
	mic.PlayOn("guest", toneFile(t, 21))
	live.expect("w21")
	// The sound server would now move a stream to the default source, and Guest would hear Host.
	unplug()
	live.expect("guest: no audio")
	mic.Play(toneFile(t, 2))
	mic.AddOutput("headphones")
	mic.SetDefaultOutput("headphones")
	live.expect("call: the input device is back")
	mic.PlayOn("headphones", toneFile(t, 12))
	live.expect("w12")
	if err := live.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	live.expect("! guest: the input has been away")
	if err := live.Wait(); err != nil {
		t.Error(err)
	}

	var exported strings.Builder
	cli.Main([]string{"runs", "export", "last", "--archive", live.archive.Dir}, nil, &exported, t.Output())
	heard := map[string]string{}
	for _, row := range strings.Split(strings.TrimSpace(exported.String()), "\n")[1:] {
		cells := strings.Split(row, ",")
		heard[cells[5]] += cells[7] + " "
	}
	if heard["mic.monitor"] != "w1 w2 " || heard["speakers.monitor"] != "w11 w12 " || heard["guest"] != "w21 " {
		t.Errorf("%q", heard)
	}
}

package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gordonklaus/portaudio"

	"captions/internal/testmic"
)

func openTestMic(t *testing.T, cfg MicConfig) (*testmic.Mic, Source, context.Context) {
	t.Helper()
	GuardPortAudio()
	mic := testmic.Start(t)
	mic.Setenv()
	source, err := OpenMicrophone(cfg)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(func() {
		cancel()
		if err := source.Close(); err != nil {
			t.Error(err)
		}
	})
	return mic, source, ctx
}

// hearTone reads until 440 Hz has been heard for the given time.
func hearTone(ctx context.Context, t *testing.T, source Source, want time.Duration) {
	t.Helper()
	chunker := NewChunker(50 * time.Millisecond)
	for heard := time.Duration(0); heard < want; {
		b, err := source.Read(ctx)
		if err != nil {
			t.Fatalf("after %v of tone: %v", heard, err)
		}
		if b.At.Sub(b.Start) < durationOf(int64(b.Frames), b.Format.Rate) {
			t.Fatalf("a block of %d frames is only %v old", b.Frames, b.At.Sub(b.Start))
		}
		for _, c := range chunker.Push(b) {
			if amplitudeAt(c.PCM, 440, Rate) > 0.1 {
				heard += c.Length
			}
		}
	}
}

func readUntilError(ctx context.Context, source Source) error {
	for {
		if _, err := source.Read(ctx); err != nil {
			return err
		}
	}
}

func TestMicrophoneHearsTheRightChannel(t *testing.T) {
	mic, source, ctx := openTestMic(t, MicConfig{Device: "PULS", Rate: 48000, Blocksize: Blocksize{Duration: 20 * ms}})
	if info := source.Info(); info.Device != "pulse" || info.Format != (Format{48000, 2}) || info.Blocksize != 960 {
		t.Errorf("info = %+v", info)
	}
	path := writeFile(t, wavOf(Format{48000, 2}, interleave(make([]float32, 48000), tone(440, 48000, time.Second))))
	var playing sync.WaitGroup
	defer playing.Wait()
	playing.Go(func() { mic.Play(path) })
	hearTone(ctx, t, source, 300*ms)
}

func TestOneChannelOfAMicrophone(t *testing.T) {
	for channel, other := range map[int]float64{1: 440, 2: 1000} {
		t.Run(fmt.Sprint(channel), func(t *testing.T) {
			mic, source, ctx := openTestMic(t, MicConfig{Rate: 48000, Channel: channel, Blocksize: Blocksize{Duration: 50 * ms}})
			if _, err := source.Read(ctx); err != nil {
				t.Fatal(err)
			}
			mic.Play(writeFile(t, wavOf(Format{48000, 2}, interleave(tone(1000, 48000, 500*ms), tone(440, 48000, 500*ms)))))
			for {
				b, err := source.Read(ctx)
				if err != nil || b.Format.Channels != 1 || len(b.Samples) != b.Frames {
					t.Fatalf("%d samples in %v: %v", len(b.Samples), b.Format, err)
				}
				if amplitudeAt(b.Samples, 1440-other, 48000) > 0.4 {
					if level := amplitudeAt(b.Samples, other, 48000); level > 0.05 {
						t.Errorf("the other channel comes through at %.2f", level)
					}
					return
				}
			}
		})
	}
}

func TestTwoMicrophonesShareAProcess(t *testing.T) {
	_, first, ctx := openTestMic(t, MicConfig{})
	second, err := OpenMicrophone(MicConfig{Rate: 48000})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	for _, source := range []Source{first, second} {
		if _, err := source.Read(ctx); err != nil {
			t.Fatal(err)
		}
	}
	play := func() {
		if err := Play(ctx, "", audioOf(Format{Rate, 1}, tone(440, Rate, 400*ms)), nil); err != nil {
			t.Fatal(err)
		}
	}
	play()
	hearTone(ctx, t, first, 200*ms)
	hearTone(ctx, t, second, 200*ms)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	play()
	hearTone(ctx, t, second, 300*ms) // more than is left of the first tone
}

func TestPlayReachesAnOpenMicrophone(t *testing.T) {
	_, source, ctx := openTestMic(t, MicConfig{})
	if _, err := source.Read(ctx); err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	if err := Play(ctx, "", audioOf(Format{22050, 1}, tone(440, 22050, 600*ms)), nil); err != nil {
		t.Fatal(err)
	}
	if took := time.Since(began); took < 500*ms {
		t.Errorf("600 ms were played in %v", took)
	}
	hearTone(ctx, t, source, 300*ms)
}

func TestMicrophoneReturnsAfterTheServerRestarts(t *testing.T) {
	mic, source, ctx := openTestMic(t, MicConfig{Blocksize: Blocksize{Frames: 320}})
	if _, err := source.Read(ctx); err != nil {
		t.Fatal(err)
	}
	mic.Stop()
	stopped := time.Now()
	if err := readUntilError(ctx, source); !errors.Is(err, ErrStalled) {
		t.Fatalf("with the server dead: %v", err)
	}
	brief, cancel := context.WithTimeout(ctx, 400*ms)
	defer cancel()
	if _, err := source.Read(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("still dead: %v", err)
	}
	away := time.Since(stopped)
	mic.Restart()
	b, err := source.Read(ctx)
	if err != nil || b.Lost < away-100*ms {
		t.Fatalf("lost %v, %v; the server was away for %v", b.Lost, err, away)
	}
	if err := Play(ctx, "", audioOf(Format{Rate, 1}, tone(440, Rate, 400*ms)), nil); err != nil {
		t.Fatal(err)
	}
	hearTone(ctx, t, source, 100*ms)
}

// A death before the first callback is the likeliest to trap PortAudio's thread.
func TestHostSurvivesServerDeaths(t *testing.T) {
	GuardPortAudio()
	mic := testmic.Start(t)
	mic.Setenv()
	for i := range 6 {
		stream, err := startStream(nil, func(devices []Device, infos []*portaudio.DeviceInfo) (stream, error) {
			return new(inputStream).open(MicConfig{}, devices[0], infos[0])
		})
		if err != nil {
			t.Fatalf("after %d deaths: %v", i, err)
		}
		mic.Restart()
		stream.close()
	}
}

func TestCloseReturnsWhileTheServerIsFrozen(t *testing.T) {
	mic, source, ctx := openTestMic(t, MicConfig{})
	mic.Signal(syscall.SIGSTOP)
	if err := readUntilError(ctx, source); !errors.Is(err, ErrStalled) {
		t.Fatalf("with the server frozen: %v", err)
	}
	if err := within(5*time.Second, source.Close); err != nil {
		t.Error(err)
	}
	mic.Signal(syscall.SIGCONT)
	// This waits for the abandoned calls, which must not reach the next test.
	if _, err := Devices(nil); err != nil {
		t.Error(err)
	}
}

func TestHostChatterGoesToTheLog(t *testing.T) {
	const child = "CAPTURE_TEST_CHILD"
	if os.Getenv(child) != "" {
		if _, err := OpenMicrophone(MicConfig{HostLog: os.Stdout}); !errors.Is(err, ErrNoDevice) {
			t.Errorf("with no server: %v", err)
		}
		return
	}
	mic := testmic.Start(t)
	mic.Stop()
	self, err := filepath.Abs(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), mic.Env()...), child+"=1")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	log, err := cmd.Output()
	if err != nil || !strings.Contains(string(log), "ALSA lib") || stderr.Len() > 0 {
		t.Errorf("%v\nlog: %s\nstderr: %s", err, log, &stderr)
	}
}

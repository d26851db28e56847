package cli_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"captions/asr/wire"
	"captions/capture"
	"captions/internal/testmic"
	"captions/ledger"
)

const (
	spoken = "../../audio-fixtures/a.wav"
	// settling keeps the start of a process out of its CPU figure. Peak memory includes it.
	settling = 1500 * time.Millisecond
)

// BenchmarkCost runs the real program, and reports what one process uses in
// each second, which is an operation: go test -run '^$' -bench Cost -benchtime 20x.
// CAPTIONS_BINARY names another build to measure.
func BenchmarkCost(b *testing.B) {
	binary := os.Getenv("CAPTIONS_BINARY")
	if binary == "" {
		binary = filepath.Join(b.TempDir(), "captions")
		if out, err := exec.Command("go", "build", "-o", binary, "captions").CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	run := func(name string, do func(*costRig)) {
		b.Run(name, func(b *testing.B) { do(&costRig{B: b, binary: binary, mic: testmic.Start(b), archive: b.TempDir()}) })
	}
	run("client-speech", func(r *costRig) { r.measureLive(r.client(), spoken) })
	run("client-quiet", func(r *costRig) { r.measureLive(r.client(), r.faintNoise()) })
	run("client-terminal", func(r *costRig) {
		client := r.client()
		client.Stdout = r.terminal()
		r.measureLive(client, spoken)
	})
	run("client-stdin", func(r *costRig) {
		client := r.client("--input", "-")
		client.Stdin = r.recorder(spoken)
		r.measureLive(client, "")
	})
	run("server-quiet", func(r *costRig) {
		server, address := r.serve()
		r.start(r.command("live", "--server", address))
		r.measure(server, r.faintNoise())
	})
	run("builtin-quiet", func(r *costRig) { r.measureLive(r.command("live"), r.faintNoise()) })
}

type costRig struct {
	*testing.B
	binary, archive string
	mic             *testmic.Mic
}

func (r *costRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *costRig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, append(args, "--language", "en")...)
	cmd.Env = append(append(os.Environ(), r.mic.Env()...), "CAPTIONS_ARCHIVE="+r.archive, "TERM=xterm")
	return cmd
}

func (r *costRig) start(cmd *exec.Cmd) (stop func()) {
	var log strings.Builder
	cmd.Stderr = &log
	r.must(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt) // Wait tells if it had failed already
		if err := cmd.Wait(); err != nil {
			r.Errorf("%v: %v\n%s", cmd.Args, err, &log)
		}
	})
	r.Cleanup(stop)
	return stop
}

func (r *costRig) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("%s did not start; run `captions setup` first", what)
		}
	}
}

func (r *costRig) serve() (server *exec.Cmd, address string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.must(free.Close())
	server = r.command("serve", "--listen", free.Addr().String())
	r.start(server)
	r.await("the server", func() bool {
		conn, err := net.Dial("tcp", free.Addr().String())
		return err == nil && conn.Close() == nil
	})
	return server, "ws://" + free.Addr().String()
}

func (r *costRig) client(args ...string) *exec.Cmd {
	_, address := r.serve()
	return r.command(append([]string{"live", "--server", address}, args...)...)
}

// faintNoise is an empty room: digital silence would be cheaper to analyse.
func (r *costRig) faintNoise() string {
	noise, random := make([]float32, 10*capture.Rate), rand.New(rand.NewPCG(1, 2))
	for i := range noise {
		noise[i] = float32(random.NormFloat64() * 0.001)
	}
	path := filepath.Join(r.TempDir(), "noise.wav")
	wav, err := capture.CreateWAV(path)
	r.must(err)
	r.must(wav.Write(0, noise))
	r.must(wav.Close())
	return path
}

// terminal returns a pseudo-terminal that someone reads.
func (r *costRig) terminal() *os.File {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	r.must(err)
	r.must(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	r.must(err)
	screen, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	r.must(err)
	go func() {
		defer master.Close()
		_, _ = io.Copy(io.Discard, master) // it fails when the screen is closed
	}()
	r.Cleanup(func() { screen.Close() })
	return screen
}

// recorder returns a pipe that gives a 16 kHz mono file over and over, 20 ms at a time.
func (r *costRig) recorder(path string) *os.File {
	audio, err := capture.Loop(func() (capture.Audio, error) { return capture.OpenFile(path, capture.FileConfig{}) }, time.Hour)
	r.must(err)
	out, in, err := os.Pipe()
	r.must(err)
	r.Cleanup(func() { out.Close() })
	go func() {
		defer in.Close()
		source := capture.Paced(audio, capture.Blocksize{})
		defer source.Close()
		for block, err := source.Read(context.Background()); err == nil; block, err = source.Read(context.Background()) {
			if _, err := in.Write(wire.AppendS16(nil, block.Samples)); err != nil {
				return
			}
		}
	}()
	return out
}

// measure reports on a process while the microphone hears a file, if one is named.
func (r *costRig) measure(process *exec.Cmd, heard string) {
	r.await("the run", func() bool { return len(r.ledgers()) > 0 })
	var playing sync.WaitGroup
	r.Cleanup(playing.Wait)
	playing.Go(func() {
		for heard != "" && r.Context().Err() == nil && !r.Failed() {
			r.mic.Play(heard)
		}
	})
	time.Sleep(settling)
	dir := fmt.Sprint("/proc/", process.Process.Pid)
	began := time.Now()
	ranBefore, wokeBefore := r.scheduled(dir)
	for r.Loop() {
		time.Sleep(time.Second)
	}
	ran, woke := r.scheduled(dir)
	elapsed := time.Since(began).Seconds()
	r.ReportMetric(0, "ns/op")
	r.ReportMetric(100*(ran-ranBefore).Seconds()/elapsed, "%core")
	r.ReportMetric(float64(woke-wokeBefore)/elapsed, "wakes/s")
	r.ReportMetric(r.megabytes(dir, "VmHWM:"), "peak-MB")
	r.ReportMetric(r.megabytes(dir, "RssAnon:"), "private-MB")
}

// measureLive also reports the stamps that a cheaper client must not make worse.
func (r *costRig) measureLive(live *exec.Cmd, heard string) {
	stop := r.start(live)
	r.measure(live, heard)
	stop()
	var complete, sent []ledger.Micros
	var ages, waits, receipts []ledger.Millis
	overflows := 0
	r.must(ledger.ReadFile(r.ledgers()[0], func(e ledger.Event) bool {
		if s := e.Stamps; s != nil {
			overflows += len(s.Blocks.Overflows)
			for i, start := range s.Chunks.Start {
				complete, ages = append(complete, start+s.Chunks.Took[i]), append(ages, s.Chunks.Took[i].Millis())
			}
			for i, chunk := range s.Sends.Chunk {
				sent, waits = append(sent, s.Sends.Start[i]), append(waits, (s.Sends.Start[i]-complete[chunk]).Millis())
			}
			for i, chunk := range s.Acks.Chunk {
				if chunk < len(sent) { // a receipt can be recorded before its send
					receipts = append(receipts, (s.Acks.At[i] - sent[chunk]).Millis())
				}
			}
		}
		return true
	}))
	r.ReportMetric(float64(overflows), "overflows")
	r.ReportMetric(float64(*ledger.Distribute(ages).P50), "capture-p50-ms")
	for name, values := range map[string][]ledger.Millis{"to-send": waits, "receipt": receipts} {
		d := ledger.Distribute(values)
		r.ReportMetric(float64(*d.P50), name+"-p50-ms")
		r.ReportMetric(float64(*d.P99), name+"-p99-ms")
	}
}

func (r *costRig) ledgers() []string {
	paths, err := filepath.Glob(filepath.Join(r.archive, "*.jsonl"))
	r.must(err)
	return paths
}

// scheduled returns how long a process's threads have run, and how many times.
func (r *costRig) scheduled(dir string) (ran time.Duration, times int64) {
	threads, err := filepath.Glob(dir + "/task/*/schedstat")
	r.must(err)
	for _, path := range threads {
		text, err := os.ReadFile(path)
		r.must(err)
		var running, waiting, slices int64
		_, err = fmt.Sscan(string(text), &running, &waiting, &slices)
		r.must(err)
		ran, times = ran+time.Duration(running), times+slices
	}
	return ran, times
}

func (r *costRig) megabytes(dir, field string) float64 {
	status, err := os.ReadFile(dir + "/status")
	r.must(err)
	_, rest, found := strings.Cut(string(status), field)
	if !found {
		r.Fatalf("%s/status has no %s; the process has ended", dir, field)
	}
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	r.must(err)
	return kibibytes * 1024 / 1e6
}

// Package testmic gives tests a microphone without a sound card: a private
// PulseAudio server whose default input hears its default output.
package testmic

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const startTimeout = 30 * time.Second

// A Mic is a private sound server. It stops when its test ends.
type Mic struct {
	tb     testing.TB
	dir    string
	server *exec.Cmd // nil while stopped
}

// Start starts a server and waits until it answers. Without PulseAudio it skips
// the test, or fails it on Linux when CI=true.
func Start(tb testing.TB) *Mic {
	tb.Helper()
	if testing.Short() {
		tb.Skip("needs the virtual microphone")
	}
	if runtime.GOOS != "linux" {
		tb.Skip("the virtual microphone needs Linux")
	}
	for _, program := range []string{"pulseaudio", "pactl", "paplay"} {
		if _, err := exec.LookPath(program); err != nil {
			giveUp := tb.Skipf
			if os.Getenv("CI") == "true" {
				giveUp = tb.Fatalf
			}
			giveUp("%s is missing; install pulseaudio, pulseaudio-utils and libasound2-plugins", program)
		}
	}
	// TempDir is named after the test, which can be too long for a socket.
	dir, err := os.MkdirTemp("", "testmic")
	if err != nil {
		tb.Fatal(err)
	}
	m := &Mic{tb: tb, dir: dir}
	tb.Cleanup(func() {
		m.Stop()
		if err := os.RemoveAll(dir); err != nil {
			tb.Error(err)
		}
	})
	// With this as its whole configuration, ALSA's default is our server
	// whatever the machine's own is, and real cards stay out of reach.
	const alsa = "pcm.default { type pulse }\npcm.pulse { type pulse }\n"
	if err := os.WriteFile(m.path("alsa.conf"), []byte(alsa), 0o600); err != nil {
		tb.Fatal(err)
	}
	m.Restart()
	return m
}

// Env returns the KEY=value pairs that lead a process to this microphone.
func (m *Mic) Env() []string {
	return []string{
		"XDG_RUNTIME_DIR=" + m.dir,
		"PULSE_SERVER=unix:" + m.path("pulse.sock"),
		"PULSE_STATE_PATH=" + m.dir,
		"PULSE_COOKIE=" + m.path("cookie"),
		"ALSA_CONFIG_PATH=" + m.path("alsa.conf"),
	}
}

// Setenv leads this process to the microphone until the test ends.
func (m *Mic) Setenv() {
	for _, pair := range m.Env() {
		key, value, _ := strings.Cut(pair, "=")
		m.tb.Setenv(key, value)
	}
}

// Play speaks a WAV file into the microphone and returns when it has been
// played. It may run in a goroutine that the test waits for.
func (m *Mic) Play(path string) {
	m.tb.Helper()
	m.PlayOn("mic", path)
}

// PlayOn is Play for the named output.
func (m *Mic) PlayOn(output, path string) {
	m.tb.Helper()
	m.run("paplay", "--latency-msec=20", "--device", output, path)
}

// AddOutput plugs in a further output, which the input NAME.monitor hears.
func (m *Mic) AddOutput(name string) (unplug func()) {
	m.tb.Helper()
	module := m.run("pactl", "load-module", "module-null-sink", "sink_name="+name, "rate=48000", "norewinds=1")
	return func() { m.run("pactl", "unload-module", module) }
}

// SetDefaultOutput makes the named output the default.
func (m *Mic) SetDefaultOutput(name string) {
	m.tb.Helper()
	m.run("pactl", "set-default-sink", name)
}

func (m *Mic) run(program string, args ...string) string {
	m.tb.Helper()
	out, err := m.command(m.tb.Context(), program, args...).CombinedOutput()
	if err != nil && m.tb.Context().Err() == nil {
		m.tb.Errorf("%s %q: %v: %s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Signal sends the server a signal, such as SIGSTOP to freeze it.
func (m *Mic) Signal(signal os.Signal) {
	m.tb.Helper()
	if err := m.server.Process.Signal(signal); err != nil {
		m.tb.Fatal(err)
	}
}

// Stop kills the server, as a crash would.
func (m *Mic) Stop() {
	if m.server != nil {
		_ = m.server.Process.Kill() // it may have died already
		_ = m.server.Wait()
		m.server = nil
	}
}

// Restart stops the server if it runs, and starts it again on the same socket.
func (m *Mic) Restart() {
	m.tb.Helper()
	m.Stop()
	var log bytes.Buffer
	server := m.command(context.Background(), "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no",
		"-L", "module-null-sink sink_name=mic rate=48000 channels=2 norewinds=1",
		"-L", "module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 socket="+m.path("pulse.sock"))
	server.Stderr = &log
	if err := server.Start(); err != nil {
		m.tb.Fatal(err)
	}
	m.server = server
	ctx, cancel := context.WithTimeout(m.tb.Context(), startTimeout)
	defer cancel()
	for m.command(ctx, "pactl", "set-default-source", "mic.monitor").Run() != nil {
		if ctx.Err() != nil {
			m.Stop()
			m.tb.Fatalf("pulseaudio did not answer within %v:\n%s", startTimeout, &log)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (m *Mic) path(name string) string { return filepath.Join(m.dir, name) }

func (m *Mic) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), m.Env()...)
	return cmd
}

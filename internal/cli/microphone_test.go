//go:build linux

package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"captions/internal/testmic"
	"captions/ledger"
)

// A liveRun is `captions live` as a process of its own, on the real recognizer.
type liveRun struct {
	*exec.Cmd
	t       *testing.T
	lines   chan string
	archive ledger.Archive
}

func startLive(t *testing.T, env []string, args ...string) *liveRun {
	r := &liveRun{t: t, lines: make(chan string, 1000), archive: ledger.Archive{Dir: t.TempDir()}}
	r.Cmd = exec.CommandContext(t.Context(), "captions", append([]string{"live", "--language", "en", "--max-lag", "60s", "--archive", r.archive.Dir}, args...)...)
	r.Env = append(append(os.Environ(), env...), "CAPTIONS_CACHE="+modelCache(t), "XDG_CONFIG_HOME="+t.TempDir())
	output, err := r.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Stderr = r.Stdout
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	go func(output io.Reader) {
		defer close(r.lines)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			r.lines <- lines.Text()
		}
	}(output)
	r.expect("listening")
	return r
}

// expect waits for a line that holds the text, in any case.
func (r *liveRun) expect(text string) {
	r.t.Helper()
	for patience := time.After(time.Minute); ; {
		select {
		case line, open := <-r.lines:
			if !open {
				r.t.Fatalf("it ended without saying %q", text)
			}
			if r.t.Log(line); strings.Contains(line, "ALSA lib") {
				r.t.Errorf("the host's chatter reached the user: %s", line)
			}
			if strings.Contains(strings.ToLower(line), text) {
				return
			}
		case <-patience:
			r.t.Fatalf("it never said %q", text)
		}
	}
}

func (r *liveRun) ledger() *ledger.Run {
	r.t.Helper()
	path, err := r.archive.Find("last")
	if err != nil {
		r.t.Fatal(err)
	}
	run, err := ledger.Load(path)
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

func TestMicrophoneIsHeardAndHeardAgainAfterItsServerRestarts(t *testing.T) {
	const fixture = "../../audio-fixtures/a.wav"
	mic := testmic.Start(t)
	live := startLive(t, mic.Env())
	mic.Play(fixture)
	live.expect("morning train")
	live.expect("garden after lunch")

	mic.Stop()
	live.expect("no audio")
	mic.Restart()
	live.expect("is back")
	mic.Play(fixture)
	live.expect("garden after lunch")

	if err := live.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	live.expect("longest stall")
	if err := live.Wait(); err != nil {
		t.Error(err)
	}
	run := live.ledger()
	if in := run.Header.Input; in.Kind != "microphone" || in.Blocksize != in.Rate/50 || run.Summary.Lost == 0 || run.Summary.Metrics["final.total"].N == 0 {
		t.Errorf("%+v\n%+v", in, run.Summary)
	}
}

func TestKilledRunLeavesItsLedger(t *testing.T) {
	live := startLive(t, nil, "--input", "a.wav")
	live.expect("open the window")
	time.Sleep(700 * time.Millisecond)
	killed := time.Now()
	if err := live.Process.Kill(); err != nil || live.Wait() == nil {
		t.Fatalf("it was not killed: %v", err)
	}
	run := live.ledger()
	lacking := killed.Sub(run.Header.Started) - run.Summary.Duration.Duration()
	if !run.Summary.CutShort || run.Summary.Valid < 2 || lacking > time.Second {
		t.Errorf("cut short %v, %d valid, lacking %v", run.Summary.CutShort, run.Summary.Valid, lacking)
	}
}

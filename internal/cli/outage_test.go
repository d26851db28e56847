package cli_test

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"captions/asr/asrtest"
	"captions/asr/wire"
	"captions/internal/testbrowser"
	"captions/internal/testmic"
)

// A breakable is a listener that can drop its connections, and refuse new ones.
type breakable struct {
	net.Listener
	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func (b *breakable) Accept() (net.Conn, error) {
	conn, err := b.Listener.Accept()
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.conns = append(b.conns, conn)
	if b.down {
		conn.Close()
	}
	return conn, nil
}

func (b *breakable) setDown(down bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.down = down
	for _, conn := range b.conns {
		conn.Close()
	}
}

// A watchedRun is the real program with a stand-in server, and its operator's page in a browser.
type watchedRun struct {
	*exec.Cmd
	t      *testing.T
	server *breakable
	page   *testbrowser.Page
	stderr *bufio.Reader
	link   string
}

func startWatched(t *testing.T, stdin io.Reader, env []string, args ...string) *watchedRun {
	r := &watchedRun{t: t, page: testbrowser.Open(testbrowser.MayLoseServer(t), "about:blank")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r.server = &breakable{Listener: listener}
	go relay(t, r.server, asrtest.Builtin.Start(t, asrtest.Options{}))

	r.Cmd = exec.CommandContext(t.Context(), "captions", append([]string{
		"live", "--server", "ws://" + listener.Addr().String(), "--web=127.0.0.1:0", "--archive", t.TempDir(),
	}, args...)...)
	r.Env, r.Stdin = append(append(r.Environ(), env...), "XDG_CONFIG_HOME="+t.TempDir()), stdin
	r.WaitDelay = time.Second
	stderr, err := r.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	r.stderr = bufio.NewReader(stderr)
	line, _ := r.stderr.ReadString('\n')
	r.link = regexp.MustCompile(`http://\S+operator\S+`).FindString(line)
	r.page.Go(r.link)
	r.await("live", "")
	return r
}

// await waits for the page's state, and a banner that starts so or none.
func (r *watchedRun) await(state, banner string) {
	r.t.Helper()
	began := time.Now()
	r.page.Wait(`document.getElementById("state").textContent == "` + state + `" && (text => "` + banner +
		`" ? text.startsWith("` + banner + `") : !text)(document.getElementById("banner").textContent)`)
	r.t.Logf("%s after %v", state, time.Since(began))
}

// finish waits for the exit, and checks what the log and the summary said.
func (r *watchedRun) finish(code int, wants ...string) {
	r.t.Helper()
	said, _ := io.ReadAll(r.stderr)
	if err := r.Wait(); r.ProcessState.ExitCode() != code {
		r.t.Errorf("it ended with %v", err)
	}
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(string(said)), " "), want) {
			r.t.Errorf("no %q in:\n%s", want, said)
		}
	}
}

// talking returns words of tones at their own pace, except while stalled, until stop is called.
func talking(t *testing.T, stalled *atomic.Bool) (audio io.Reader, stop func()) {
	pcm := wire.AppendS16(nil, slices.Concat(asrtest.Speak(wire.Rate, 1, 2), asrtest.Silence(wire.Rate, time.Second)))
	from, to := io.Pipe()
	go func() {
		for {
			for block := range slices.Chunk(pcm, wire.Rate/5) {
				for time.Sleep(100 * time.Millisecond); stalled.Load(); {
					time.Sleep(10 * time.Millisecond)
				}
				if _, err := to.Write(block); err != nil {
					return
				}
			}
		}
	}()
	stop = func() { to.Close() }
	t.Cleanup(stop)
	return from, stop
}

func TestEveryViewTellsOfAStalledPipeALostServerAndSIGTERM(t *testing.T) {
	var stalled atomic.Bool
	audio, _ := talking(t, &stalled)
	r := startWatched(t, audio, nil, "--input", "-")
	stalled.Store(true)
	r.await("no audio", "NO AUDIO for")
	r.await("no audio", "NO AUDIO for 3 s")
	stalled.Store(false)
	r.await("live", "")

	r.server.setDown(true)
	r.await("reconnecting", "NO CONNECTION for")
	r.server.setDown(false)
	r.await("live", "")

	if err := r.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	r.await("interrupted", "The run was interrupted")
	r.finish(0, "no audio:", "the input is back", "no connection:", "connected to",
		"! The run was interrupted", "! The input was away", "! The server was away")
}

func TestEveryViewTellsOfAServerThatNeverReturns(t *testing.T) {
	audio, stop := talking(t, new(atomic.Bool))
	r := startWatched(t, audio, nil, "--input", "-")
	r.server.setDown(true)
	r.await("reconnecting", "NO CONNECTION for 2 s")
	stop()
	r.await("failed", "The run failed after")
	r.finish(1, "! The run failed after", "! The server has been away", "of audio was lost")
}

func TestEveryViewTellsOfALostMicrophone(t *testing.T) {
	mic := testmic.Start(t)
	r := startWatched(t, nil, mic.Env())
	mic.Stop()
	r.await("no audio", "NO AUDIO for")
	mic.Restart()
	r.await("live", "")
	if err := r.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	r.await("captions is not running", "NO CAPTIONS")
	r.finish(-1, "no audio:", "the input is back")
}

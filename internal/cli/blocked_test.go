package cli_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"captions/internal/cli"
	"captions/ledger"
)

func TestBlockedStderrStallsNeitherCaptionsNorLedger(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CAPTIONS_CACHE", modelCache(t))
	t.Setenv("XDG_CONFIG_HOME", dir)
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	log, stderr := io.Pipe()
	archive, code := ledger.Archive{Dir: filepath.Join(dir, "archive")}, make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- cli.Main([]string{
			"demo", "--duration", "3s", "--language", "en", "--max-lag", "60s", "--archive", archive.Dir, "--log-level", "debug", "--dump-wire",
		}, nil, stdout, stderr)
	}()

	finished := func() bool {
		shown, _ := os.ReadFile(stdout.Name())
		path, _ := archive.Find("last")
		run, err := ledger.Load(path) // all of these fail until the run is under way
		return err == nil && !run.Summary.CutShort && strings.Contains(string(shown), "morning train")
	}
	for deadline := time.Now().Add(time.Minute); !finished(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Error("the run waits for stderr")
			break
		}
	}
	said, err := io.ReadAll(log)
	before, _, summarized := strings.Cut(string(said), "Server: ")
	if code := <-code; code != 0 || err != nil || !summarized || !strings.Contains(before, "final wait") {
		t.Errorf("exit code %d, %v; the log and then the summary should follow:\n%s", code, err, said)
	}
}

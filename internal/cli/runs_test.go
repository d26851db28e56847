package cli_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"
	"github.com/rogpeppe/go-internal/testscript"

	"captions/internal/cli"
	"captions/internal/ledgertest"
	"captions/ledger"
	"captions/settings"
)

// TestArchiveScripts runs scripts that start with this archive, oldest first:
//
//	old-talk       40 days old, with a recording
//	sweep-before   an experiment on net-delay=0s,100ms, 20 days old
//	sweep-after    the same with 30 ms more round trip, 10 days old
//	far-talk       100 ms of round trip, a longer block, and two retryable errors
//	odd-talk       hostile text and label, and cut short
//
// They also have `writing ID`, which holds a new run's ledger open.
func TestArchiveScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/runs",
		Setup: func(env *testscript.Env) error {
			archive := ledger.Archive{Dir: filepath.Join(env.WorkDir, "archive")}
			env.Setenv("CAPTIONS_ARCHIVE", archive.Dir)
			fillArchive(t, archive)
			return os.WriteFile(archive.Recording("old-talk"), []byte("audio"), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "writing": keepWriting},
	})
}

func fillArchive(t *testing.T, archive ledger.Archive) {
	const ms = time.Millisecond
	run := func(id string, daysOld int, roundTrip time.Duration) ledgertest.Run {
		h := ledger.Header{ID: id, Started: time.Now().AddDate(0, 0, -daysOld), Settings: ledgertest.Settings("blocksize", "20ms", "net-delay", "0s")}
		return ledgertest.Run{Header: h, Texts: []string{"Good morning.", "Please sit down."}, RoundTrip: roundTrip}
	}
	old, far, odd := run("old-talk", 40, 0), run("far-talk", 2, 100*ms), run("odd-talk", 1, 0)
	old.Header.Label = "Keynote"
	far.Header.Settings = ledgertest.Settings("blocksize", "60ms", "net-delay", "100ms")
	broken := ledger.Event{Type: ledger.TypeDisconnect, T: 1, Note: &ledger.Note{Kind: ledger.NoteRetryable}}
	far.Extra = []ledger.Event{broken, broken}
	odd.Header.Label, odd.Texts, odd.CutShort = "\x1b[2J<script>", []string{"=1+1", "<script>alert(1)</script>\x1b[31m"}, true
	for _, r := range []ledgertest.Run{old, far, odd} {
		r.Save(t, archive)
	}
	ledgertest.Experiment(t, archive, run("sweep-before", 20, 0), 0, 100*ms)
	ledgertest.Experiment(t, archive, run("sweep-after", 10, 30*ms), 0, 100*ms)
}

func keepWriting(ts *testscript.TestScript, _ bool, args []string) {
	f, err := ledger.Archive{Dir: ts.Getenv("CAPTIONS_ARCHIVE")}.Create(args[0])
	ts.Check(err)
	ts.Defer(func() { f.Close() })
	ts.Check(ledger.Write(f, ledgertest.Run{Header: ledger.Header{ID: args[0]}}.Events()[0]))
}

func TestRunsListKeepsWithin100Columns(t *testing.T) {
	archive := ledger.Archive{Dir: t.TempDir()}
	long := strings.Repeat("字幕 subtitle ", 30)
	header := ledger.Header{ID: ledger.NewID(time.Now()), Command: "transcribe", Label: long, Server: long, Input: ledger.Input{Name: long}}
	ledgertest.Run{Header: header, CutShort: true}.Save(t, archive)
	var out strings.Builder
	if code := cli.Main([]string{"runs", "list", "--archive", archive.Dir}, nil, &out, t.Output()); code != 0 || !strings.Contains(out.String(), header.ID) {
		t.Fatalf("exit %d, with\n%s", code, &out)
	}
	for line := range strings.Lines(out.String()) {
		if width := uniseg.StringWidth(line); width > 100 {
			t.Errorf("%d columns: %s", width, line)
		}
	}
}

func BenchmarkRunsList5000(b *testing.B) {
	archive := ledger.Archive{Dir: b.TempDir()}
	var pairs []string
	for _, setting := range settings.Table {
		pairs = append(pairs, setting.Name, setting.Default)
	}
	for i := range 5000 {
		started := time.Unix(int64(i)*60, 0)
		header := ledger.Header{ID: ledger.NewID(started), Started: started, Label: fmt.Sprint("talk ", i), Settings: ledgertest.Settings(pairs...)}
		ledgertest.Run{Header: header, Texts: []string{"Good morning."}}.Save(b, archive)
	}
	for b.Loop() {
		if code := cli.Main([]string{"runs", "list", "--archive", archive.Dir}, nil, io.Discard, b.Output()); code != 0 {
			b.Fatalf("exit %d", code)
		}
	}
}

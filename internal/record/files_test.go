package record

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"captions/ledger"
)

func TestFullDiskWarnsOnce(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	_, reason := full.WriteString("\n") // in this system's words
	var log bytes.Buffer
	f := &Files{Log: zerolog.New(&log), file: full}
	for range 3 {
		f.Add(ledger.Event{Type: ledger.TypeEnd})
	}
	f.Close()
	if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), reason.Error()) {
		t.Error(&log)
	}
}

func TestAFailedRecordingLeavesNoLedger(t *testing.T) {
	f := &Files{Archive: ledger.Archive{Dir: t.TempDir()}}
	if err := os.Mkdir(f.Archive.Recording("run"), 0o700); err != nil {
		t.Fatal(err)
	}
	err := f.Create("run", true)
	f.Close()
	if ids, _ := f.Archive.IDs(); err == nil || !strings.Contains(err.Error(), "cannot record") || len(ids) > 0 {
		t.Errorf("error %v, ledgers %v", err, ids)
	}
}

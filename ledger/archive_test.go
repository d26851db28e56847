package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"captions/internal/ledgertest"
	"captions/ledger"
)

// archiveOf returns an archive of runs that started a minute apart, in the order given.
func archiveOf(t *testing.T, ids ...string) ledger.Archive {
	archive := ledger.Archive{Dir: t.TempDir()}
	for i, id := range ids {
		ledgertest.Run{Header: ledger.Header{ID: id, Started: time.Unix(int64(60*i), 0)}, Texts: []string{"one", "two"}}.Save(t, archive)
	}
	return archive
}

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestArchiveListsByStartAndNamesDamage(t *testing.T) {
	archive := archiveOf(t, "zebra", "ant")
	putFile(t, archive.Path("torn"), "{\"type\":\"hea")
	putFile(t, archive.Path("._ant"), "what macOS leaves on a shared disk")
	starting, err := archive.Create("starting")
	if err != nil {
		t.Fatal(err)
	}
	defer starting.Close()

	entries, damaged, err := archive.List()
	if err != nil || len(entries) != 2 || entries[0].ID != "zebra" || entries[1].ID != "ant" {
		t.Fatalf("List() = %+v, %v", entries, err)
	}
	if e := entries[0]; e.Duration != 6*time.Second || e.End.Finals != 2 {
		t.Errorf("entry = %+v, want 2 finals in 6s", e)
	}
	if len(damaged) != 1 || !strings.Contains(damaged[0].Error(), "torn.jsonl") {
		t.Errorf("damaged = %v, want only torn.jsonl", damaged)
	}
}

func TestPeekReadsALedgerSavedAsUTF16(t *testing.T) {
	path := archiveOf(t, "a").Path("a")
	clean, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(clean))
	if err != nil {
		t.Fatal(err)
	}
	putFile(t, path, wide)
	if entry, err := ledger.Peek(path); err != nil || entry.End == nil || entry.Duration != 6*time.Second {
		t.Errorf("Peek() = %+v, %v; want a finished run of 6s", entry, err)
	}
}

func TestArchiveFind(t *testing.T) {
	archive := archiveOf(t, "talk-2", "talk", "Demo")
	for ref, want := range map[string]string{
		"last": "Demo.jsonl", "talk": "talk.jsonl", "k-2": "talk-2.jsonl", "DEM": "Demo.jsonl", archive.Path("talk"): "talk.jsonl",
		"tal": "fits 2 runs", "nothing": "neither a file nor a run", "": "neither a file nor a run",
	} {
		if path, err := archive.Find(ref); !strings.Contains(fmt.Sprint(path, err), want) {
			t.Errorf("Find(%q) = %q, %v; want %s", ref, path, err, want)
		}
	}
}

func TestArchiveFindTakesSeveralInputsForOneTalk(t *testing.T) {
	archive, inputs := archiveOf(t), []ledger.TalkInput{{ID: "talk"}, {ID: "talk-2"}}
	for _, in := range inputs {
		ledgertest.Run{Header: ledger.Header{ID: in.ID, Talk: &ledger.Talk{Inputs: inputs, Own: in.ID}}}.Save(t, archive)
	}
	for ref, want := range map[string]string{"tal": "talk", "k-2": "talk-2"} {
		if path, err := archive.Find(ref); path != archive.Path(want) {
			t.Errorf("Find(%q) = %q, %v; want %s", ref, path, err, want)
		}
	}
}

func TestArchiveRemove(t *testing.T) {
	archive := archiveOf(t, "done", "kept")
	putFile(t, archive.Recording("done"), "audio")
	putFile(t, archive.Recording("stranger"), "not a run's")
	outside := archiveOf(t, "elsewhere")
	going, err := archive.Create("going")
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"going", "stranger", filepath.Join("..", filepath.Base(outside.Dir), "elsewhere")} {
		if archive.Remove(id) == nil {
			t.Errorf("Remove(%q) succeeded", id)
		}
	}
	if _, held := archive.Holds(outside.Path("elsewhere")); held {
		t.Error("the archive claims a ledger of another folder")
	}
	going.Close()
	for _, id := range []string{"going", "done"} {
		if err := archive.Remove(id); err != nil {
			t.Error(err)
		}
	}
	left, _ := filepath.Glob(filepath.Join(filepath.Dir(archive.Dir), "*", "*"))
	if want := []string{archive.Path("kept"), archive.Recording("stranger"), outside.Path("elsewhere")}; !slices.Equal(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
}

func TestRunsOfTheSameSecondKeepTheirOwnFiles(t *testing.T) {
	archive, now := ledger.Archive{Dir: filepath.Join(t.TempDir(), "new")}, time.Now()
	var runs sync.WaitGroup
	for n := range 8 {
		runs.Go(func() {
			ledgertest.Run{Header: ledger.Header{ID: ledger.NewID(now), Streams: n}, Texts: slices.Repeat([]string{"word"}, n)}.Save(t, archive)
		})
	}
	runs.Wait()
	entries, damaged, err := archive.List()
	if len(entries) != 8 || damaged != nil || err != nil {
		t.Fatalf("List() = %d runs, %v, %v", len(entries), damaged, err)
	}
	for _, entry := range entries {
		if run, err := ledger.Load(entry.Path); err != nil || run.Summary.Valid != entry.Header.Streams {
			t.Errorf("%s lost its own utterances: %v", entry.ID, err)
		}
	}
	if _, err := archive.Create(entries[0].ID); err == nil {
		t.Error("Create overwrote a ledger")
	}
}

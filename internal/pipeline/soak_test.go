package pipeline_test

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/cputime"
	"captions/ledger"
)

var soakDir = flag.String("soak", "", "simulate two hours, and leave their ledger in this folder")

// TestSoak checks that a long talk loses no word, and that memory stops growing once the first period has filled every
// buffer. The talk has a stretch without a pause in its middle.
func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	// Sentences take 4.34 s, and a word 0.24 s.
	speech, period := talk(50, 12).sentences(1, 250).sentences(62, 12), 3*time.Minute
	allowedMB := 0.35
	path := filepath.Join(t.TempDir(), "soak.jsonl")
	if *soakDir != "" {
		speech, period = talk(760, 12).sentences(1, 2500).sentences(762, 12), 10*time.Minute
		allowedMB = 2 // the summary keeps the figures of each utterance and word
		path = filepath.Join(*soakDir, "two-hours.jsonl")
	}
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(speech, newHost(t, fake{decode: 50 * ms}).as("primary"))
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		var heaps []float64
		next, cpu, mallocs := period, cputime.Process(), memory.Mallocs
		r.Brief = true
		unheard := r.script.words
		r.onEvent = func(e ledger.Event) {
			if e.Type == ledger.TypeFinal {
				words := strings.Fields(e.Text.Text)
				if len(words) > len(unheard) || !slices.Equal(words, unheard[:len(words)]) {
					t.Errorf("at %v it heard %v", e.T.Duration(), words)
				}
				unheard = unheard[min(len(words), len(unheard)):]
			}
			if err := ledger.Write(file, e); err != nil {
				t.Error(err)
			}
			if e.T.Duration() < next {
				return
			}
			runtime.GC()
			runtime.ReadMemStats(&memory)
			heap := float64(memory.HeapAlloc) / 1e6
			heaps = append(heaps, heap)
			blocks := float64(period / r.block)
			t.Logf("%8v: live heap %5.2f MB, from the OS %5.1f MB, per block %5.1f µs and %4.1f allocations", next,
				heap, float64(memory.Sys-memory.HeapReleased)/1e6,
				float64((cputime.Process()-cpu).Microseconds())/blocks, float64(memory.Mallocs-mallocs)/blocks)
			next, cpu, mallocs = next+period, cputime.Process(), memory.Mallocs
		}
		if run := r.run(t); run.Summary.Valid != run.Summary.Utterances || len(unheard) > 0 {
			t.Errorf("%d words unheard; invalid utterances: %v", len(unheard), run.Summary.Invalid)
		}
		if len(heaps) < 2 || slices.Max(heaps) > heaps[0]+allowedMB {
			t.Errorf("the live heap grew by over %v MB; every %v it was %.2f MB", allowedMB, period, heaps)
		}
	})
}

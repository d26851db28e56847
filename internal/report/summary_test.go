package report

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"captions/internal/ledgertest"
	"captions/ledger"
)

func TestSummaryFitsOneScreen(t *testing.T) {
	printed := func(write func(io.Writer, *ledger.Run) error, run *ledger.Run) string {
		var out strings.Builder
		if err := write(&out, run); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for wordTimes, want := range map[bool][]string{
		true:  {"word_to_shown", "next_pass", "word_to_final", "Erasure: 0.00", "speech: none", "wait longest"},
		false: {"speech_to_first_text", "silence_wait", "Longest stall: 1.0 s", "bounds of finals", "captions align"},
	} {
		texts := slices.Repeat([]string{"one two three four"}, 10)
		run := ledgertest.Run{Header: ledger.Header{ID: "a"}, Texts: texts, WordTimes: wordTimes}.Analysed()
		short, full := printed(Summary, run), printed(FullSummary, run)
		lines := strings.Split(strings.TrimSpace(short), "\n")
		tooWide := func(line string) bool { return uniseg.StringWidth(line) > Width }
		if len(lines) > 24 || slices.ContainsFunc(lines, tooWide) {
			t.Errorf("%d lines:\n%s", len(lines), short)
		}
		for _, text := range want {
			if !strings.Contains(short, text) || !strings.Contains(full, text) {
				t.Errorf("no %q in both of\n%s\n%s", text, short, full)
			}
		}
		if !strings.Contains(short, "--details") || strings.Contains(short, "chunk_fill") ||
			!strings.Contains(full, "chunk_fill") {
			t.Errorf("the details are not one flag away:\n%s\n%s", short, full)
		}
	}
}

package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/report/export"
	"captions/ledger"
)

func TestCSVHasARowPerUtteranceAndKeepsTextAsText(t *testing.T) {
	run := ledgertest.Run{
		Header: ledger.Header{ID: "r", Label: "@cmd"}, RoundTrip: 30 * time.Millisecond,
		Texts: []string{"=1+1", "a \"b\",\nc\x1b[2J"},
	}.Analysed()
	var out bytes.Buffer
	table := export.NewCSV(&out)
	err := errors.Join(table.Add(run, "blocksize", "20ms"), table.Close())
	rows, readErr := csv.NewReader(&out).ReadAll()
	if err != nil || readErr != nil || len(rows) != 3 {
		t.Fatalf("%d rows, %v, %v", len(rows), err, readErr)
	}
	for column, want := range map[string][2]string{
		"text": {"'=1+1", "a \"b\", c\ufffd[2J"}, "label": {"'@cmd", "'@cmd"}, "value": {"20ms", "20ms"},
		"final_send_to_first_resp_ms": {"30.000", "30.000"}, "final_total_ms": {"650.000", "650.000"}, "final_server_compute_ms": {"", ""},
	} {
		if i := slices.Index(rows[0], column); i < 0 || [2]string{rows[1][i], rows[2][i]} != want {
			t.Errorf("column %s (%d) is not %q in %q", column, i, want, rows[1:])
		}
	}
}

type traceSlice struct {
	Name, Ph          string
	Ts, Dur, Pid, Tid int64
}

func traceOf(t *testing.T, runs ...ledgertest.Run) []traceSlice {
	t.Helper()
	var out bytes.Buffer
	trace := export.NewTrace(&out)
	for _, run := range runs {
		run.Header.ID = "r"
		if err := trace.Add(run.Save(t, ledger.Archive{Dir: t.TempDir()}), ""); err != nil {
			t.Fatal(err)
		}
	}
	var document struct{ TraceEvents []traceSlice }
	if err := trace.Close(); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(document.TraceEvents, func(e traceSlice) bool { return e.Ph != "X" || e.Name == "send" })
}

func TestTracePutsEachPartWhenItHappened(t *testing.T) {
	got := traceOf(t, ledgertest.Run{Texts: []string{"hello"}, RoundTrip: 30 * time.Millisecond})
	want := []struct {
		name          string
		start, length int64 // ms
	}{
		{"speech", 200, 1000},
		{
			"hello",
			200,
			430,
		},
		{"capture", 200, 20},
		{"hold", 220, 280},
		{"send_to_first_resp", 500, 30},
		{"rest", 530, 100},
		{
			"hello",
			1180,
			650,
		},
		{"capture", 1180, 20},
		{"silence_wait", 1200, 500},
		{"send_to_first_resp", 1700, 30},
		{"converge", 1730, 100},
	}
	if len(got) != len(want) {
		t.Fatalf("slices = %+v", got)
	}
	for i, w := range want {
		if g := got[i]; g.Name != w.name || g.Ts != w.start*1000 || g.Dur != w.length*1000 {
			t.Errorf("slice %d = %+v, want %+v", i, g, w)
		}
	}
}

func TestTraceSlicesOfATrackNestOrFollow(t *testing.T) {
	behind := ledgertest.Run{Texts: []string{"one", "two", "three"}, Decode: []time.Duration{4 * time.Second}}
	all := traceOf(t, behind, behind)
	for _, a := range all {
		for _, b := range all {
			if a.Tid == b.Tid && (a.Pid != b.Pid || a.Ts < b.Ts && b.Ts < a.Ts+a.Dur && a.Ts+a.Dur < b.Ts+b.Dur) {
				t.Errorf("%+v overlaps %+v", a, b)
			}
		}
	}
	if len(all) != 2*3*9 {
		t.Errorf("%d slices, want speech and two waits of three parts for each of six utterances", len(all))
	}
}

// early has its first word guessed 70 ms before its end. The second is right only in the final.
var early = ledgertest.Run{
	Texts:     []string{"=good morning"},
	WordTimes: true,
	RoundTrip: 30 * time.Millisecond,
	Extra: []ledger.Event{
		{
			Type: ledger.TypePartial,
			T:    900_000,
			Text: &ledger.Text{Text: "=good warning", Consumed: new(ledger.Micros(800_000))},
		},
	},
}

func TestWordCSVHasARowPerWord(t *testing.T) {
	var out bytes.Buffer
	table := export.NewWordCSV(&out)
	err := errors.Join(table.Add(early.Analysed(), "", ""), table.Close())
	rows, readErr := csv.NewReader(&out).ReadAll()
	if err != nil || readErr != nil || len(rows) != 3 {
		t.Fatalf("%d rows, %v, %v", len(rows), err, readErr)
	}
	for column, want := range map[string][2]string{
		"text": {"'=good", "morning"}, "replaced": {"", "warning"}, "audio_end_ms": {"700.000", "1200.000"},
		"word_to_shown_ms": {"-70.000", "630.000"}, "word_to_stable_ms": {"-70.000", "630.000"},
		"word_to_final_transport_ms": {"30.000", "30.000"},
	} {
		if i := slices.Index(rows[0], column); i < 0 || [2]string{rows[1][i], rows[2][i]} != want {
			t.Errorf("column %s (%d) is not %q in %q", column, i, want, rows[1:])
		}
	}
}

func TestTraceHasEachWordAndItsWait(t *testing.T) {
	run := ledgertest.Run{Texts: []string{"a b c d"}, WordTimes: true, RoundTrip: 30 * time.Millisecond}
	var got []string
	for _, s := range traceOf(t, run)[11:] { // after the speech and the utterance's two waits
		got = append(got, fmt.Sprint(s.Name, " ", s.Ts/1000, "+", s.Dur/1000))
	}
	// Only the first word was shown after its end.
	want := []string{
		"a 200+250", "a 450+180", "capture 450+10", "next_pass 460+40", "transport 500+30", "decoding 530+100",
		"b 450+250", "c 700+250", "d 950+250",
	}
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestNoExportHasAMaskedGuessOrARemovedLine(t *testing.T) {
	guess := func(at ledger.Micros, heard string, written *string) ledger.Event {
		return ledger.Event{Type: ledger.TypePartial, T: at, Text: &ledger.Text{Text: heard, Written: written}}
	}
	translation := func(text string, revised bool) ledger.Event {
		line := &ledger.Translation{Track: "de", First: 1, Last: 1, Text: text, Revised: revised}
		return ledger.Event{Type: ledger.TypeTranslation, T: 9e6, Translation: line}
	}
	removal := &ledger.Edit{Kind: ledger.EditRemove, Utterance: 1, Line: &ledger.Text{Utterance: 1}}
	run := ledgertest.Run{
		Header: ledger.Header{ID: "r", Tracks: []string{"de"}}, Texts: []string{"the dam broke", "secret"},
		WordTimes: true,
		Extra: []ledger.Event{
			guess(1e6, "the dam broke secret", nil), guess(1.3e6, "the damn bloke", new("the *** bloke")),
			translation("geheim", false), {Type: ledger.TypeEdit, T: 9e6, Edit: removal}, translation("", true),
		},
	}
	var traced, words bytes.Buffer
	trace, table := export.NewTrace(&traced), export.NewWordCSV(&words)
	if err := errors.Join(trace.Add(run.Save(t, ledger.Archive{Dir: t.TempDir()}), ""), trace.Close(),
		table.Add(run.Analysed(), "", ""), table.Close()); err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]bool{"damn": false, "secret": false, "geheim": false, "bloke": true} {
		for name, out := range map[string]string{"trace": traced.String(), "words": words.String()} {
			if strings.Contains(out, word) != want {
				t.Errorf("%s has %q: %v", name, word, !want)
			}
		}
	}
}

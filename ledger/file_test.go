package ledger

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func ledgerText(t testing.TB) string {
	var file bytes.Buffer
	for _, e := range newStory(6*second).sentence(1000, brisk).sentence(3500, brisk).all() {
		if err := Write(&file, e); err != nil {
			t.Fatal(err)
		}
	}
	return file.String()
}

func analyse(text string) (*Run, error) {
	var a Analysis
	err := Read(strings.NewReader(text), func(e Event) bool {
		a.Add(e)
		return true
	})
	return a.Finish(), err
}

func TestLedgerAsPeopleSaveIt(t *testing.T) {
	clean := ledgerText(t)
	want, err := analyse(clean)
	if err != nil || want.Summary.Valid != 2 {
		t.Fatal(want, err)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":             "\ufeff" + clean,
		"blank lines":     "\n" + strings.ReplaceAll(clean, "\n", "\n \n"),
		"no last newline": strings.TrimSpace(clean),
		"a newer event":   strings.Replace(clean, "\n", "\n"+`{"type":"later","t":5}`+"\n", 1),
	} {
		if got, err := analyse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read differently (%v)", name, err)
		}
	}
}

func TestBadLedgerNamesItsCause(t *testing.T) {
	clean := ledgerText(t)
	for want, text := range map[string]string{
		"the file is empty":   "\n",
		"line 1 is no header": "RIFF....WAVE",
		"upgrade captions":    strings.Replace(clean, `"version":1`, `"version":99`, 1),
		"line 3 is damaged":   strings.Replace(clean, `"frames":[320,`, `"frames":[`, 1),
		"line 2 is damaged":   strings.Replace(clean, `"connect"`, `"Connect"`, 1),
		"invalid character":   strings.TrimSpace(clean) + ",",
		"LF or CRLF":          strings.ReplaceAll(clean, "\n", "\r"),
		"starts a second run": clean + clean,
	} {
		if _, err := analyse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLedgerCutAnywhereOpensAndSaysSo(t *testing.T) {
	clean := ledgerText(t)
	whole, _ := analyse(clean)
	for cut := strings.Index(clean, "\n"); cut < len(clean)-2; cut += 97 {
		run, err := analyse(clean[:cut])
		if err != nil || !run.Summary.CutShort {
			t.Fatalf("cut at %d: %v, cut short %v", cut, err, run.Summary.CutShort)
		}
		for i, u := range run.Utterances {
			if u.Valid && u.Final != nil && parts(u) != parts(whole.Utterances[i]) {
				t.Errorf("cut at %d: %s became %s", cut, parts(whole.Utterances[i]), parts(u))
			}
		}
	}
}

func TestDamagedNumbersNeverCrashTheAnalysis(t *testing.T) {
	clean := ledgerText(t)
	random := rand.New(rand.NewPCG(3, 4))
	read := 0
	for range 300 {
		text := clean
		for range 1 + random.IntN(4) {
			at := random.IntN(len(text))
			if next := strings.IndexAny(text[at:], ":,["); next >= 0 {
				at += next + 1
				text = text[:at] + []string{"-", "9", "9999999999"}[random.IntN(3)] + text[at:]
			}
		}
		if _, err := analyse(text); err == nil {
			read++
		}
	}
	if read < 30 {
		t.Errorf("only %d damaged ledgers reached the analysis", read)
	}
}

// The file in testdata was written by a real run. It must open for as long as the project lives.
func TestVersion1Opens(t *testing.T) {
	run, err := Load("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	if run.Summary.Valid != 3 || run.Summary.CutShort {
		t.Fatalf("%+v", run.Summary)
	}
	// In the file, a wait is its text's t, less its edge of speech, less the 1.342 ms at which audio began.
	for i, want := range []struct {
		text         string
		first, final Millis
		parts        string
	}{
		{"The morning train was late again.", 1126.223, 1030.562,
			"20.078 0.113 0.221 1105.811 | 20.725 0.148 6.094 540.092 483.503"},
		{"Please open the window for me.", 523.974, 628.197,
			"24.877 0.123 8.346 500.628 | 20.423 0.106 0.442 542.823 74.403"},
		{"We will meet in the garden after lunch.", 508.437, 597.754,
			"20.945 0.113 4.196 493.183 | 20.797 0.086 0.645 520.057 76.169"},
	} {
		u := run.Utterances[i]
		if u.Text != want.text || *u.SpeechToFirstText != want.first || *u.SpeechEndToFinal != want.final ||
			parts(u) != want.parts {
			t.Errorf("got {%s %v %v %s}, want %v", u.Text, *u.SpeechToFirstText, *u.SpeechEndToFinal, parts(u), want)
		}
	}
	if d := run.Summary.Metrics["speech_end_to_final"]; d.N != 3 || *d.P50 != 628.197 || *d.P95 != 990.325 {
		t.Errorf("of %d final waits, the median is %v and the p95 %v", d.N, *d.P50, *d.P95)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(ledgerText(f))
	f.Fuzz(func(t *testing.T, text string) {
		if run, err := analyse(text); err == nil && run.Summary.Valid > run.Summary.Utterances {
			t.Errorf("%d of %d are valid", run.Summary.Valid, run.Summary.Utterances)
		}
	})
}

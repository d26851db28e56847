package score

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// savedForms returns text as different editors would save it.
func savedForms(t *testing.T, text string) map[string]string {
	t.Helper()
	forms := map[string]string{
		"clean":       text,
		"BOM":         "\ufeff" + text,
		"CRLF":        strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(text, "\n", "\r"),
		"blank rows":  "\n" + strings.ReplaceAll(text, "\n", " \n\t\t\n\n"),
		"no last end": strings.TrimSpace(text),
	}
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(forms["CRLF"])
		if err != nil {
			t.Fatal(err)
		}
		forms[name] = encoded
	}
	return forms
}

func TestTranscriptReadsAsSaved(t *testing.T) {
	want := []string{"A café.", "你好"}
	for name, text := range savedForms(t, "A café.\n你好\n") {
		if got, err := ReadTranscript(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got, err := ReadTranscript(strings.NewReader("")); got != nil || err != nil {
		t.Errorf("an empty file gave %q, %v", got, err)
	}
}

func TestWordsReadAsSaved(t *testing.T) {
	want := []Word{{1050 * ms, 1200 * ms, "a"}, {1340 * ms, 2010 * ms, "café"}}
	for _, clean := range []string{
		"start_s\tend_s\tword\n1.050\t1.200\ta\n1.200\t1.340\t\n1.340\t2.010\tcafé\n",
		"\"Word\"\tSpeaker\tSTART_S\tEnd_s\n\"a\"\tx\t1.05\t1.2\n\"café\"\tx\t1.34\t2.01\n",
		"start_s,end_s,word\n1.05, 1.2,a\n,,\n\"1,34\",2.01,\"café\"\n",
		"Words of a talk;;\nStart_s;End_s;Word\n1,05;1,2;a\n;;\n1,34;2,01;café;\n",
		"start_s\tend_s\tword\n1,05\t1,2\ta\n1,34\t2,01\tcafé\n",
	} {
		for name, text := range savedForms(t, clean) {
			if got, err := ReadWords(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s of %q: got %v, %v", name, clean, got, err)
			}
		}
	}
}

func TestBadFilesNameLineAndRemedy(t *testing.T) {
	const header = "start_s\tend_s\tword\r\n\r\n"
	for _, c := range []struct{ text, want string }{
		{header + "0\t1\tcaf\xe9", "line 3: not UTF-8 text; save the file as UTF-8"},
		{"\ufeff" + header + "0\t1\tcaf\xe9", "line 3: not UTF-8"},
		{"s\x00t\x00", "line 1: not UTF-8"},
		{"\n0\t1\ta", "line 2: the header is"},
		{"start_s end_s word", "separated by tabs, commas or semicolons"},
		{"start_s,end_s,word\n0,5,1,2,a", "line 2: found 5 columns under a header of 3"},
		{header + "0 1 a", "line 3: found 1 of 3 columns"},
		{header + "0:05\t1\ta", `line 3: start_s is "0:05"; write seconds`},
		{header + "0\tNaN\ta", "line 3: end_s is"},
		{header + "-1\t1\ta", "line 3: start_s is"},
		{header + "0\t1e30\ta", "line 3: end_s is"},
		{header + "2\t1\ta", "line 3: end_s 1s is before start_s 2s"},
		{header + "2\t3\ta\n1\t2\tb", `line 4: "b" starts before`},
		{strings.Repeat("a", maxBytes+1), "larger than 8 MiB"},
	} {
		if _, err := ReadWords(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestWrittenWordsReadBack(t *testing.T) {
	words := []Word{{0, 70 * ms, "Hi,"}, {70 * ms, 1234 * ms, "=1+1"}, {2000 * ms, 2500 * ms, "你"}}
	var table strings.Builder
	if err := WriteWords(&table, append(words, Word{2500 * ms, 2600 * ms, "\"a\tb\n"})); err != nil {
		t.Fatal(err)
	}
	got, err := ReadWords(strings.NewReader(table.String()))
	if want := append(words, Word{2500 * ms, 2600 * ms, "a b"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v from\n%s", got, err, &table)
	}
	if strings.Contains(table.String(), "\t=") {
		t.Errorf("a spreadsheet would run a word of\n%s", &table)
	}
}

func TestSubtitlesAreTranscripts(t *testing.T) {
	want := []string{"It costs 5 & 6 if a < b.", "42", "你好世界。"}
	for _, clean := range []string{
		"1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>It costs</i>\n5 & 6\n\n" +
			"2\n00:00:02,000 --> 00:00:03,000\n- if a < b. [laughs]\n\n" +
			"3\n00:00:03,000 --> 00:00:04,000\n42\n\n" +
			"4\n00:00:06,000 --> 00:00:07,000\n你好\n世界。\n",
		"WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n" +
			"intro\n00:01.000 --> 00:02.000 align:start\n<v Ann>It <00:01.500>costs 5 &amp; 6\n\n" +
			"NOTE not said\nnor this\n\n00:02.000 --> 00:03.000\nif a &lt; b.\n\n" +
			"00:03.000 --> 00:04.000\n42\n\nlast\n00:00:06.000 --> 00:00:07.000\n你好世界。\n",
	} {
		for name, text := range savedForms(t, clean) {
			if got, err := ReadTranscript(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s of %.20q: got %q, %v", name, clean, got, err)
			}
		}
	}
	_, err := ReadTranscript(strings.NewReader("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\n00:02.000 --> soon\nb\n"))
	if err == nil || !strings.Contains(err.Error(), "line 6") {
		t.Errorf("a broken timing line gave %v", err)
	}
}

package score

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func beside(speech time.Duration, files map[string]string) (Reference, error) {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	measure := func() (time.Duration, error) { return speech, nil }
	return Recording{Folder: folder, Path: "talks/s.wav", Length: 5 * time.Second, Speech: measure}.Reference()
}

func TestReferencesAreFoundInAnyCase(t *testing.T) {
	const cue = "1\n00:00:01,000 --> 00:00:02,000\n"
	for _, files := range []map[string]string{
		{"s.txt": "right", "S.TXT": "wrong", "s.srt": cue + "wrong"},
		{"s.Txt": "right", "S.txt": "wrong"},
		{"S.TXT": "right", "s2.txt": "wrong"},
		{"s.SRT": cue + "right"},
		{"s.vtt": "WEBVTT\n\n" + cue + "right"},
	} {
		files["s.Words.CSV"] = "start_s,end_s,word\n1,2,right"
		ref, err := beside(time.Second, files)
		if err != nil || !slices.Equal(ref.Transcript, []string{"right"}) || len(ref.Words) != 1 {
			t.Errorf("%v: got %+v, %v", files, ref, err)
		}
	}
	if ref, err := beside(time.Second, nil); err != nil || ref.Transcript != nil || ref.Words != nil {
		t.Errorf("no files gave %+v, %v", ref, err)
	}
}

func TestImpossibleReferencesNameCauseAndRemedy(t *testing.T) {
	const header = "start_s\tend_s\tword\n"
	for _, c := range []struct{ name, text, want string }{
		{"s.words.tsv", header + "500\t900\ta\n900\t4200\tb", "look like milliseconds"},
		{"s.words.tsv", header + "1\t2\ta\n60\t60.4\tb", "lasts only 5.00 s; give the table of this audio"},
		{"s.words.tsv", header + "1\tx\ta", filepath.FromSlash("talks/s.words.tsv: line 2")},
		{"s.txt", strings.Repeat("word ", 100), "100 words, more than can be said in the 5s"},
		{"s.txt", strings.Repeat("字", 400), "400 characters, more than can be said in the 5s"},
	} {
		_, err := beside(time.Second, map[string]string{c.name: c.text})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestEmptyTranscriptCountsOnlyWithoutSpeech(t *testing.T) {
	for _, c := range []struct {
		text   string
		speech time.Duration
		scored bool
	}{
		{"", 0, true},
		{"[No speech]\n", 3 * time.Second, true},
		{"", 3 * time.Second, false},
		{" ...\n", 3 * time.Second, false},
	} {
		ref, err := beside(c.speech, map[string]string{"s.txt": c.text})
		if err != nil || len(ref.Transcript) > 0 || (ref.Transcript != nil) != c.scored ||
			(ref.Warnings == nil) != c.scored {
			t.Errorf("%+v: got %+v, %v", c, ref, err)
		}
	}
}

package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fixtures "captions/audio-fixtures"
	"captions/capture"
)

func TestEmptyTranscriptIsHeldAgainstTheAudio(t *testing.T) {
	silent := &Fixture{Path: "no-speech.wav", Embedded: true}
	ref, err := silent.Recording(capture.FileConfig{}, 6*time.Second).Reference()
	if err != nil || ref.Transcript == nil || ref.Warnings != nil {
		t.Errorf("hum and clicks gave %+v, %v", ref, err)
	}

	audio, err := fixtures.FS.ReadFile("a.wav")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, data := range map[string][]byte{"s.wav": audio, "s.Txt": nil} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	spoken := &Fixture{Path: filepath.Join(dir, "s.wav")}
	ref, err = spoken.Recording(capture.FileConfig{}, 10*time.Second).Reference()
	if err != nil || ref.Transcript != nil || !strings.Contains(strings.Join(ref.Warnings, ""), "s.Txt is empty") {
		t.Errorf("speech gave %+v, %v", ref, err)
	}
}

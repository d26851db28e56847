package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	fixtures "captions/audio-fixtures"
	"captions/experiments"
	"captions/settings"
)

// planningApp has the given settings, as NAME=VALUE, and runs nothing.
func planningApp(t *testing.T, given ...string) *app {
	t.Helper()
	a := &app{settings: settings.Default()}
	for _, assignment := range given {
		name, value, _ := strings.Cut(assignment, "=")
		var err error
		if a.settings, err = a.settings.With(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func varying(flags ...string) *replayOptions {
	return &replayOptions{experimentOptions: &experimentOptions{fixture: demoFixture}, vary: flags, runs: 6}
}

func TestSweepsShareOneBaseline(t *testing.T) {
	b, err := planningApp(t, "endpoint-silence=400ms").planReplay(&cobra.Command{}, varying("blocksize=40ms,0.25s", "Net_Delay=10ms, 50ms,1s"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "[baseline blocksize=250ms net-delay=50ms net-delay=1s] [{40ms 0} {250ms 1}] [{10ms 0} {50ms 2} {1s 3}] 40ms 10ms 250ms"
	r := b.record
	if got := fmt.Sprintf("%v %v %v %v %v %v", r.Conditions, r.Sweeps[0].Values, r.Sweeps[1].Values, b.base.Text("blocksize"), b.base.NetDelay, r.LeadInSpan); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAKeyIsNotArchivedAndMustBeGivenAgainToResume(t *testing.T) {
	const address = "ws://127.0.0.1:1/?key=sesame"
	archive, vary, header := "archive="+t.TempDir(), "server=builtin,"+address, "header=Authorization: sesame"
	b, err := planningApp(t, archive, header, "language=de").planReplay(&cobra.Command{}, varying(vary))
	if err != nil {
		t.Fatal(err)
	}
	if err := b.store().Save(b.record); err != nil {
		t.Fatal(err)
	}
	if saved, err := os.ReadFile(b.store().Path(b.record.ID)); err != nil || strings.Contains(string(saved), "sesame") {
		t.Fatalf("error %v, archived %s", err, saved)
	}
	if _, err := planningApp(t, archive, header).resumeReplay(&cobra.Command{}, varying(), "last"); err == nil || !strings.Contains(err.Error(), "--server may hold a key") {
		t.Errorf("without the address: %v", err)
	}
	if _, err := planningApp(t, archive).resumeReplay(&cobra.Command{}, varying(vary), "last"); err == nil || !strings.Contains(err.Error(), "--header may hold a key") {
		t.Errorf("without the header: %v", err)
	}
	// The chunk stands for a config file that has changed since.
	if b, err = planningApp(t, archive, header, "chunk=1s").resumeReplay(&cobra.Command{}, varying(vary), "last"); err != nil {
		t.Fatal(err)
	}
	if set, err := b.apply(b.base, b.record.Conditions[1].Changes...); err != nil || set.Server != address || set.Language != "de" || set.Chunk != 0 {
		t.Errorf("resumed with %+v, error %v", set.Values, err)
	}
}

func TestAFolderGivesItsAudioWithTranscripts(t *testing.T) {
	dir := t.TempDir()
	wav, err := fixtures.FS.ReadFile(demoFixture)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"A.WAV": wav, "A.TXT": []byte("\ufeffHello.\r\n\r\n"), "b.wav": wav, "c.wav": wav, "c.txt": nil, "._b.wav": nil} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := planningApp(t).loadFixtures(dir, experiments.Playback{})
	if err != nil || len(found) != 3 || fmt.Sprint(found[0].Transcript) != "[Hello.]" || found[1].Transcript != nil || found[2].Transcript == nil {
		t.Errorf("got %+v, error %v", found, err)
	}
}

func TestKnobsAreValidAndOnlyGoFaster(t *testing.T) {
	set := planningApp(t, "blocksize=250ms", "endpoint-silence=400ms", "chunk=1s", "model=small", "connection=per-utterance").settings
	tried := ""
	for _, knob := range knobs(set) {
		tried += fmt.Sprint(knob.Setting, knob.Values)
		for _, value := range knob.Values {
			if _, err := set.With(knob.Setting, value); err != nil {
				t.Error(err)
			}
		}
	}
	if want := "endpoint-silence[200ms 350ms]chunk[0s]blocksize[20ms 60ms]connection[reuse]model[tiny base]threads[1]"; tried != want {
		t.Errorf("got  %s\nwant %s", tried, want)
	}
}

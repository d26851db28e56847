package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fixtures "captions/audio-fixtures"
	"captions/experiments"
	"captions/internal/archive"
	"captions/ledger"
	"captions/settings"
)

// planOf has the given settings, as NAME=VALUE, and runs nothing.
func planOf(t *testing.T, dir string, given ...string) *Plan {
	t.Helper()
	p := &Plan{
		Archive: archive.Archive{Archive: ledger.Archive{Dir: dir}},
		Record:  &experiments.Record{Version: experiments.Version, ID: "planned", Command: "replay", Rounds: 6},
		Base:    settings.Default(), Check: func(settings.Set) error { return nil },
		Names: []string{"blocksize", "chunk", "endpoint-silence", "header", "language", "net-delay", "server"},
	}
	for _, assignment := range given {
		name, value, _ := strings.Cut(assignment, "=")
		set, err := p.Base.With(name, value)
		if err != nil {
			t.Fatal(err)
		}
		p.Base = set
	}
	return p
}

func TestSweepsShareOneBaseline(t *testing.T) {
	b := planOf(t, "", "endpoint-silence=400ms")
	err := b.Sweep([]string{"blocksize=40ms,0.25s", "Net_Delay=10ms, 50ms,1s"})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[baseline blocksize=250ms net-delay=50ms net-delay=1s] [{40ms 0} {250ms 1}] [{10ms 0} {50ms 2} {1s 3}] 40ms 10ms 250ms"
	r := b.Record
	if got := fmt.Sprintf("%v %v %v %v %v %v", r.Conditions, r.Sweeps[0].Values, r.Sweeps[1].Values, b.Base.Text("blocksize"), b.Base.NetDelay, r.LeadInSpan); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAKeyIsNotArchivedAndMustBeGivenAgainToResume(t *testing.T) {
	const address = "ws://127.0.0.1:1/?key=sesame"
	dir, vary, header := t.TempDir(), "server=builtin,"+address, "header=Authorization: sesame"
	b := planOf(t, dir, header, "language=de")
	store := b.Archive.Store()
	if err := errors.Join(b.LoadFixtures("a.wav"), b.Sweep([]string{vary}), store.Save(b.Record)); err != nil {
		t.Fatal(err)
	}
	if saved, err := os.ReadFile(store.Path("planned")); err != nil || strings.Contains(string(saved), "sesame") {
		t.Fatalf("error %v, archived %s", err, saved)
	}
	resume := func(p *Plan, vary ...string) (err error) {
		p.Record, err = p.Find("last", false)
		if err != nil {
			t.Fatal(err)
		}
		return p.Resume(vary, func(string) bool { return false })
	}
	if err := resume(planOf(t, dir, header)); err == nil || !strings.Contains(err.Error(), "--server may hold a key") {
		t.Errorf("without the address: %v", err)
	}
	if err := resume(planOf(t, dir), vary); err == nil || !strings.Contains(err.Error(), "--header may hold a key") {
		t.Errorf("without the header: %v", err)
	}
	// The chunk stands for a config file that has changed since.
	b = planOf(t, dir, header, "chunk=1s")
	if err := resume(b, vary); err != nil {
		t.Fatal(err)
	}
	if set, err := b.apply(b.Record.Conditions[1].Changes...); err != nil || set.Server != address || set.Language != "de" || set.Chunk != 0 {
		t.Errorf("resumed with %+v, error %v", set.Values, err)
	}
}

func TestAFolderGivesItsAudioWithTranscripts(t *testing.T) {
	dir := t.TempDir()
	wav, err := fixtures.FS.ReadFile("a.wav")
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"A.WAV": wav, "A.TXT": []byte("\ufeffHello.\r\n\r\n"), "b.wav": wav, "c.wav": wav, "c.txt": []byte("[no speech]"), "._b.wav": nil} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := planOf(t, "")
	err = p.LoadFixtures(dir)
	found := p.Record.Fixtures
	if err != nil || len(found) != 3 || fmt.Sprint(found[0].Transcript) != "[Hello.]" || found[1].Transcript != nil || found[2].Transcript == nil {
		t.Errorf("got %+v, error %v", found, err)
	}
}

func TestKnobsAreValidAndOnlyGoFaster(t *testing.T) {
	set := planOf(t, "", "blocksize=250ms", "endpoint-silence=400ms", "chunk=1s", "model=small", "connection=per-utterance").Base
	tried := ""
	for _, knob := range knobs(set, experiments.FinalLatency) {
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

func TestAWordsGoalTriesWhatActsOnIt(t *testing.T) {
	tried := ""
	for _, knob := range knobs(planOf(t, "", "model=base", "partial-model=same", "blocksize=60ms").Base, ledger.WordToShown) {
		tried += fmt.Sprintf("%s %s; ", knob.Setting, strings.TrimPrefix(knob.Part, ledger.WordToShown))
	}
	if want := "blocksize .capture; partial-model .recognition; model .recognition; threads .recognition; "; tried != want {
		t.Errorf("got  %s\nwant %s", tried, want)
	}
}

func TestResumeKeepsWhatAutoPicked(t *testing.T) {
	for recorded, want := range map[string]string{"accurate": "small", "": "base"} {
		p := planOf(t, t.TempDir())
		if err := errors.Join(p.LoadFixtures("a.wav"), p.Sweep(nil)); err != nil {
			t.Fatal(err)
		}
		p.Record.AutoPreset, p.Base = recorded, p.Base.WithPick("fast")
		if err := p.Resume(nil, func(string) bool { return false }); err != nil || p.Base.Model != want {
			t.Errorf("after %q the model is %s, %v", recorded, p.Base.Model, err)
		}
	}
}

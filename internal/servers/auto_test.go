package servers

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"captions/internal/engine"
	"captions/settings"
)

func TestThePresetSuitsTheMachine(t *testing.T) {
	for _, c := range []struct {
		cost                float64
		cores, gib, threads int
		want                string
	}{
		{0.04, 2, 8, 0, "accurate"}, {0.04, 8, 0, 2, "accurate"},
		{0.04, 1, 8, 0, "balanced"}, {0.04, 8, 8, 1, "balanced"}, {0.04, 4, 1, 0, "balanced"},
		{0.15, 8, 8, 0, "balanced"},
		{0.4, 4, 4, 0, "fast"},
	} {
		timing := engine.Timing{Cost: c.cost, Machine: engine.Machine{Cores: c.cores, GiB: c.gib}}
		if got := presetFor(timing, c.threads); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOnlyABusyTimingNearALimitIsDoubtful(t *testing.T) {
	for timing, want := range map[engine.Timing]bool{
		{Cost: 0.12, Busy: true}: true, {Cost: 0.3, Busy: true}: true,
		{Cost: 0.12}: false, {Cost: 0.05, Busy: true}: false,
	} {
		timing.Machine.Cores = 2
		if doubtful(timing) != want {
			t.Errorf("%+v: want %v", timing, want)
		}
	}
}

func saveTiming(t *testing.T, timing engine.Timing) {
	t.Helper()
	t.Setenv("CAPTIONS_TIMING", filepath.Join(t.TempDir(), "timing.json"))
	if err := timing.Save(engine.Config{}); err != nil {
		t.Fatal(err)
	}
}

func TestAutoStartsOnTheSmallDownloadAndSaysWhy(t *testing.T) {
	t.Setenv("CAPTIONS_CACHE", t.TempDir())
	here := engine.ThisMachine()
	for want, timing := range map[string]engine.Timing{
		"times this machine": {Cost: 0.01, Machine: engine.Machine{Cores: here.Cores + 1}},
		"fetches fast":       {Cost: 1, Machine: here},
	} {
		saveTiming(t, timing)
		var log bytes.Buffer
		set := Host{Log: zerolog.New(&log)}.Resolve(settings.Default())
		if set.Model != "base" || set.AwaitsPick() || !strings.Contains(log.String(), want) {
			t.Errorf("got model %s and %q, want %q", set.Model, log.String(), want)
		}
	}
}

func TestSetupPicksAndAPoolHoldsItsPick(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	saveTiming(t, engine.Timing{Cost: 0.1, Machine: engine.ThisMachine()})
	var pool Pool
	before := pool.resolve(Host{}, settings.Default())

	slow := engine.Timing{Cost: 100, Machine: engine.ThisMachine()}
	saveTiming(t, slow)
	set, err := Host{}.SetupAuto(t.Context(), settings.Default(), false)
	if err != nil || set.Model != "tiny" || new(Pool).resolve(Host{}, settings.Default()).Model != "tiny" {
		t.Errorf("a slow machine got %s, %v", set.Model, err)
	}
	if after := pool.resolve(Host{}, settings.Default()); before.Model != "base" || after.Model != "base" {
		t.Errorf("the pool had %s, then %s", before.Model, after.Model)
	}

	// On one thread, so that no machine is fast enough to download more.
	if _, err := (Host{}).SetupAuto(t.Context(), with(t, "threads", "1"), true); err != nil {
		t.Fatal(err)
	}
	if timing, found := engine.SavedTiming(engine.Config{}); !found || timing.Cost >= slow.Cost {
		t.Errorf("after timing again: %+v, %v", timing, found)
	}
}

func TestAChildThatTranscribesLoadsOnlyThePresetsMainModel(t *testing.T) {
	t.Setenv("CAPTIONS_CACHE", t.TempDir())
	for _, set := range []settings.Set{
		with(t, "transport", "pipe", "preset", "accurate"), with(t, "transport", "pipe").WithPick("accurate"),
	} {
		s, err := Primary(set)
		if err != nil {
			t.Fatal(err)
		}
		s.Options.FinalsOnly = true
		want := modelFlags(with(t, "model", "small", "partial-model", "same"))
		pool := Pool{loaded: map[poolKey]*builtin{{strings.Join(want, "\x00"), true}: {}}}
		ended, cancel := context.WithCancel(t.Context())
		cancel() // so that asking for any other model fails at once
		err = pool.Start(ended, Host{Executable: "captions"}, s)
		command := s.Target.Command
		if err != nil || !slices.Contains(command, "--model=small") ||
			!slices.Contains(command, "--partial-model=same") {
			t.Errorf("got %q, %v", command, err)
		}
	}
}

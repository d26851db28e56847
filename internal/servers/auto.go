package servers

import (
	"context"
	"fmt"

	"captions/internal/engine"
	"captions/internal/engine/assets"
	"captions/settings"
)

// Limits on engine.Timing.Cost. docs/recognizer.md has the figures behind them.
const (
	mostCostForAccurate = 0.09
	mostCostForBalanced = 0.2

	leastCoresForAccurate = 2
	leastGiBForAccurate   = 2
)

// presetFor returns the best preset that a machine can carry, on at most that many threads unless it is 0.
func presetFor(t engine.Timing, threads int) string {
	cores := t.Machine.Cores
	if threads > 0 {
		cores = min(cores, threads)
	}
	roomy := t.Machine.GiB == 0 || t.Machine.GiB >= leastGiBForAccurate
	switch {
	case t.Cost <= mostCostForAccurate && cores >= leastCoresForAccurate && roomy:
		return settings.PresetAccurate
	case t.Cost <= mostCostForBalanced:
		return settings.PresetBalanced
	}
	return settings.PresetFast
}

// doubtful reports whether a quiet machine might have been given a better preset.
func doubtful(t engine.Timing) bool {
	quiet := t
	quiet.Cost /= 2 // other programs share the caches, and perhaps the core's other thread
	return t.Busy && presetFor(quiet, 0) != presetFor(t, 0)
}

// Pick returns the preset that auto stands for, and what the user could do to
// get a better one, if anything. It never picks one that needs a further download.
func (h Host) Pick(set settings.Set) (preset, advice string) {
	timing, timed := engine.SavedTiming(h.EngineConfig(set))
	if !timed {
		return settings.PresetBalanced,
			"`captions setup` times this machine, and fetches a better model if it can carry one"
	}
	preset = presetFor(timing, set.Threads)
	switch {
	case preset != settings.PresetBalanced && !engine.Cached(h.presetConfig(set, preset)):
		return settings.PresetBalanced, "`captions setup` fetches " + preset + ", which suits this machine better"
	case doubtful(timing):
		return preset, "this machine was timed while busy, so run `captions setup` again when it is quiet"
	}
	return preset, ""
}

// Resolve returns the settings with the choice of --preset auto made, unless they need none or have it.
func (h Host) Resolve(set settings.Set) settings.Set {
	if !set.AwaitsPick() {
		return set
	}
	preset, advice := h.Pick(set)
	if advice != "" {
		h.Log.Info().Msgf("--preset auto is %s; %s", preset, advice)
	}
	return set.WithPick(preset)
}

// presetConfig is EngineConfig for the models of a preset.
func (h Host) presetConfig(set settings.Set, preset string) engine.Config {
	cfg, models := h.EngineConfig(set), settings.Default().WithPick(preset)
	cfg.Model, cfg.PartialModel = models.Model, models.PartialModel
	return cfg
}

// SetupAuto times this machine, unless an earlier timing stands, fetches the
// best preset for it, and returns the settings with the choice made.
func (h Host) SetupAuto(ctx context.Context, set settings.Set, retime bool) (settings.Set, error) {
	cfg := h.presetConfig(set, settings.PresetBalanced)
	h.announce(cfg, settings.PresetBalanced)
	if _, err := engine.Setup(ctx, cfg); err != nil {
		return set, err
	}
	timing, timed := engine.SavedTiming(cfg)
	if !timed || retime || doubtful(timing) {
		var err error
		if timing, err = engine.Time(ctx, cfg); err != nil {
			return set, fmt.Errorf("time this machine: %w", err)
		}
		if err := timing.Save(cfg); err != nil {
			h.Log.Warn().Msgf("the timing cannot be kept (%v); set CAPTIONS_TIMING to a file that can be written", err)
			return set.WithPick(settings.PresetBalanced), nil
		}
	}
	best := presetFor(timing, set.Threads)
	h.Log.Info().Msgf("this machine (cores: %d) takes %.0f ms for a second of speech with base, "+
		"so it suits --preset %s",
		timing.Machine.Cores, 1000*timing.Cost, best)

	cfg = h.presetConfig(set, best)
	h.announce(cfg, best)
	if _, err := engine.Setup(ctx, cfg); ctx.Err() != nil {
		return set, ctx.Err()
	} else if err != nil {
		h.Log.Warn().Msg(err.Error()) // balanced is there, and serves meanwhile
	}
	return h.Resolve(set), nil
}

// announce says what a preset will download.
func (h Host) announce(cfg engine.Config, preset string) {
	if engine.Downloaded(cfg) {
		return
	}
	h.Log.Info().Msgf("downloading %s (%d MB) for --preset %s; to choose for yourself, press Ctrl-C and give --preset",
		cfg.Model, assets.Megabytes(cfg.Model), preset)
}

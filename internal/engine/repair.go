package engine

import (
	"context"
	"errors"
	"slices"

	"captions/internal/engine/assets"
)

// Verify reads all the cached files that Load would use, and names one that is damaged.
// Any other fault is Load's to tell.
func Verify(ctx context.Context, cfg Config) error {
	cfg.scrutiny = assets.Thorough
	for _, name := range cfg.models() {
		if _, err := install(ctx, cfg.with(name), true); assets.Damaged(err) {
			return err
		}
	}
	return ctx.Err()
}

// RepairCache replaces the damaged files of the chosen models, and of every other in the cache.
func RepairCache(ctx context.Context, cfg Config) error {
	store, err := cfg.store(true)
	if err != nil {
		return err
	}
	names := cfg.models()
	for i, name := range names {
		names[i] = assets.FullName(name)
	}
	names = append(names, store.Models()...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		one := cfg.with(name)
		if assets.Damaged(Verify(ctx, one)) {
			one.Repair, one.scrutiny = true, assets.Thorough
			_, failure := Setup(ctx, one)
			err = errors.Join(err, failure)
		}
	}
	cfg.scrutiny = assets.Thorough
	if _, _, fault := installVoices(ctx, cfg, true); assets.Damaged(fault) {
		cfg.Repair = true
		err = errors.Join(err, SetupVoices(ctx, cfg))
	}
	return err
}

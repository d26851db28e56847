package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"captions/internal/engine/assets"
	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
	"captions/internal/oserror"
)

// Config says what to load, and how.
type Config struct {
	Model        string    // tiny, base (the default), small, a Hugging Face id or a folder
	PartialModel string    // a quicker one for partials; "" is Model
	Runtime      string    // path of the ONNX Runtime library; "" is the bundled or cached one
	Threads      int       // for each decode; 0 chooses
	CacheDir     string    // "" is $CAPTIONS_CACHE, or else captions in the user's cache
	Executable   string    // the captions program, whose archive may bundle the runtime; "" is none
	Progress     io.Writer // for download bars; nil is silent
	Log          zerolog.Logger
	Repair       bool // replace damaged files in the cache, which are otherwise an error

	scrutiny assets.Scrutiny
}

// Files are the paths of what the engine runs on. The licences of a cached
// Runtime and VAD lie beside them.
type Files struct {
	Model   string // the checkpoint's folder
	Runtime string
	VAD     string
}

// An installation is everything that Load needs.
type installation struct {
	Files
	checkpoint assets.Checkpoint
	kind       model.Kind
	graphs     string
}

// Setup fetches and prepares whatever is missing. It uses no network when
// nothing is.
func Setup(ctx context.Context, cfg Config) (Files, error) {
	in, err := install(ctx, cfg, false)
	if err == nil && cfg.PartialModel != "" {
		_, err = install(ctx, cfg.with(cfg.PartialModel), false)
	}
	return in.Files, err
}

// Cached reports whether Load has nothing to fetch or prepare. Damage is left for Load to name.
func Cached(cfg Config) bool {
	cfg.scrutiny = assets.Unchecked
	return !slices.ContainsFunc(cfg.models(), func(name string) bool {
		_, err := install(context.Background(), cfg.with(name), true)
		return err != nil
	})
}

// Downloaded reports whether the checkpoint of Model is in the cache.
func Downloaded(cfg Config) bool {
	cfg.scrutiny = assets.Unchecked
	store, err := cfg.store(true)
	if err == nil {
		_, err = store.Checkpoint(context.Background(), cfg.Model)
	}
	return err == nil
}

func (cfg Config) models() []string {
	if cfg.PartialModel == "" {
		return []string{cmp.Or(cfg.Model, "base")}
	}
	return []string{cmp.Or(cfg.Model, "base"), cfg.PartialModel}
}

// with returns the settings for one model alone.
func (cfg Config) with(model string) Config {
	cfg.Model, cfg.PartialModel = model, ""
	return cfg
}

// SetupRuntime is Setup without a speech model, for packing a release.
// A platform, as in "windows/amd64", asks for another system's.
func SetupRuntime(ctx context.Context, cfg Config, platform string) (files Files, err error) {
	store, err := cfg.store(false)
	store.Platform = platform
	if err == nil {
		err = files.addRuntime(ctx, store, cfg.Runtime)
	}
	return files, err
}

// store also checks the settings, before anything long begins.
func (cfg Config) store(lookOnly bool) (store assets.Store, err error) {
	if cfg.Runtime != "" {
		if info, err := os.Stat(cfg.Runtime); err != nil || info.IsDir() {
			return store, fmt.Errorf("--onnxruntime %s is not a file; give the library's path, or leave the flag out", cfg.Runtime)
		}
	}
	store = assets.Store{
		Dir: cfg.CacheDir, Executable: cfg.Executable, Progress: cfg.Progress,
		LookOnly: lookOnly, Scrutiny: cfg.scrutiny, Repair: cfg.Repair,
	}
	if store.Dir == "" {
		store.Dir, err = assets.DefaultDir()
	}
	return store, err
}

// addRuntime fills in the voice detector and the library, which the user may have given.
func (f *Files) addRuntime(ctx context.Context, store assets.Store, given string) (err error) {
	if given != "" {
		f.Runtime, err = filepath.Abs(given) // a bare name would be sought among the system's libraries
	} else {
		f.Runtime, err = store.Runtime(ctx)
	}
	if err == nil {
		f.VAD, err = store.VAD(ctx)
	}
	return err
}

// start loads the library, and returns its version.
func (f Files) start() (string, error) {
	version, err := onnx.Start(f.Runtime)
	if errors.Is(err, onnx.ErrCutShort) {
		return "", fmt.Errorf("%s is damaged: %w; copy it again from where it came, "+
			"or do without it and run `captions setup`", f.Runtime, err)
	}
	if oserror.MissingDLL(err) {
		return "", errors.New("ONNX Runtime needs Microsoft's Visual C++ runtime, which is not installed; " +
			"get it from https://aka.ms/vs/17/release/vc_redist.x64.exe, or name a recognizer with --server")
	}
	if err != nil {
		return "", fmt.Errorf("start ONNX Runtime from %s: %w; give --onnxruntime a library of version 1.32 or later", f.Runtime, err)
	}
	return version, nil
}

func install(ctx context.Context, cfg Config, lookOnly bool) (in installation, err error) {
	store, err := cfg.store(lookOnly)
	if err != nil {
		return in, err
	}
	if in.checkpoint, err = store.Checkpoint(ctx, cmp.Or(cfg.Model, "base")); err != nil {
		return in, err
	}
	in.Model = in.checkpoint.Dir
	for _, in.kind = range kinds {
		err = in.kind.Check(in.Model)
		if err == nil {
			break
		}
	}
	if err != nil {
		return in, fmt.Errorf("cannot use --model %s: %w", in.checkpoint.Name, err)
	}
	if err := in.addRuntime(ctx, store, cfg.Runtime); err != nil {
		return in, err
	}

	in.graphs = filepath.Join(store.Dir, "graphs", in.checkpoint.Revision+"-"+in.kind.Format)
	err = store.Ensure(ctx, in.graphs, func(partial string) error {
		store.Say("Preparing %s for this machine", in.checkpoint.Name)
		if _, err := in.start(); err != nil {
			return err
		}
		if err := os.MkdirAll(partial, 0o755); err != nil {
			return err
		}
		if err := in.kind.Prepare(ctx, in.Model, partial); err != nil {
			return errors.Join(err, os.RemoveAll(partial))
		}
		return nil
	})
	if assets.Damaged(err) && strings.HasPrefix(in.checkpoint.Revision, "local-") {
		return in, fmt.Errorf("%w, with --model %s", err, in.checkpoint.Name)
	}
	if err != nil && !assets.Damaged(err) {
		return in, fmt.Errorf("prepare model %s: %w", in.checkpoint.Name, err)
	}
	return in, err
}

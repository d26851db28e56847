// Package assets finds the recognizer's files, and fetches what is missing.
//
// A path in the cache exists only once it is complete and checked: it is made
// under another name while a file lock is held, and then renamed. Its
// checksums are kept beside it, so that later damage is found.
package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// ErrMissing is what a Store that may only look returns for a file it lacks.
var ErrMissing = errors.New("not in the cache")

// A Store is a cache folder.
type Store struct {
	// Executable, if set, is the program beside which a release bundles the runtime.
	Executable string
	Dir        string
	Platform   string    // whose runtime is wanted, as in "linux/arm64"; "" for this program's
	Progress   io.Writer // nil is silent
	LookOnly   bool      // neither fetch nor make
	Scrutiny   Scrutiny
	Repair     bool // replace a damaged file, where others name it
}

// DefaultDir is $CAPTIONS_CACHE, or else a folder in the user's cache.
func DefaultDir() (string, error) {
	if dir := os.Getenv("CAPTIONS_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to keep the model in (%w); set CAPTIONS_CACHE to one", err)
	}
	return filepath.Join(dir, "captions"), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Ensure makes path, a file or folder, unless it exists. create is given the
// name to make it under, where an earlier attempt may have left something.
func (s Store) Ensure(ctx context.Context, path string, create func(partial string) error) error {
	return s.ensure(ctx, path, "", create)
}

// ensure is Ensure for a file whose SHA-256 may be known.
func (s Store) ensure(ctx context.Context, path, sha256 string, create func(partial string) error) error {
	fault := s.check(path, sha256)
	unvouched := errors.Is(fault, errNoSums) // it is made again if it can be, and otherwise trusted
	if unvouched && s.LookOnly {
		return nil
	}
	mendable := errors.Is(fault, ErrMissing) || unvouched || Damaged(fault) && s.Repair
	if !mendable || s.LookOnly {
		return fault
	}
	lock := flock.New(path + ".lock")
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		_, err = lock.TryLock()
	}
	defer lock.Close()
	if unvouched && (err != nil || !writable(filepath.Dir(path))) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot write to the cache (%w); set CAPTIONS_CACHE to a writable folder", err)
	}
	if !lock.Locked() {
		s.Say("Waiting for another process that is making %s", filepath.Base(path))
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	if s.check(path, sha256) == nil {
		return nil
	}
	if damage, ok := errors.AsType[*DamagedError](fault); ok {
		s.Say("Replacing %s, which is damaged: %s", damage.Path, damage.How)
	}
	if err := create(path + ".part"); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(path), os.RemoveAll(path+".sums")); err != nil {
		return err
	}
	if err := robustio.Rename(path+".part", path); err != nil {
		return err
	}
	return record(path)
}

func writable(dir string) bool {
	probe, err := os.MkdirTemp(dir, "probe-*")
	return err == nil && os.Remove(probe) == nil
}

// Say writes a line of progress.
func (s Store) Say(format string, args ...any) {
	if s.Progress != nil {
		fmt.Fprintf(s.Progress, format+"\n", args...)
	}
}

// Package assets finds the recognizer's files, and fetches what is missing.
//
// A path in the cache exists only once it is complete and checked: it is made
// under another name while a file lock is held, and then renamed.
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
)

// ErrMissing is what a Store that may only look returns for a file it lacks.
var ErrMissing = errors.New("not in the cache")

// A Store is a cache folder.
type Store struct {
	// Executable, if set, is the program beside which a release bundles the runtime.
	Executable string
	Dir        string
	Progress   io.Writer // nil is silent
	LookOnly   bool      // neither fetch nor write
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
	if exists(path) {
		return nil
	}
	if s.LookOnly {
		return ErrMissing
	}
	lock := flock.New(path + ".lock")
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		_, err = lock.TryLock()
	}
	if err != nil {
		return fmt.Errorf("cannot write to the cache (%w); set CAPTIONS_CACHE to a writable folder", err)
	}
	defer lock.Close()
	if !lock.Locked() {
		s.Say("Waiting for another process that is making %s", filepath.Base(path))
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	if exists(path) {
		return nil
	}
	if err := create(path + ".part"); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// Say writes a line of progress.
func (s Store) Say(format string, args ...any) {
	if s.Progress != nil {
		fmt.Fprintf(s.Progress, format+"\n", args...)
	}
}

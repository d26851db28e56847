// Package filelock lets one process at a time claim a file's name. The lock is
// on a hidden file beside it, so the file itself can be read and replaced freely.
package filelock

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func lockPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
}

// Claim takes path until release is called or the process ends, and reports
// whether it was free. Where there are no locks, every path is free.
func Claim(path string) (release func(), free bool) {
	for {
		lock := flock.New(lockPath(path), flock.SetPermissions(0o666))
		free, err := lock.TryLock()
		if err != nil || !free {
			return func() {}, err != nil
		}
		if !unlinked(lock) {
			return func() { remove(lock) }, true
		}
		lock.Close()
	}
}

// unlinked reports whether the last holder removed the file between our opening and locking it.
func unlinked(lock *flock.Flock) bool {
	held, err := lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(lock.Path())
	return os.IsNotExist(err) || err == nil && !os.SameFile(held, named)
}

func remove(lock *flock.Flock) {
	err := os.Remove(lock.Path())
	lock.Close()
	if err != nil {
		os.Remove(lock.Path()) // Windows removes no open file
	}
}

// Claimed reports whether anyone holds path.
func Claimed(path string) bool {
	lock := flock.New(lockPath(path), flock.SetFlag(os.O_RDONLY)) // by default it would create the file
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

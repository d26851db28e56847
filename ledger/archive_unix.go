//go:build unix

package ledger

import (
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// claim marks f as being written until it is closed, however the process ends.
// Package flock takes the same kind of lock, but only on a handle of its own,
// which closing f would not release.
func claim(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX) // a file system without locks must not stop a run
}

func claimed(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY)) // by default it would create the file
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

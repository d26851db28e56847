// Package testcache keeps go test from repeating a result that rests on files that only a child process read.
package testcache

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// Watch makes the test's cached result depend on the files under root.
func Watch(t testing.TB, root string) {
	t.Helper()
	// go test notes each folder that is opened, with the size and time of all that it holds.
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

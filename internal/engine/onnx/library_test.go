package onnx

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestALibraryThatIsCutShortIsNotLoaded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux's loader needs the check")
	}
	const program = "/bin/sh"
	whole, err := os.ReadFile(program)
	if err = errors.Join(err, checkWhole(program)); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{0, 100, len(whole) / 2, len(whole) - 10} {
		path := filepath.Join(t.TempDir(), "library.so")
		if err := os.WriteFile(path, whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Start(path); !errors.Is(err, ErrCutShort) {
			t.Errorf("%d of %d bytes gave %v", size, len(whole), err)
		}
	}
}

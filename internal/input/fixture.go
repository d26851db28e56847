package input

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	fixtures "captions/audio-fixtures"
	"captions/capture"
)

// A Fixture is audio that stands in for the microphone.
type Fixture struct {
	// Path is a file, "-" for stdin, or the name of an embedded fixture.
	Path     string
	Embedded bool
}

// FindFixture returns the named file. A missing file named like an embedded fixture is that fixture.
func FindFixture(path string) (*Fixture, error) {
	_, err := os.Stat(path)
	if err == nil || path == "-" {
		return &Fixture{Path: path}, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	dir, name := filepath.Split(filepath.Clean(path))
	if slices.Contains(fixtures.Names(), name) && (dir == "" || filepath.Clean(dir) == "audio-fixtures") {
		return &Fixture{Path: name, Embedded: true}, nil
	}
	return nil, fmt.Errorf("%s: no such file; check the path, or use a built-in fixture: %s", path, strings.Join(fixtures.Names(), ", "))
}

// Open decodes the fixture. It cannot open stdin.
func (f *Fixture) Open(raw capture.FileConfig) (*capture.File, error) {
	if !f.Embedded {
		return capture.OpenFile(f.Path, raw)
	}
	r, err := fixtures.FS.Open(f.Path)
	if err != nil {
		return nil, err
	}
	return capture.Decode(r, f.Path, raw)
}

func (f *Fixture) open(path string) (io.ReadCloser, error) {
	if f.Embedded {
		return fixtures.FS.Open(path)
	}
	return os.Open(path)
}

// Hash returns the fixture's SHA-256, or "" for a pipe, which can be read only once.
func (f *Fixture) Hash() (string, error) {
	if info, err := os.Stat(f.Path); !f.Embedded && (f.Path == "-" || err == nil && !info.Mode().IsRegular()) {
		return "", nil
	}
	r, err := f.open(f.Path)
	if err != nil {
		return "", err
	}
	defer r.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

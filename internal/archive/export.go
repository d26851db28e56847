package archive

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"captions/internal/report/export"
	"captions/ledger"
)

// DataFormats are those of Export.
var DataFormats = []string{"csv", "words", "trace"}

// The permissions of a new file. What shows a ledger's contents is as private as
// the ledger, but subtitles are made for other programs and people.
const (
	Private os.FileMode = 0o600
	Shared  os.FileMode = 0o666
)

// Export writes a subject in one of DataFormats.
func (a Archive) Export(w io.Writer, s Subject, format string) error {
	switch format {
	case "trace":
		return exportTrace(w, a.members(s))
	case "words":
		return exportCSV(export.NewWordCSV(w), a.members(s))
	}
	return exportCSV(export.NewCSV(w), a.members(s))
}

func exportCSV(table *export.CSV, members []member) error {
	for _, m := range members {
		run, err := ledger.Load(m.path)
		if err != nil {
			return err
		}
		if err := table.Add(run, m.setting, m.value); err != nil {
			return err
		}
	}
	return table.Close()
}

func exportTrace(w io.Writer, members []member) error {
	trace := export.NewTrace(w)
	for _, m := range members {
		if err := trace.Add(m.path, strings.TrimSpace(m.setting+" "+m.value)); err != nil {
			return err
		}
	}
	return trace.Close()
}

// Replace replaces the file at path only once write has succeeded. It keeps its permissions, and a new one gets mode.
func Replace(path string, mode os.FileMode, write func(io.Writer) error) error {
	target := path
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return writeInto(path, os.O_WRONLY, mode, write) // a pipe or a device
		}
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(target), ".captions-"+rand.Text())
	defer os.Remove(draft)
	err := writeInto(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode, write)
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == draft {
		return fmt.Errorf("cannot write %s: %w", path, failed.Err)
	} else if err != nil {
		return err
	}
	return robustio.Rename(draft, target)
}

// Irreplaceable reports whether path is a ledger, a run's recording or an experiment.
func (a Archive) Irreplaceable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	_, err = ledger.Peek(path)
	id := Subject{Path: path}.Name()
	for _, kept := range []string{a.Path(id), a.Recording(id), a.Store().Path(id)} {
		if other, err := os.Stat(kept); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return err == nil
}

func writeInto(path string, flags int, mode os.FileMode, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

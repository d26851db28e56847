package archive

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"captions/internal/report/export"
	"captions/internal/subtitle"
	"captions/ledger"
)

// Export writes a subject as csv or trace, or a run as srt, vtt or txt.
func (a Archive) Export(w io.Writer, s Subject, format string) error {
	switch format {
	case "csv":
		return exportCSV(w, a.members(s))
	case "trace":
		return exportTrace(w, a.members(s))
	}
	run, err := ledger.Load(s.Path)
	if err != nil {
		return err
	}
	return subtitle.Export(w, format, run, subtitle.LayoutOf(&run.Header))
}

func exportCSV(w io.Writer, members []member) error {
	table := export.NewCSV(w)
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

// Replace replaces the file at path only once write has succeeded.
func Replace(path string, write func(io.Writer) error) error {
	target, mode := path, os.FileMode(0o666)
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
	return os.Rename(draft, target)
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

package subtitle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"captions/internal/filelock"
)

// checkPath finds out whether an output can be written at path, and changes
// nothing. It follows links, which a rename would replace. A special file is a device or a pipe.
func checkPath(path string) (resolved string, special bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", false, cause(err)
	case info.IsDir():
		return "", false, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return path, true, nil
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return "", false, cause(err)
		}
		existing, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return "", false, cause(err)
		}
		existing.Close()
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".captions-*")
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, fmt.Errorf("there is no folder %s", filepath.Dir(path))
	} else if err != nil {
		return "", false, cause(err)
	}
	return path, false, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// cause drops the name of a file that the user did not give.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// takePath claims a file for one run, and returns the name to write. If another
// run has it, that is a numbered name beside it. A file that is left from
// earlier and is larger than limit moves to such a name. warn is told of either.
func takePath(path string, limit int, warn func(string)) (name string, release func(), err error) {
	release, free := filelock.Claim(path)
	if !free {
		name, release = claimNumbered(path)
		warn(fmt.Sprintf("another run is writing %s; this one writes %s", path, name))
		return name, release, nil
	}
	if info, err := os.Stat(path); err != nil || info.Size() <= int64(limit) {
		return path, release, nil // opening it will say what is wrong
	}
	kept, releaseKept := claimNumbered(path)
	defer releaseKept()
	if err := robustio.Rename(path, kept); err != nil {
		release()
		return "", nil, err
	}
	warn(fmt.Sprintf("%s already existed; it is kept as %s", path, kept))
	return path, release, nil
}

// claimNumbered claims, for talk.srt, the first free of talk.1.srt, talk.2.srt and so on.
func claimNumbered(path string) (name string, release func()) {
	ending := filepath.Ext(path)
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ending), n, ending)
		release, free := filelock.Claim(name)
		if _, err := os.Lstat(name); free && err != nil {
			return name, release
		}
		release()
	}
}

// replaceFile gives path new content atomically. A durable file keeps its permissions, and outlasts a power cut.
func replaceFile(path string, content []byte, durable bool) error {
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	draft, err := os.Create(name)
	if err != nil {
		return err
	}
	if info, statErr := os.Stat(path); durable && statErr == nil {
		_ = draft.Chmod(info.Mode().Perm()) // some file systems have none
	}
	if _, err = draft.Write(content); err == nil && durable {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = robustio.Rename(name, path)
	}
	if err != nil {
		os.Remove(name)
	}
	// Windows renames nothing over a file that a player keeps open, but most let it be written.
	if robustio.IsEphemeralError(err) && os.WriteFile(path, content, 0o666) == nil {
		return nil
	}
	return err
}

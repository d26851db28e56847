package ledger

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const extension = ".jsonl"

// ErrNoRun is wrapped by the error of a Find that nothing fits.
var ErrNoRun = errors.New("neither a file nor a run")

// An Archive is a folder with a ledger for each run, named by the run's ID.
// It has no index, so runs that write at once cannot disturb each other.
type Archive struct{ Dir string }

// NewID returns an ID that sorts by time and does not repeat.
func NewID(now time.Time) string {
	return now.UTC().Format("20060102-150405") + "-" + strings.ToLower(rand.Text()[:5])
}

// Path returns where the run's ledger is kept.
func (a Archive) Path(id string) string { return filepath.Join(a.Dir, id+extension) }

// Recording returns where the run's audio is kept, if it was recorded.
func (a Archive) Recording(id string) string { return filepath.Join(a.Dir, id+".wav") }

// Create opens a new ledger. Only its owner may read it: it holds what was said.
func (a Archive) Create(id string) (*os.File, error) {
	if err := os.MkdirAll(a.Dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(a.Path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		claim(f)
	}
	return f, err
}

// Writing reports whether the run's ledger is still open in the process that created it.
func (a Archive) Writing(id string) bool { return claimed(a.Path(id)) }

// Remove deletes a run's ledger and its recording, unless the run is still going.
func (a Archive) Remove(id string) error {
	if !filepath.IsLocal(id) || filepath.Base(id) != id {
		return fmt.Errorf("%q is not the ID of a run", id)
	}
	if a.Writing(id) {
		return fmt.Errorf("run %s is still being written; stop it first", id)
	}
	if _, err := os.Lstat(a.Path(id)); err != nil {
		return err
	}
	// The recording goes first: without its ledger, nothing would find it again.
	if err := os.Remove(a.Recording(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Remove(a.Path(id))
}

// Holds returns the ID of the ledger at path, and whether it lies in the archive.
func (a Archive) Holds(path string) (string, bool) {
	id, isLedger := strings.CutSuffix(filepath.Base(path), extension)
	own, ownErr := os.Stat(a.Dir)
	folder, err := os.Stat(filepath.Dir(path))
	return id, isLedger && ownErr == nil && err == nil && os.SameFile(own, folder)
}

// An Entry is what the first and last lines of a ledger say.
type Entry struct {
	// ID is the file's name, which is the header's ID unless the file was renamed.
	ID       string
	Path     string
	Size     int64
	Header   Header
	Duration time.Duration
	// End is nil when the run was cut short or is still going.
	End *End
}

// List returns the runs, oldest first, and an error for each damaged file.
func (a Archive) List() (entries []Entry, damaged []error, err error) {
	ids, err := a.IDs()
	if err != nil {
		return nil, nil, err
	}
	peeked, failures := make([]Entry, len(ids)), make([]error, len(ids))
	var readers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for first := range stride {
		readers.Go(func() {
			for i := first; i < len(ids); i += stride {
				peeked[i], failures[i] = Peek(a.Path(ids[i]))
			}
		})
	}
	readers.Wait()
	for i, err := range failures {
		switch {
		case err == nil:
			entries = append(entries, peeked[i])
		case errors.Is(err, fs.ErrNotExist), a.Writing(ids[i]): // just removed, or its header is yet to come
		default:
			damaged = append(damaged, err)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.Header.Started.Compare(b.Header.Started), cmp.Compare(a.Path, b.Path))
	})
	return entries, damaged, nil
}

// Find returns the path of a ledger given "last", a path, an ID, or a part of
// an ID that fits one run only.
func (a Archive) Find(ref string) (string, error) {
	if strings.EqualFold(ref, "last") {
		return a.last()
	}
	if info, err := os.Stat(ref); err == nil && !info.IsDir() {
		return ref, nil
	}
	ids, err := a.IDs()
	if err != nil {
		return "", err
	}
	if slices.Contains(ids, ref) {
		return a.Path(ref), nil
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return ref == "" || !strings.Contains(strings.ToLower(id), strings.ToLower(ref)) })
	if len(ids) > 1 { // a talk's first input, which has the shortest ID, stands for the others
		shortest := slices.MinFunc(ids, func(a, b string) int { return len(a) - len(b) })
		first, _ := Peek(a.Path(shortest)) // a damaged ledger stands for no other
		ids = slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(first.Header.Others(), id) })
	}
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("%q is %w in %s; `captions runs list` shows the runs", ref, ErrNoRun, a.Dir)
	case 1:
		return a.Path(ids[0]), nil
	}
	return "", fmt.Errorf("%q fits %d runs, such as %s and %s; give more of the ID", ref, len(ids), ids[0], ids[1])
}

func (a Archive) last() (string, error) {
	entries, _, err := a.List()
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return "", fmt.Errorf("no runs in %s yet; `captions demo` makes one", a.Dir)
	}
	return entries[len(entries)-1].Path, nil
}

// IDs lists the ledgers by name, without reading them.
func (a Archive) IDs() ([]string, error) {
	files, err := os.ReadDir(a.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the archive: %w; --archive names its folder", err)
	}
	var ids []string
	for _, f := range files {
		if id, ok := strings.CutSuffix(f.Name(), extension); ok && !f.IsDir() && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Peek reads a ledger's two ends, whatever its size.
func Peek(path string) (Entry, error) {
	f, err := os.Open(path)
	if err != nil {
		return Entry{}, err
	}
	defer f.Close()
	entry := Entry{ID: strings.TrimSuffix(filepath.Base(path), extension), Path: path}
	err = Read(f, func(e Event) bool {
		entry.Header = *e.Header
		return false
	})
	if err == nil {
		err = entry.readTail(f)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", path, err)
	}
	return entry, nil
}

func (entry *Entry) readTail(f *os.File) (err error) {
	if entry.Size, err = f.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	// An end event is short, and is nearly always the last line.
	for _, size := range []int64{512, 64 << 10} {
		tail := make([]byte, min(entry.Size, size))
		if _, err := f.ReadAt(tail, entry.Size-int64(len(tail))); err != nil {
			return err
		}
		for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			if e, err := parseEvent(line); err == nil {
				entry.Duration, entry.End = e.T.Duration(), e.End
				return nil
			}
		}
	}
	// The tail has no event as it stands: the file is UTF-16, or damaged.
	return Read(io.NewSectionReader(f, 0, entry.Size), func(e Event) bool {
		entry.Duration, entry.End = e.T.Duration(), e.End
		return true
	})
}

package experiments

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"captions/internal/filelock"
	"captions/ledger"
)

const extension = ".json"

// ErrNotFound is wrapped by the error of a Find that nothing fits.
var ErrNotFound = errors.New("no such experiment")

// isID keeps an ID that was read from a file from leading out of the archive.
var isID = regexp.MustCompile(`^[\w-]+$`).MatchString

// A Store keeps a file for each experiment, in a folder of the archive that holds their runs.
type Store struct{ Archive ledger.Archive }

func (s Store) dir() string { return filepath.Join(s.Archive.Dir, "experiments") }

// Path returns where an experiment is kept.
func (s Store) Path(id string) string { return filepath.Join(s.dir(), id+extension) }

// Save replaces the experiment's file in one step, so that a kill leaves the old one or the new.
func (s Store) Save(r *Record) error {
	if err := s.write(r); err != nil {
		return fmt.Errorf("cannot write to the archive: %w; --archive names another folder", err)
	}
	return nil
}

func (s Store) write(r *Record) error {
	if !isID(r.ID) {
		return fmt.Errorf("%q is no ID for an experiment", r.ID)
	}
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.dir(), "."+r.ID+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(r), f.Sync(), f.Close()); err != nil {
		return err
	}
	return robustio.Rename(f.Name(), s.Path(r.ID))
}

// Load reads the experiment with exactly that ID.
func (s Store) Load(id string) (*Record, error) {
	f, err := os.Open(s.Path(id))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r := &Record{}
	err = json.NewDecoder(transform.NewReader(f, unicode.BOMOverride(transform.Nop))).Decode(r)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path(id), err)
	}
	return r, nil
}

// List returns the experiments, oldest first, and an error for each damaged file.
func (s Store) List() (records []*Record, damaged []error, err error) {
	ids, err := s.ids()
	for _, id := range ids {
		if r, err := s.Load(id); err != nil {
			damaged = append(damaged, err)
		} else {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	return records, damaged, err
}

// Find loads the experiment given "last", an ID, or a part of an ID that fits one only.
func (s Store) Find(ref string) (*Record, error) {
	if strings.EqualFold(ref, "last") {
		return s.last()
	}
	ids, err := s.ids()
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return ref == "" || !strings.Contains(id, strings.ToLower(ref))
	})
	switch len(ids) {
	case 0:
		return nil, fmt.Errorf("%w as %q in %s; `captions runs list` shows what there is", ErrNotFound, ref,
			s.Archive.Dir)
	case 1:
		return s.Load(ids[0])
	}
	return nil, fmt.Errorf("%q fits %d experiments, such as %s and %s; give more of the ID", ref, len(ids), ids[0],
		ids[1])
}

func (s Store) last() (*Record, error) {
	records, damaged, err := s.List()
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, errors.Join(append(damaged,
			fmt.Errorf("%w in %s yet; `captions replay` makes one", ErrNotFound, s.Archive.Dir))...)
	}
	return records[len(records)-1], nil
}

// Running reports whether some process is making the experiment's runs, or is between two of them.
func (s Store) Running(id string) bool { return isID(id) && filelock.Claimed(s.Path(id)) }

// claim marks the experiment as in use until release is called.
func (s Store) claim(id string) (release func(), err error) {
	if !isID(id) {
		return nil, fmt.Errorf("%q is no ID for an experiment", id)
	}
	release, free := filelock.Claim(s.Path(id))
	if !free {
		return nil, fmt.Errorf("experiment %s is still running; stop it first", id)
	}
	return release, nil
}

// begin is claim for an experiment that may not be stored yet.
func (s Store) begin(id string) (release func(), err error) {
	_ = os.MkdirAll(s.dir(), 0o700) // saving will say what is wrong
	return s.claim(id)
}

// Remove deletes an experiment with its runs, or nothing if any of it is in use.
func (s Store) Remove(r *Record) error {
	if r == nil {
		return ErrNotFound
	}
	release, err := s.claim(r.ID)
	if err != nil {
		return err
	}
	defer release()
	if slices.ContainsFunc(r.RunIDs(), s.Archive.Writing) {
		return fmt.Errorf("a run of experiment %s is still being written; stop it first", r.ID)
	}
	for _, id := range r.RunIDs() {
		if err := s.Archive.Remove(id); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Remove(s.Path(r.ID))
}

func (s Store) ids() ([]string, error) {
	paths, err := fs.Glob(os.DirFS(s.dir()), "*"+extension)
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, extension)
	}
	return paths, err
}

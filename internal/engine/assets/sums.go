package assets

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A DamagedError names a file in the cache that is not as it was made.
type DamagedError struct{ Path, How string }

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged: %s; run `captions setup` to replace it", e.Path, e.How)
}

// Damaged reports whether err is about a damaged file.
func Damaged(err error) bool { return errors.As(err, new(*DamagedError)) }

// Scrutiny is how closely a Store looks at the files that it has.
type Scrutiny int

// The degrees of Scrutiny.
const (
	// Quick reads every file but a checkpoint's weights, which are large and mostly
	// unused. Those are read only if their size or time has changed.
	Quick Scrutiny = iota
	Thorough
	Unchecked
)

// errNoSums is for a folder that was made without a record of its files.
var errNoSums = errors.New("it has no checksums")

// A sum is what a file was when it was known to be right.
type sum struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified_ns"`
	CRC      uint32 `json:"crc32c"`
}

// sums are kept beside a path: by name for a folder's files, and under "" for a file.
type sums map[string]sum

func readSums(path string) (all sums) {
	data, err := os.ReadFile(path + ".sums")
	if err != nil || json.Unmarshal(data, &all) != nil {
		return nil
	}
	return all
}

// keep may fail, as in a cache that is read-only. That costs a later check its speed.
func (all sums) keep(path string) {
	data, _ := json.Marshal(all)
	file, err := os.CreateTemp(filepath.Dir(path), "sums-*")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if errors.Join(err, file.Chmod(0o644), file.Close()) == nil {
		_ = os.Rename(file.Name(), path+".sums")
	}
}

// sumOf reads a file, into also as well.
func sumOf(path string, also ...hash.Hash) (sum, error) {
	file, err := os.Open(path)
	if err != nil {
		return sum{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return sum{}, err
	}
	crc := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	writers := []io.Writer{crc}
	for _, h := range also {
		writers = append(writers, h)
	}
	size, err := io.Copy(io.MultiWriter(writers...), file)
	return sum{size, info.ModTime().UnixNano(), crc.Sum32()}, err
}

// record takes a file, or a folder's files, to be right.
func record(path string) error {
	names := []string{""}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	all := sums{}
	for _, name := range names {
		var err error
		if all[name], err = sumOf(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	all.keep(path)
	return nil
}

// check holds a path against its sums, and where those are absent or differ, against its SHA-256 if that is known.
func (s Store) check(path, wantSHA256 string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ErrMissing
	case s.Scrutiny == Unchecked:
		return nil
	}
	all := readSums(path)
	if len(all) > 0 {
		err = s.compare(path, all)
		if !Damaged(err) || wantSHA256 == "" {
			return err
		}
	}
	switch {
	case info.IsDir():
		return errNoSums
	case wantSHA256 == "":
		return record(path)
	}
	digest := sha256.New()
	found, readErr := sumOf(path, digest)
	switch {
	case readErr != nil:
		return readErr
	case hex.EncodeToString(digest.Sum(nil)) == wantSHA256:
		sums{"": found}.keep(path)
		return nil
	case err != nil:
		return err
	}
	return &DamagedError{path, "its SHA-256 is not that of the published file"}
}

func (s Store) compare(path string, all sums) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		file, want := filepath.Join(path, name), all[name]
		info, err := os.Stat(file)
		switch {
		case err != nil:
			return &DamagedError{file, "it is gone"}
		case info.Size() != want.Size:
			return &DamagedError{file, fmt.Sprintf("it has %d bytes, not %d", info.Size(), want.Size)}
		case s.Scrutiny == Quick && filepath.Ext(file) == ".safetensors" && info.ModTime().UnixNano() == want.Modified:
			continue
		}
		found, err := sumOf(file)
		if err != nil {
			return err
		}
		intact := found.CRC == want.CRC
		if !intact {
			found = sum{Size: want.Size, CRC: want.CRC} // without a time, a quick check reads it too
		}
		if found != want {
			all[name] = found
			all.keep(path)
		}
		if !intact {
			return &DamagedError{file, "its contents have changed"}
		}
	}
	return nil
}

package glossary

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	// largestFile holds some 200,000 entries.
	largestFile = 4 << 20
	// pollPeriod is also how long a changed file must rest, lest half of a save be taken for the whole.
	pollPeriod = 250 * time.Millisecond
)

// A File is a glossary on disk.
type File struct {
	Path string
	// read is the file as it was when last read, or nil if it was not there.
	read os.FileInfo
}

// Load reads the file.
func (f *File) Load() (g *Glossary, err error) {
	f.read, _ = os.Stat(f.Path) // opening it gives the error
	text, _, err := readText(f.Path)
	if err == nil {
		g, err = Parse(text)
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("%w; --glossary names a text file of names and pairs", failure.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("glossary %s: %w", f.Path, err)
	}
	return g, nil
}

// Watch loads the file again after each change, until ctx ends. It goes by the
// path, so it follows an editor that saves by renaming.
func (f *File) Watch(ctx context.Context, loaded func(*Glossary, error)) {
	if f.read != nil && !f.read.Mode().IsRegular() {
		return // a pipe can be read only once
	}
	tick := time.NewTicker(pollPeriod)
	defer tick.Stop()
	for last := f.read; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		now, _ := os.Stat(f.Path)
		if same(now, last) && !same(now, f.read) {
			loaded(f.Load())
		}
		last = now
	}
}

func same(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// Append adds a line in the file's own encoding and line ends, unless it is the last already.
func (f *File) Append(line string) error {
	if info, err := os.Stat(f.Path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a file")
	}
	text, encoded, err := readText(f.Path)
	if lines := linesOf(strings.TrimSpace(text)); err != nil || lines[len(lines)-1] == line {
		return err
	}
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") {
		line = end + line
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = io.WriteString(encoded.NewEncoder().Writer(file), line+end)
	return errors.Join(err, file.Close())
}

func readText(path string) (string, encoding.Encoding, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return "", nil, err
	}
	if len(data) > largestFile {
		return "", nil, fmt.Errorf("it is larger than %d MiB; keep the entries that this talk needs", largestFile>>20)
	}
	encoded := encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		encoded = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		encoded = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	data, err = encoded.NewDecoder().Bytes(data)
	return strings.TrimPrefix(string(data), "\ufeff"), encoded, err
}

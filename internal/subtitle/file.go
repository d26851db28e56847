package subtitle

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"captions/ledger"
)

// A rewriter is a regular file.
type rewriter interface {
	io.WriterAt
	Truncate(size int64) error
}

// A File writes a run as SRT, VTT or Text. A regular file is whole after each
// utterance. A stream cannot be corrected, so it gets cues once they are settled.
type File struct {
	format string
	// open is called when the run starts.
	open     func() error
	stream   io.Writer
	file     rewriter
	close    func() error
	document *document

	// settled is the length of the file's part that will not change, and tail the rest.
	settled int64
	tail    []byte
	// unwritten is settled text that is not in the file yet.
	unwritten []byte
	err       error
}

// NewStream returns a File that writes to w.
func NewStream(w io.Writer, format string) *File {
	return &File{format: format, stream: w, open: func() error { return nil }}
}

// NewFile checks that path can be written, but leaves it alone until the run
// starts. Then a file with anything in it is renamed, and one that another run
// is writing is left to that run; warn is told of either.
func NewFile(path, format string, warn func(string)) (*File, error) {
	path, special, err := checkPath(path)
	if err != nil {
		return nil, err
	}
	f := &File{format: format}
	f.open = func() (err error) {
		name, release := path, func() {}
		if !special {
			name, release, err = takePath(path, 0, warn)
		}
		if err != nil {
			return err
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			release()
			return err
		}
		f.close = func() error {
			defer release()
			return file.Close()
		}
		if special {
			f.stream = file
		} else {
			f.file = file
		}
		return nil
	}
	return f, nil
}

// Show implements Output.
func (f *File) Show(u *Update) error {
	begins, ends := u.Event.Type == ledger.TypeHeader, u.Event.Type == ledger.TypeEnd
	if !begins && !ends && len(u.Timed) == 0 {
		return nil
	}
	if begins {
		f.document = newDocument(f.format, u.Layout)
		f.unwritten = f.document.header()
	}
	for i := range u.Timed {
		f.unwritten = f.document.add(f.unwritten, &u.Timed[i])
	}
	if f.stream == nil && f.file == nil {
		f.err = f.open()
	}
	switch {
	case f.file != nil:
		f.err = f.rewriteTail()
	case f.stream != nil:
		f.err = f.flush(ends)
	}
	if ends && f.close != nil {
		f.err = errors.Join(f.err, f.close())
	}
	return f.err
}

// Err says why, when the run has ended, the file is incomplete.
func (f *File) Err() error { return f.err }

func (f *File) flush(all bool) error {
	if all {
		f.unwritten = f.document.tail(f.unwritten)
	}
	if len(f.unwritten) == 0 {
		return nil
	}
	n, err := f.stream.Write(f.unwritten)
	f.unwritten = slices.Delete(f.unwritten, 0, n)
	return err
}

// rewriteTail changes the file in one write, so that it is valid whenever the
// process is killed. If that fails it puts the old tail back, to try again later.
func (f *File) rewriteTail() error {
	next := f.document.tail(slices.Clone(f.unwritten))
	blanks := bytes.Repeat([]byte("\n"), max(0, len(f.tail)-len(next)))
	if _, err := f.file.WriteAt(append(next, blanks...), f.settled); err != nil {
		// These need no new space; if they fail even so, err is still the news.
		_ = f.file.Truncate(f.settled + int64(len(f.tail)))
		_, _ = f.file.WriteAt(f.tail, f.settled)
		return err
	}
	f.settled += int64(len(f.unwritten))
	f.tail, f.unwritten = next[len(f.unwritten):], nil
	if len(blanks) == 0 {
		return nil
	}
	return f.file.Truncate(f.settled + int64(len(f.tail)))
}

package subtitle

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"captions/ledger"
)

// inPlaceLimit is how many bytes at the end of a file may be overwritten. A change further back replaces the file.
const inPlaceLimit = 4096

// A rewriter is a regular file.
type rewriter interface {
	io.WriterAt
	Truncate(size int64) error
	// replace gives the file other content at one stroke, or leaves it as it was.
	replace(content []byte) error
}

// A File writes a track as SRT, VTT or Text. A regular file is whole after each
// utterance and edit. A stream cannot be corrected, so it gets cues once they are settled.
type File struct {
	format, track string
	// open is called when the run starts.
	open     func() error
	stream   io.Writer
	file     rewriter
	close    func() error
	talk     Talk
	document *document

	// content is what the file holds. Its first agreed bytes, or those sent to a stream, are the document's.
	content []byte
	agreed  int
	err     error
}

// NewStream returns a File that writes to w. With the track Both it writes only at the end.
func NewStream(w io.Writer, format, track string) *File {
	return &File{format: format, track: track, stream: w}
}

// NewFile checks that path can be written, but leaves it alone until the run
// starts. Then a file with anything in it is renamed, and one that another run
// is writing is left to that run; warn is told of either.
func NewFile(path, format, track string, warn func(string)) (*File, error) {
	path, special, err := checkPath(path)
	if err != nil {
		return nil, err
	}
	f := &File{format: format, track: track}
	f.open = func() (err error) {
		name, release := path, func() {}
		if !special {
			name, release, err = takePath(path, 0, warn)
		}
		if err != nil {
			return err
		}
		file := &diskFile{path: name}
		if err := file.open(); err != nil {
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
	if begins {
		f.document = newDocument(&f.talk, f.format, f.track, u.Layout)
	}
	if f.talk.Add(&u.Update); !begins && !ends && !f.document.stale() {
		return nil
	}
	if f.stream == nil && f.file == nil {
		f.err = f.open()
	}
	switch {
	case f.file != nil:
		f.err = f.rewrite()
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
	if f.track == Both {
		if !all {
			return nil
		}
		return f.talk.Write(f.stream, f.format, Both, f.document.layout)
	}
	f.document.extend()
	unsent := slices.Clip(f.document.settled[f.agreed:])
	if all {
		unsent = f.document.tail(unsent)
	}
	if len(unsent) == 0 {
		return nil
	}
	n, err := f.stream.Write(unsent)
	f.agreed += n
	return err
}

// rewrite brings the file up to date so that it is valid whenever the process is killed.
// If that fails the file is as it was, to try again later.
func (f *File) rewrite() (err error) {
	f.agreed = min(f.agreed, f.document.update())
	at, next := f.agreed, f.document.tail(slices.Clone(f.document.settled[f.agreed:]))
	for at < len(f.content) && len(next) > 0 && f.content[at] == next[0] {
		at, next = at+1, next[1:]
	}
	if len(f.content)-at > inPlaceLimit {
		err = f.file.replace(slices.Concat(f.content[:at], next))
	} else {
		err = f.overwrite(at, next)
	}
	if err == nil {
		f.content, f.agreed = append(f.content[:at], next...), len(f.document.settled)
	}
	return err
}

// overwrite changes the end of the file in one write.
func (f *File) overwrite(at int, next []byte) error {
	old := f.content[at:]
	blanks := bytes.Repeat([]byte("\n"), max(0, len(old)-len(next)))
	_, err := f.file.WriteAt(slices.Concat(next, blanks), int64(at))
	if err == nil && len(blanks) > 0 {
		err = f.file.Truncate(int64(at + len(next)))
	}
	if err != nil {
		// These need no new space; if they fail even so, err is still the news.
		_ = f.file.Truncate(int64(len(f.content)))
		_, _ = f.file.WriteAt(old, int64(at))
	}
	return err
}

type diskFile struct {
	*os.File
	path string
}

func (d *diskFile) open() (err error) {
	d.File, err = os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE, 0o666)
	return err
}

func (d *diskFile) replace(content []byte) error {
	d.Close() // Windows renames nothing over an open file
	err := replaceFile(d.path, content, true)
	return errors.Join(err, d.open())
}

package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	defaultEncoding = "s16le"
	// readBuffer exceeds the largest unit of any codec.
	readBuffer = 1 << 16
)

// FileConfig says how to read a file. The zero value takes all channels of the
// default track, and input without a header as 16 kHz mono s16le.
type FileConfig struct {
	// These describe input that turns out to have no header.
	Rate, Channels int
	Encoding       string // one of RawEncodings

	// Track picks an audio track, and Channel one of its channels. They count from 1.
	Track, Channel int

	// Untrusted admits only containers that hold their own audio, so that a
	// stranger's file cannot make ffmpeg open another.
	Untrusted bool
}

// Raw is a FileConfig.
//
// Deprecated: Use FileConfig.
type Raw = FileConfig

// A File is Audio decoded from a file or a stream, a buffer at a time.
// Close and Warnings may be called while another goroutine reads.
type File struct {
	name      string
	path      string // set if the file can be opened again
	format    Format
	codec     codec
	foreign   string // name of the format that ffmpeg decodes
	track     int
	channel   int // 0 for all
	length    time.Duration
	claimed   time.Duration // by a container that ffmpeg reads
	promised  time.Duration // likewise, if the claim is for the audio alone
	untrusted bool
	pipe      bool
	raw       bool
	cleanups  []func() error

	in       *bufio.Reader
	size     int64 // bytes of audio that the header promises, or unknownSize
	consumed int64
	lead     int64 // samples of silence still due before the track starts
	buf      []float32
	decoded  []float32 // the unread end of buf
	err      error
	finish   func() error // reports how ffmpeg ended

	mu       sync.Mutex
	warnings []string
}

// OpenFile opens an audio file, which is recognized by its content.
func OpenFile(path string, cfg FileConfig) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, cleanups: []func() error{file.Close}}
	stat, err := file.Stat()
	switch {
	case err != nil:
	case stat.IsDir():
		err = errors.New("this is a directory; name an audio file")
	case stat.Mode().IsRegular():
		f.path = path
		fallthrough
	default:
		err = f.open(file, cfg)
	}
	return f.opened(err)
}

// Decode is OpenFile for a stream, which it does not close. It waits for the
// first bytes. The name appears in errors.
func Decode(r io.Reader, name string, cfg FileConfig) (*File, error) {
	f := &File{name: name}
	return f.opened(f.open(r, cfg))
}

func (f *File) opened(err error) (*File, error) {
	if err == nil {
		err = f.checkChannel()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.name, err), f.Close())
	}
	return f, nil
}

func (f *File) checkChannel() error {
	if f.channel > f.format.Channels {
		return fmt.Errorf("there is no channel %d; the audio has %d", f.channel, f.format.Channels)
	}
	if f.channel == 0 && f.format.Channels > 2 {
		f.warn("its %d channels are mixed into one; --channel takes one alone", f.format.Channels)
	}
	return nil
}

func (f *File) open(source io.Reader, cfg FileConfig) error {
	r := bufio.NewReaderSize(source, readBuffer)
	if _, err := r.Peek(1); errors.Is(err, io.EOF) {
		return errors.New("the input is empty, so there is no audio to read")
	} else if err != nil {
		return err
	}
	f.track, f.channel = max(0, cfg.Track), max(0, cfg.Channel)
	f.pipe, f.untrusted = bytesLeft(source) == unknownSize, cfg.Untrusted
	cfg.Encoding = cmp.Or(strings.ToLower(cfg.Encoding), defaultEncoding)
	var err error
	switch found := sniff(r, cfg.Encoding); found.kind {
	case notAudio:
		return fmt.Errorf("this is %s, not audio; give a WAV file, raw PCM, or audio or video that ffmpeg reads", found.name)
	case media:
		head, _ := r.Peek(r.Buffered())
		return f.openWithFFmpeg(r, head, found)
	case wave:
		err = f.readWAVHeader(r)
	case headerless:
		err = f.openRaw(r, cfg)
	}
	if foreign, ok := errors.AsType[*foreignCodecError](err); ok {
		whole := io.MultiReader(bytes.NewReader(foreign.header), r)
		return f.openWithFFmpeg(whole, foreign.header, content{name: foreign.name})
	} else if err != nil {
		return err
	}
	if f.track > 1 {
		return fmt.Errorf("there is no audio track %d; this file has only one", f.track)
	}
	size := f.size
	if left := bytesLeft(source); left != unknownSize {
		size = left + int64(r.Buffered())
		if f.size != unknownSize {
			size = min(size, f.size)
		}
	}
	f.length = max(0, durationOf(f.framesIn(max(size, 0)), f.format.Rate))
	return nil
}

// bytesLeft returns how much of r is unread, or unknownSize.
func bytesLeft(r io.Reader) int64 {
	if memory, ok := r.(*bytes.Reader); ok {
		return int64(memory.Len())
	}
	if file, ok := r.(interface {
		fs.File
		io.Seeker
	}); ok {
		stat, statErr := file.Stat()
		at, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && stat.Mode().IsRegular() {
			return stat.Size() - at
		}
	}
	return unknownSize
}

func (f *File) openRaw(r *bufio.Reader, cfg FileConfig) (err error) {
	f.in, f.size, f.raw = r, unknownSize, true
	f.format = Format{Rate: cmp.Or(cfg.Rate, Rate), Channels: cmp.Or(cfg.Channels, 1)}
	if err := f.format.check(); err != nil {
		return err
	}
	f.warn("no header, so it is read as raw PCM: %s, %d Hz, %d-channel", cfg.Encoding, f.format.Rate, f.format.Channels)
	f.codec, err = pcmCodec(cfg.Encoding, f.format.Channels)
	return err
}

// IsRaw reports whether the input had no header, so that its format is the caller's word.
func (f *File) IsRaw() bool { return f.raw }

// Format returns the file's own rate, and its channel count unless one was picked.
func (f *File) Format() Format {
	if f.channel > 0 {
		return Format{Rate: f.format.Rate, Channels: 1}
	}
	return f.format
}

// Encoding names how samples are stored, such as "pcm_s16le" or "FLAC (ffmpeg)".
func (f *File) Encoding() string {
	if f.foreign != "" {
		return f.foreign + " (ffmpeg)"
	}
	return f.codec.name
}

// Length returns how long the audio lasts, or 0 if that is unknown.
func (f *File) Length() time.Duration { return f.length }

// ClaimedLength is Length or, failing that, what the container states, if it does.
func (f *File) ClaimedLength() time.Duration { return cmp.Or(f.length, f.claimed) }

// IsPipe reports whether the input is a pipe or device, whose reads may wait
// for ever. Such a file belongs in Piped.
func (f *File) IsPipe() bool { return f.pipe }

// Warnings lists damage found and guesses made. It is complete after io.EOF.
func (f *File) Warnings() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.warnings)
}

func (f *File) warn(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); !slices.Contains(f.warnings, warning) {
		f.warnings = append(f.warnings, warning)
	}
}

// Read implements Audio. On a pipe it returns what has arrived.
func (f *File) Read(interleaved []float32) (int, error) {
	if f.in == nil {
		return 0, fs.ErrInvalid
	}
	room := len(interleaved) - len(interleaved)%f.Format().Channels
	if room == 0 {
		return 0, io.ErrShortBuffer
	}
	if f.lead > 0 {
		silence := atMost(interleaved[:room], f.lead)
		clear(silence)
		f.lead -= int64(len(silence))
		return len(silence), nil
	}
	if len(f.decoded) == 0 && f.err == nil {
		f.err = f.decodeMore()
		if f.err != nil && !errors.Is(f.err, io.EOF) {
			f.err = fmt.Errorf("%s: %w", f.name, f.err)
		}
	}
	if len(f.decoded) == 0 {
		return 0, f.err
	}
	n := copy(interleaved[:room], f.decoded)
	f.decoded = f.decoded[n:]
	return n, nil
}

func (f *File) decodeMore() error {
	unit, left := int64(f.codec.bytes), int64(math.MaxInt64)
	if f.size != unknownSize {
		left = f.size - f.consumed
	}
	if left < unit {
		return io.EOF
	}
	if _, err := f.in.Peek(int(unit)); errors.Is(err, io.EOF) {
		return f.endOfInput()
	} else if err != nil {
		return err
	}
	n := min(int64(f.in.Buffered()), left) / unit * unit
	units, _ := f.in.Peek(int(n)) // already buffered
	f.buf = pickChannel(f.codec.decode(f.buf[:0], units), f.format.Channels, f.channel)
	damaged := false
	for i, s := range f.buf {
		if !(s >= -maxFloat && s <= maxFloat) { // true of NaN too
			f.buf[i], damaged = 0, true
		}
	}
	if damaged {
		f.warn("some samples are not numbers or are absurdly large; they are read as silence")
	}
	f.decoded = f.buf
	f.consumed += n
	_, err := f.in.Discard(int(n))
	return err
}

func (f *File) endOfInput() error {
	switch {
	case f.finish != nil:
		return cmp.Or(f.finish(), io.EOF)
	case f.size != unknownSize:
		f.warn("truncated: the header promises %d frames, but %d are present", f.framesIn(f.size), f.framesIn(f.consumed))
	case f.in.Buffered() > 0:
		f.warn("truncated: the audio ends in the middle of a frame")
	}
	return io.EOF
}

func (f *File) framesIn(size int64) int64 {
	return size / int64(f.codec.bytes) * int64(f.codec.frames)
}

// Close releases the file and stops ffmpeg, if it runs.
func (f *File) Close() error {
	var err error
	for _, cleanup := range slices.Backward(f.cleanups) {
		err = errors.Join(err, cleanup())
	}
	f.cleanups = nil
	return err
}

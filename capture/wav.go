package capture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// WAV format tags.
const (
	tagPCM        = 0x0001
	tagFloat      = 0x0003
	tagALaw       = 0x0006
	tagMuLaw      = 0x0007
	tagIMA        = 0x0011
	tagExtensible = 0xFFFE
)

var foreignTags = map[int]string{0x0002: "Microsoft ADPCM", 0x0011: "IMA ADPCM", 0x0031: "GSM", 0x0050: "MP2", 0x0055: "MP3"}

const (
	unknownSize = -1
	// maxHeaderChunk bounds the chunks that are read rather than skipped.
	maxHeaderChunk = 1 << 16
)

// A foreignCodecError is a sound WAV in an encoding that is left to ffmpeg.
type foreignCodecError struct {
	name   string
	header []byte // stands in for the bytes consumed, since a pipe cannot rewind
}

func (e *foreignCodecError) Error() string { return e.name }

func isWAV(head []byte) bool {
	return len(head) >= 4 && slices.Contains([]string{"RIFF", "RIFX", "RF64", "BW64"}, string(head[:4])) &&
		(len(head) < 12 || string(head[8:12]) == "WAVE")
}

// readWAVHeader reads up to the first sample. The RIFF size is ignored, as
// writers often get it wrong.
func (f *File) readWAVHeader(r *bufio.Reader) error {
	var order binary.ByteOrder = binary.LittleEndian
	if magic, _ := r.Peek(4); string(magic) == "RIFX" {
		order = binary.BigEndian
	}
	size64 := int64(unknownSize)
	var riff [12]byte
	_, err := io.ReadFull(r, riff[:])
	for err == nil {
		var header [8]byte
		if _, err = io.ReadFull(r, header[:]); err != nil {
			break
		}
		id, size := string(header[:4]), int64(order.Uint32(header[4:]))
		switch {
		case id == "data" && f.codec.decode == nil:
			return errors.New("the WAV has audio before its fmt chunk; export it again")
		case id == "data":
			f.in, f.size = r, dataSize(size, size64)
			if size == 0 && holdsOnlyChunks(r, order) {
				f.size = 0
			}
			return nil
		case header[0] < ' ' || (id == "fmt " || id == "ds64") && (size < 16 || size > maxHeaderChunk):
			return fmt.Errorf("the WAV header is damaged at a chunk %q of %d bytes; export it again", id, size)
		case id == "fmt " || id == "ds64":
			body := make([]byte, size)
			if _, err = io.ReadFull(r, body); err != nil {
				break
			}
			if id == "ds64" {
				size64 = int64(order.Uint64(body[8:]))
			} else if err := f.readWAVFormat(body, order, slices.Concat(riff[:], header[:], body)); err != nil {
				return err
			}
		default:
			_, err = io.CopyN(io.Discard, r, size)
		}
		// Some writers leave out the byte that pads a chunk to an even size.
		if next, _ := r.Peek(int(size % 2)); err == nil && len(next) == 1 && next[0] == 0 {
			_, err = r.Discard(1)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the WAV is truncated: it ends before any audio; copy or export it again")
	}
	return err
}

// dataSize sees through the sizes written by programs that could not seek back
// to fill in the real one: 0, or close to 2 or 4 GiB.
func dataSize(size, size64 int64) int64 {
	switch {
	case size == math.MaxUint32 && size64 > 0:
		return size64
	case size == 0, size >= 0x7FFF0000 && size <= 0x80000000, size >= 0xFFFF0000:
		return unknownSize
	}
	return size
}

// holdsOnlyChunks tells an empty data chunk followed by metadata from one whose
// size was never filled in.
func holdsOnlyChunks(r *bufio.Reader, order binary.ByteOrder) bool {
	next, _ := r.Peek(8)
	return len(next) == 8 && order.Uint32(next[4:]) < 1<<24 &&
		!bytes.ContainsFunc(next[:4], func(c rune) bool { return c < ' ' || c > 'z' })
}

func (f *File) readWAVFormat(body []byte, order binary.ByteOrder, consumed []byte) error {
	field := func(at int) int { return int(order.Uint16(body[at:])) }
	tag, align, bits := field(0), field(12), field(14)
	f.format = Format{Rate: int(order.Uint32(body[4:])), Channels: field(2)}
	if err := f.format.check(); err != nil {
		return fmt.Errorf("the WAV header cannot be used: %w; export it again", err)
	}
	if tag == tagExtensible && len(body) >= 28 {
		tag = int(order.Uint32(body[24:]) & math.MaxUint16)
	}
	channels, width := f.format.Channels, (bits+7)/8
	if tag == tagPCM && bits == 24 && align == 4*channels {
		width = 4 // 24 bits in 32-bit containers
	}
	suffix := "le"
	if order == binary.BigEndian {
		suffix = "be"
	}
	var encoding string
	switch {
	case tag == tagIMA && bits == 4:
		var ok bool
		f.codec, ok = imaCodec(align, channels)
		if ok {
			return nil
		}
	case tag == tagPCM && width == 1:
		encoding = "u8"
	case tag == tagPCM:
		encoding = fmt.Sprintf("s%d%s", 8*width, suffix)
	case tag == tagFloat:
		encoding = fmt.Sprintf("f%d%s", 8*width, suffix)
	case tag == tagALaw:
		encoding = "alaw"
	case tag == tagMuLaw:
		encoding = "mulaw"
	}
	var err error
	if f.codec, err = pcmCodec(encoding, channels); err != nil {
		name, ok := foreignTags[tag]
		if !ok {
			name = fmt.Sprintf("%d-bit codec 0x%04X", bits, tag)
		}
		return &foreignCodecError{"WAV with " + name, consumed}
	}
	if align != f.codec.bytes {
		f.warn("the header gives %d bytes a frame, but its channels and sample size make %d; using %[2]d", align, f.codec.bytes)
	}
	return nil
}

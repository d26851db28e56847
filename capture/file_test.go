package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

var (
	le, be = binary.LittleEndian, binary.BigEndian
	mono   = Format{8000, 1}
)

func TestWAVForms(t *testing.T) {
	format16, data16 := fmtChunk(le, tagPCM, 16, mono), riffChunk(le, "data", []int16{1 << 14, -1 << 13})
	sized := func(size uint32) []byte { return pack(le, "data", size, data16[8:]) }
	extensible := func(order binary.ByteOrder, tag uint32, bits int) []byte {
		return fmtChunk(order, tagExtensible, bits, mono, uint16(22), uint16(bits), uint32(4), tag, make([]byte, 12))
	}
	badAlign := slices.Clone(format16)
	badAlign[20] = 7
	for _, c := range []struct {
		name, encoding, warning string
		file                    []byte
	}{
		{"plain", "pcm_s16le", "", riff("RIFF", format16, data16)},
		{"chunks all around", "pcm_s16le", "", riff("RIFF", riffChunk(le, "bext", "odd"), format16, riffChunk(le, "LIST", "INFO"), data16, riffChunk(le, "iXML", "<a/>"))},
		{"missing pad byte", "pcm_s16le", "", riff("RIFF", pack(le, "junk", uint32(1), "x"), format16, data16)},
		{"8 bits", "pcm_u8", "", riff("RIFF", fmtChunk(le, tagPCM, 8, mono), riffChunk(le, "data", []byte{192, 96}))},
		{"12 bits", "pcm_s16le", "", riff("RIFF", fmtChunk(le, tagPCM, 12, mono), data16)},
		{"24 bits", "pcm_s24le", "", riff("RIFF", extensible(le, tagPCM, 24), riffChunk(le, "data", []byte{0, 0, 0x40, 0, 0, 0xE0}))},
		{"float", "pcm_f32le", "", riff("RIFF", fmtChunk(le, tagFloat, 32, mono), riffChunk(le, "data", []float32{0.5, -0.25}))},
		{"double", "pcm_f64le", "", riff("RIFF", extensible(le, tagFloat, 64), riffChunk(le, "data", []float64{0.5, -0.25}))},
		{"A-law", "pcm_alaw", "", riff("RIFF", fmtChunk(le, tagALaw, 8, mono), riffChunk(le, "data", []byte{0xA5, 0x35}))},
		{"mu-law", "pcm_mulaw", "", riff("RIFF", fmtChunk(le, tagMuLaw, 8, mono), riffChunk(le, "data", []byte{0x8F, 0x1F}))},
		{"RIFX", "pcm_s32be", "", riff("RIFX", extensible(be, tagPCM, 32), riffChunk(be, "data", []int32{1 << 30, -1 << 29}))},
		{"RF64", "pcm_s16le", "", riff("RF64", riffChunk(le, "ds64", []uint64{0, 4, 2}), format16, sized(math.MaxUint32), riffChunk(le, "LIST", "INFO"))},
		{"streamed by ffmpeg", "pcm_s16le", "", riff("RIFF", format16, sized(math.MaxUint32))},
		{"streamed by sox", "pcm_s16le", "", riff("RIFF", format16, sized(0x7FFFF000))},
		{"size never written", "pcm_s16le", "", riff("RIFF", format16, sized(0))},
		{"truncated", "pcm_s16le", "promises 50 frames, but 2", riff("RIFF", format16, sized(100))},
		{"wrong block align", "pcm_s16le", "7 bytes a frame", riff("RIFF", badAlign, data16)},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, err := Decode(iotest.OneByteReader(bytes.NewReader(c.file)), "x", FileConfig{})
			if err != nil {
				t.Fatal(err)
			}
			if got := readAll(t, f); !near(got, []float32{0.5, -0.25}, 0.02) || f.Format() != mono || f.Encoding() != c.encoding {
				t.Errorf("got %v as %s, %v", got, f.Encoding(), f.Format())
			}
			if got := strings.Join(f.Warnings(), ";"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("warnings %q, want %q", got, c.warning)
			}
			if f, err = OpenFile(writeFile(t, c.file), FileConfig{}); err != nil || f.Length() != 250*time.Microsecond || len(readAll(t, f)) != 2 {
				t.Errorf("from disk: %+v, %v", f, err)
			}
		})
	}
}

func near(got, want []float32, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance })
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))); err != nil {
		t.Fatal(err)
	}
	data := riffChunk(le, "data", make([]byte, 8))
	for want, file := range map[string][]byte{
		"is empty":                  nil,
		"is text":                   []byte("Good morning,\r\neveryone.\n"),
		"text, not audio":           []byte("\xFF\xFEG\x00o\x00o\x00d\x00 \x00d\x00a\x00y\x00"),
		"an image (PNG)":            picture.Bytes(),
		"7Z data":                   append([]byte("7z\xBC\xAF\x27\x1C"), make([]byte, 40)...),
		"FLAC, which needs ffmpeg":  append([]byte("fLaC\x00\x00\x00\x22"), make([]byte, 40)...),
		"MP3, which needs ffmpeg":   bytes.Repeat(append([]byte{0xFF, 0xFB, 0x90}, make([]byte, 414)...), 3),
		"GSM, which needs ffmpeg":   riff("RIFF", fmtChunk(le, 0x31, 0, mono), data),
		"truncated":                 []byte("RIFF\x00\x00\x00\x00WAVEf"),
		"ends before any audio":     riff("RIFF", pack(le, "LIST", uint32(math.MaxUint32))),
		"before its fmt chunk":      riff("RIFF", data),
		"0 channels":                riff("RIFF", fmtChunk(le, tagPCM, 16, Format{8000, 0}), data),
		"rate of 1 Hz":              riff("RIFF", fmtChunk(le, tagPCM, 16, Format{1, 1}), data),
		`"fmt " of 1073741824 byte`: riff("RIFF", pack(le, "fmt ", uint32(1<<30))),
	} {
		if _, err := OpenFile(writeFile(t, file), FileConfig{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := OpenFile(t.TempDir(), FileConfig{}); err == nil || !strings.Contains(err.Error(), "is a directory") {
		t.Errorf("a directory: %v", err)
	}
	if _, err := Decode(bytes.NewReader(make([]byte, 64)), "x", FileConfig{Encoding: "s17"}); err == nil || !strings.Contains(err.Error(), "s16le") {
		t.Errorf("an unknown encoding: %v", err)
	}
}

func TestRawAudioIsNotMistakenForAnotherFormat(t *testing.T) {
	for _, start := range []string{"\xFF\xFF\xFF\xFF", "\xFF\xFB\x90\x64", "\xFF\xF1\x50\x80", "\xFF\xFE\x00\xFF", "\x00\x00\x01\x00\x01\x00", "BM"} {
		for _, rest := range [][]byte{s16(tone(440, Rate, time.Second)), bytes.Repeat([]byte{0xFF}, 8000)} {
			f, err := Decode(strings.NewReader(start+string(rest)), "x", FileConfig{})
			if err != nil {
				t.Fatalf("% x: %v", start, err)
			}
			if got := readAll(t, f); 2*len(got) != len(start)+len(rest) || !strings.Contains(f.Warnings()[0], "raw PCM") {
				t.Errorf("% x: %d samples, warnings %q", start, len(got), f.Warnings())
			}
		}
	}
}

func TestDamagedFloatsBecomeSilence(t *testing.T) {
	samples := []float32{0.5, float32(math.NaN()), float32(math.Inf(1)), 1e30}
	f, err := Decode(bytes.NewReader(pack(le, samples)), "x", FileConfig{Rate: 48000, Channels: 2, Encoding: "F32LE"})
	if err != nil {
		t.Fatal(err)
	}
	if got := readAll(t, f); !slices.Equal(got, []float32{0.5, 0, 0, 0}) || len(f.Warnings()) != 2 || f.Format() != (Format{48000, 2}) {
		t.Errorf("got %v, %v, warnings %q", got, f.Format(), f.Warnings())
	}
}

func TestIMAADPCM(t *testing.T) {
	format := riffChunk(le, "fmt ", []uint16{tagIMA, 1}, []uint32{8000, 4000}, []uint16{8, 4})
	f, err := Decode(bytes.NewReader(riff("RIFF", format, riffChunk(le, "data", int16(100), []byte{0, 0, 0x77, 0x0F, 0, 0}))), "x", FileConfig{})
	if err != nil {
		t.Fatal(err)
	}
	// Steps 7, 16 and 34 times 15/8, the last downward; then an eighth of 73, 66, ...
	if got := scaled(readAll(t, f), 1<<15); !slices.Equal(got, []float32{100, 113, 143, 80, 89, 97, 104, 110, 116}) {
		t.Errorf("got %v", got)
	}
}

func encode(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	wave := tone(440, 32000, time.Second)
	from, to := writeFile(t, wavOf(Format{32000, 2}, interleave(wave, wave))), filepath.Join(t.TempDir(), name)
	if out, err := exec.CommandContext(t.Context(), "ffmpeg", slices.Concat([]string{"-i", from}, args, []string{to})...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	encoded, err := os.ReadFile(to)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFormatsThroughFFmpeg(t *testing.T) {
	if testing.Short() {
		t.Skip("runs ffmpeg many times")
	}
	for name, args := range map[string][]string{
		"a.flac": nil, "a.aac": nil, "a.mp2": nil, "a.m4a": {"-c:a", "alac"},
		"ms.wav": {"-c:a", "adpcm_ms"}, "ima.wav": {"-c:a", "adpcm_ima_wav"},
	} {
		t.Run(name, func(t *testing.T) {
			encoded := encode(t, name, args...)
			fromDisk, diskErr := OpenFile(writeFile(t, encoded), FileConfig{})
			fromPipe, pipeErr := Decode(io.MultiReader(bytes.NewReader(encoded)), "x", FileConfig{})
			if diskErr != nil || pipeErr != nil {
				t.Fatal(diskErr, pipeErr)
			}
			for _, f := range []*File{fromDisk, fromPipe} {
				got := newMixer(f.Format()).mix(readAll(t, f))
				if level := amplitudeAt(got, 440, 32000); f.Format() != (Format{32000, 2}) || len(got) < 32000 || level < 0.4 {
					t.Errorf("%s: %v, %d frames, tone at %.2f", f.Encoding(), f.Format(), len(got), level)
				}
			}
		})
	}
}

func TestFFmpegFailureIsQuoted(t *testing.T) {
	cut := encode(t, "a.m4a")[:2000]
	if _, err := OpenFile(writeFile(t, cut), FileConfig{}); err == nil || !strings.Contains(err.Error(), "moov atom not found") {
		t.Errorf("got %v", err)
	}
}

func TestRecordingIsReadableBeforeClose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.wav")
	w, err := CreateWAV(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(0, []float32{0.5, -2}), w.Write(durationOf(4, Rate), []float32{0.25})); err != nil {
		t.Fatal(err)
	}
	want := []float32{0.5, -1, 0, 0, 0.25}
	if got := loadClip(t, path); !slices.Equal(got, want) {
		t.Errorf("while open: %v", got)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, wavOf(Format{Rate, 1}, want)) {
		t.Errorf("closed: % x", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Setenv("PATH", f.TempDir())
	f.Add(wavOf(Format{44100, 2}, tone(440, 44100, ms)))
	f.Add(riff("RF64", riffChunk(le, "ds64", []uint64{0, 4, 2}), fmtChunk(le, tagFloat, 32, mono), riffChunk(le, "data", []float32{1, 2})))
	f.Add(riff("RIFF", riffChunk(le, "fmt ", []uint16{tagIMA, 1}, []uint32{8000, 4000}, []uint16{8, 4}), riffChunk(le, "data", "12345678")))
	f.Add([]byte("\xFF\xF1\x50\x80\x00\xFF\xFC\xFF\xF1\x50\x80\x00\xFF"))
	f.Fuzz(func(t *testing.T, file []byte) {
		audio, err := Decode(bytes.NewReader(file), "x", FileConfig{})
		if err != nil {
			return
		}
		samples := readAll(t, audio)
		if audio.Format().check() != nil || len(samples)%audio.Format().Channels != 0 || len(samples) > 2*len(file) || !(Measure(samples).Peak <= maxFloat) {
			t.Errorf("%d bytes gave %d samples of %v at %+v", len(file), len(samples), audio.Format(), Measure(samples))
		}
	})
}

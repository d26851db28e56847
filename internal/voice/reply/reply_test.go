package reply

import (
	"encoding/binary"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"captions/asr/wire"
)

func TestSpeechFormats(t *testing.T) {
	pcm := wire.AppendS16(nil, []float32{0, 0.5, -0.5, 0.25})
	wav := binary.LittleEndian.AppendUint32([]byte("RIFF\x2c\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"), 22050)
	wav = slices.Concat(binary.LittleEndian.AppendUint32(wav, 44100), []byte("\x02\x00\x10\x00data\x08\x00\x00\x00"), pcm)
	for _, c := range []struct {
		header  http.Header
		body    []byte
		rate    int
		failure string
	}{
		{http.Header{}, pcm, 24000, ""},
		{http.Header{"X-Sample-Rate": {"16000"}}, pcm, 16000, ""},
		{http.Header{"Content-Type": {"text/html"}}, wav, 22050, ""},
		{http.Header{"Content-Type": {"audio/mpeg"}}, pcm, 0, "not WAV or PCM"},
		{http.Header{"X-Sample-Rate": {"0"}}, pcm, 0, "X-Sample-Rate"},
		{http.Header{}, nil, 0, "no audio"},
	} {
		var got Audio
		response := &http.Response{Header: c.header, Body: io.NopCloser(iotest.OneByteReader(strings.NewReader(string(c.body))))}
		err := (&Synthesizer{Rate: 24000}).read(response, func(a Audio) error {
			got.PCM, got.Rate = append(got.PCM, a.PCM...), a.Rate
			return nil
		})
		switch {
		case c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)):
			t.Errorf("%v: got %v, want %q", c.header, err, c.failure)
		case c.failure == "" && (err != nil || got.Rate != c.rate || !slices.Equal(wire.AppendS16(nil, got.PCM), pcm)):
			t.Errorf("%v: got %+v, %v", c.header, got, err)
		}
	}
}

package reply

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/service"
)

// Where speech is served.
const (
	SpeechPath = "/v1/audio/speech"
	PiperPath  = "/synthesize"
)

const readSize = 16 << 10

// A Synthesizer turns a sentence into audio.
type Synthesizer struct {
	*service.Service
	Piper bool
	Voice string
	// Rate is that of headerless audio, unless the server states one.
	Rate int
}

// Audio is mono speech, and when it arrived.
type Audio struct {
	PCM  []float32
	Rate int
	At   time.Time
}

type speechRequest struct {
	Model  string `json:"model,omitempty"`
	Voice  string `json:"voice,omitempty"`
	Input  string `json:"input,omitempty"`
	Format string `json:"response_format,omitempty"`
	Text   string `json:"text,omitempty"` // Piper's
}

// Speak streams the audio of text into onAudio, until that returns an error.
func (s *Synthesizer) Speak(ctx context.Context, text string, onAudio func(Audio) error) *service.Error {
	request := speechRequest{Model: cmp.Or(s.Model, "tts-1"), Voice: cmp.Or(s.Voice, "alloy"), Input: text, Format: "pcm"}
	if s.Piper {
		request = speechRequest{Voice: s.Voice, Text: text}
	}
	response, err := service.Post(ctx, s.Service, request)
	if err == nil {
		defer response.Body.Close()
		err = s.read(response, onAudio)
	}
	if err != nil {
		return s.Failure(err)
	}
	return nil
}

func (s *Synthesizer) read(response *http.Response, onAudio func(Audio) error) error {
	body := bufio.NewReaderSize(response.Body, readSize)
	start, err := body.Peek(4)
	if err != nil {
		return fmt.Errorf("no audio came: %w", err)
	}
	next, rate := rawReader(body), s.Rate
	switch kind := response.Header.Get("Content-Type"); {
	case string(start) == "RIFF": // which Piper labels text/html
		file, err := capture.Decode(body, "the answer", capture.FileConfig{})
		if err != nil {
			return err
		}
		defer file.Close()
		next, rate = firstChannel(file), file.Format().Rate
	case s.Piper || !mayBePCM(kind):
		return fmt.Errorf("the answer is %q, not WAV or PCM; check --tts-server and --tts-api", kind)
	case response.Header.Get("X-Sample-Rate") != "":
		rate, err = strconv.Atoi(response.Header.Get("X-Sample-Rate"))
		if err != nil || rate < 4000 || rate > 384000 {
			return errors.New("its X-Sample-Rate is no rate from 4000 to 384000")
		}
	}
	for {
		pcm, err := next()
		if len(pcm) > 0 {
			err = cmp.Or(onAudio(Audio{pcm, rate, finetime.Now()}), err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func mayBePCM(contentType string) bool {
	for _, other := range []string{"text/", "json", "mpeg", "mp3", "ogg", "opus", "flac", "aac"} {
		if strings.Contains(contentType, other) {
			return false
		}
	}
	return true
}

func rawReader(r io.Reader) func() ([]float32, error) {
	var decoder s16Decoder
	buffer := make([]byte, readSize)
	return func() ([]float32, error) {
		n, err := r.Read(buffer)
		return decoder.decode(buffer[:n]), err
	}
}

func firstChannel(a capture.Audio) func() ([]float32, error) {
	buffer, channels := make([]float32, readSize), a.Format().Channels
	return func() ([]float32, error) {
		n, err := a.Read(buffer)
		pcm := make([]float32, n/channels)
		for i := range pcm {
			pcm[i] = buffer[i*channels]
		}
		return pcm, err
	}
}

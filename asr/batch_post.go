package asr

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"captions/transport"
)

// postTimeout is generous, since a server that is computing says nothing.
const postTimeout = time.Minute

// A post is one request. Its answer may be read once done is closed.
type post struct {
	// chunk is the one whose sending set it off.
	chunk               int
	done                chan struct{}
	result              Result
	raw                 string
	firstByte, lastByte time.Time
	err                 error
}

// connect opens and times the connection that the first utterance will use. Any answer will do.
func (b *batch) connect(ctx context.Context) (transport.Timing, error) {
	ctx, watch := transport.Trace(ctx)
	request, err := b.target.NewRequest(ctx, nil)
	if err != nil {
		return transport.Timing{}, err
	}
	request.Method, request.Close = http.MethodOptions, b.options.PerUtterance
	response, err := b.client.Do(request)
	if err != nil {
		return transport.Timing{}, transport.ExplainTLS(transport.WithoutURL(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be used again
	return watch.Timing(), nil
}

func (b *batch) transcribe(p *post, pcm []float32) error {
	ctx, cancel := context.WithTimeout(b.over, postTimeout)
	defer cancel()
	body, contentType := b.form(pcm)
	request, err := b.target.NewRequest(ctx, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	// This sends nothing, but lets net/http try again if the server has dropped an idle connection.
	request.Header["Idempotency-Key"] = nil
	request.Close = b.options.PerUtterance
	b.line(time.Now(), ">", fmt.Sprintf("POST %s [%d bytes]", request.URL.Path, len(body)))
	response, err := b.client.Do(request)
	if err != nil {
		return transport.ExplainTLS(transport.WithoutURL(err))
	}
	defer response.Body.Close()
	p.firstByte = time.Now()
	if response.StatusCode != http.StatusOK {
		refusal := transport.Refusal(response)
		b.line(p.firstByte, "<", refusal.Error())
		if strings.Contains(refusal.Body, "insufficient_quota") {
			return &ServerError{Reason: refusal.Error()}
		}
		return refusal
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, transport.MaxMessage+1))
	if len(answer) > transport.MaxMessage {
		return transport.ErrTooBig
	}
	if err != nil {
		return err
	}
	p.lastByte = time.Now()
	b.frame(p.lastByte, "<", transport.Message{Data: answer})
	p.raw = b.quote(transport.Message{Data: answer})
	text, ok := transcribed(answer)
	if !ok { // whisper.cpp gives its errors with 200
		return &ServerError{Reason: p.raw + `, which has no "text"; is the address's path right?`}
	}
	p.result.Text = text
	if ms, err := strconv.ParseInt(response.Header.Get("openai-processing-ms"), 10, 32); err == nil {
		p.result.Compute = new(time.Duration(ms) * time.Millisecond)
	}
	return nil
}

// transcribed returns an answer's text, on one line.
func transcribed(answer []byte) (string, bool) {
	var reply struct{ Text *string }
	if json.Unmarshal(answer, &reply) != nil || reply.Text == nil {
		return "", false
	}
	return strings.Join(strings.Fields(clip(*reply.Text, maxText)), " "), true
}

// form returns a request's body. Writes to memory cannot fail.
func (b *batch) form(pcm []float32) (body []byte, contentType string) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	language := b.options.LanguageCode()
	if language == "" && b.isWhisperCpp() {
		language = "auto" // its default is English
	}
	for _, field := range [][2]string{
		{"model", b.model}, {"language", language}, {"prompt", b.options.Prompt}, {"response_format", "json"},
	} {
		if field[1] != "" {
			_ = form.WriteField(field[0], field[1])
		}
	}
	file, _ := form.CreateFormFile("file", "utterance.wav")
	// Servers refuse or ignore a clip of a tenth of a second.
	data := S16(append(pcm, make([]float32, max(0, batchRate/5-len(pcm)))...))
	_ = binary.Write(file, binary.LittleEndian, wavHeader{
		[4]byte([]byte("RIFF")), uint32(36 + len(data)), [8]byte([]byte("WAVEfmt ")), 16, 1, 1,
		batchRate, 2 * batchRate, 2, 16, [4]byte([]byte("data")), uint32(len(data)),
	})
	_, _ = file.Write(data)
	_ = form.Close()
	return buffer.Bytes(), form.FormDataContentType()
}

type wavHeader struct {
	Riff                 [4]byte
	Size                 uint32
	WaveFormat           [8]byte
	FormatSize           uint32
	Encoding, Channels   uint16
	Rate, BytesPerSecond uint32
	FrameSize, Bits      uint16
	Data                 [4]byte
	DataSize             uint32
}

package asr

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"captions/internal/audioapi"
	"captions/internal/finetime"
	"captions/ledger"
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
func (b *batch) connect(ctx context.Context) (transport.Timing, http.Header, error) {
	ctx, watch := transport.Trace(ctx)
	request, err := b.target.NewRequest(ctx, nil)
	if err != nil {
		return transport.Timing{}, nil, err
	}
	request.Method, request.Close = http.MethodOptions, b.options.PerUtterance
	response, err := b.client.Do(request)
	if err != nil {
		return transport.Timing{}, nil, transport.ExplainTLS(transport.WithoutURL(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be used again
	return watch.Timing(), response.Header, nil
}

// transcribe asks for word times, and does without if the server refuses that.
func (b *batch) transcribe(p *post, pcm []float32) error {
	withWords := !b.textOnly.Load()
	err := b.request(p, pcm, withWords)
	refusal, refused := errors.AsType[*transport.RefusedError](err)
	if !withWords || !refused || !slices.Contains(badFormStatuses, refusal.Status) {
		return err
	}
	b.textOnly.Store(true)
	return b.request(p, pcm, false)
}

var badFormStatuses = []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusNotImplemented}

func (b *batch) request(p *post, pcm []float32, withWords bool) error {
	ctx, cancel := context.WithTimeout(b.over, postTimeout)
	defer cancel()
	body, contentType := b.form(pcm, withWords)
	request, err := b.target.NewRequest(ctx, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	// This sends nothing, but lets net/http try again if the server has dropped an idle connection.
	request.Header["Idempotency-Key"] = nil
	request.Close = b.options.PerUtterance
	b.line(finetime.Now(), ">", fmt.Sprintf("POST %s [%d bytes]", request.URL.Path, len(body)))
	response, err := b.client.Do(request)
	if err != nil {
		return transport.ExplainTLS(transport.WithoutURL(err))
	}
	defer response.Body.Close()
	p.firstByte = finetime.Now()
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
	p.lastByte = finetime.Now()
	b.frame(p.lastByte, "<", transport.Message{Data: answer})
	p.raw = b.quote(transport.Message{Data: answer})
	text, words, ok := transcribed(answer, b.isWhisperCpp())
	if !ok { // whisper.cpp gives its errors with 200
		return &ServerError{Reason: p.raw + `, which has no "text"; is the address's path right?`}
	}
	clipClock := clock{rate: batchRate, given: int64(len(pcm))}
	p.result.Text, p.result.Words = text, clipClock.locateWords(words, time.Second)
	p.result.Detail = p.result.Moved(func(pos ledger.Micros, _ bool) ledger.Micros {
		return pos + ledger.ToMicros(*p.result.Start)
	})
	if ms, err := strconv.ParseInt(response.Header.Get(audioapi.HeaderProcessing), 10, 32); err == nil {
		p.result.Compute = new(time.Duration(ms) * time.Millisecond)
	}
	return nil
}

// transcribed returns an answer's text, on one line, and its words. OpenAI lists
// them for the whole clip; whisper.cpp lists each segment's tokens.
func transcribed(answer []byte, whisperCpp bool) (text string, words []TimedWord, ok bool) {
	var reply audioapi.Verbose[TimedWord]
	if !Decode(transport.Message{Data: answer}, &reply) || gjson.GetBytes(answer, "text").Type != gjson.String {
		return "", nil, false
	}
	if len(reply.Words) == 0 {
		for _, segment := range reply.Segments {
			reply.Words = append(reply.Words, joinTokens(segment.Words)...)
		}
	}
	if whisperCpp { // it ends each segment with a line break, even inside a word
		reply.Text = strings.ReplaceAll(reply.Text, "\n", "")
	}
	text = strings.ReplaceAll(clip(reply.Text, maxText), blankTag, "")
	words = slices.DeleteFunc(reply.Words, func(w TimedWord) bool { return strings.Contains(w.Text, blankTag) })
	return strings.Join(strings.Fields(text), " "), words, true
}

// blankTag is what Whisper writes for silence.
const blankTag = "[BLANK_AUDIO]"

// fields returns a request's settings; an empty one is not sent.
func (b *batch) fields(withWords bool) url.Values {
	h := b.hints
	fields := url.Values{
		"model": {h.Model}, "language": {h.Language}, "languages[]": h.Languages,
		"prompt": {h.Prompt}, "keywords[]": h.Keywords, "response_format": {audioapi.FormatJSON},
	}
	if withWords {
		fields.Set("response_format", audioapi.FormatVerbose)
		fields.Set("timestamp_granularities[]", "word")
	}
	if b.isWhisperCpp() {
		fields.Set("language", cmp.Or(h.Language, "auto")) // its default is English
		fields.Set("no_language_probabilities", "true")    // which cost a pass of their own
		fields.Set("max_len", strconv.Itoa(maxText))       // or timed text breaks at 60 characters, inside words
	}
	return fields
}

// form returns a request's body. Writes to memory cannot fail.
func (b *batch) form(pcm []float32, withWords bool) (body []byte, contentType string) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for name, values := range b.fields(withWords) {
		for _, value := range values {
			if value != "" {
				_ = form.WriteField(name, value)
			}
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

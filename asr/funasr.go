package asr

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"captions/transport"
)

// funFrame is fixed because the Python server counts messages, not samples.
const funFrame = 60 * time.Millisecond

// FunASR is the runtime's two-pass mode, in which a second model gives each
// final. FunASROnline has the streaming model alone and marks no end of
// utterance, so the client's detector ends them.
var (
	FunASR       = funDialect("funasr", "2pass")
	FunASROnline = funDialect("funasr-online", "online")
)

func funDialect(name, mode string) Dialect {
	d := Dialect{Name: name, MinChunk: funFrame, MaxChunk: funFrame, CanForce: true}
	return Streaming(d, func() Adapter { return &funASR{mode: mode} })
}

type funASR struct {
	Kit
	mode  string
	soFar string
	// flushes await their receipts. The server's positions count from origin, the last one received.
	flushes []force
	origin  time.Duration
	// paused means that the server has been told that speech stopped.
	paused bool
	// software is the Server header, which tells Python from C++ unless a proxy hides it.
	software string
}

func (f *funASR) Prepare(target *transport.Target) {
	f.Kit.Prepare(target)
	target.Subprotocols = []string{"binary"}
	target.OnAnswer = func(header http.Header) { f.software = header.Get("Server") }
}

func (f *funASR) Hello() {
	f.Ready()
	hello := struct {
		Mode          string `json:"mode"`
		ChunkSize     [3]int `json:"chunk_size"`
		ChunkInterval int    `json:"chunk_interval"`
		Name          string `json:"wav_name"`
		Format        string `json:"wav_format"`
		Rate          int    `json:"audio_fs"`
		Speaking      bool   `json:"is_speaking"`
		LookBack      int    `json:"encoder_chunk_look_back"` // as its own client sends; without it Python forgets each chunk
		HotWords      string `json:"hotwords,omitempty"`
	}{f.mode, [3]int{5, 10, 5}, 10, "captions", "pcm", f.rate, true, 4, ""}
	if f.mode == "online" {
		f.info.setSilence(f.Options.EndpointSilence)
	} else {
		hello.HotWords = f.hotWords()
	}
	f.SendJSON(hello)
}

// hotWords returns the prompt as the server reads it. It is in effect only where that is known.
func (f *funASR) hotWords() string {
	python, words := strings.Contains(f.software, "Python"), f.Options.HotWords()
	if python || strings.Contains(f.software, "WebSocket++") {
		f.info.Effective["prompt"] = f.Options.Prompt
	}
	if python || len(words) == 0 {
		return strings.Join(words, " ")
	}
	const usualWeight = 20
	weights := map[string]int{}
	for _, word := range words {
		weights[word] = usualWeight
	}
	return encodeJSON(weights) // JSON within a string
}

func (f *funASR) Audio(a Audio) {
	if f.paused {
		f.SendText(`{"is_speaking":true}`)
		f.paused = false
	}
	f.SendBinary(S16(a.PCM))
	if f.utteranceEnded(a) && f.mode == "online" {
		f.Force()
	}
}

func (f *funASR) Force() { f.flush(false) }
func (f *funASR) End()   { f.flush(true) }

func (f *funASR) flush(last bool) {
	if !f.paused {
		f.SendText(`{"is_speaking":false,"is_end":true}`)
		f.flushes = append(f.flushes[max(0, len(f.flushes)-remembered):], force{at: f.Position(), flush: last})
		f.paused = true
	}
}

// Tick also serves older Python servers, which give a flush no receipt.
func (f *funASR) Tick() error {
	if f.Ending() && len(f.flushes) == 0 {
		return ErrDone
	}
	return f.DoneIfSettled()
}

func (f *funASR) Parse(m transport.Message) error {
	var reply struct {
		Mode, Text, Error string
		IsFinal           bool `json:"is_final"`
		IsEnd             bool `json:"is_end"`
		Timestamp         json.RawMessage
	}
	if !Decode(m, &reply) {
		return nil
	}
	if reply.Error != "" {
		f.Warn(reply.Error)
	}
	offline := strings.HasSuffix(reply.Mode, "offline")
	// Python flags every offline result as final, and has no timestamp or an array. C++ flags only a flush's.
	python := len(reply.Timestamp) == 0 || reply.Timestamp[0] == '['
	receipt := len(f.flushes) > 0 && (reply.IsEnd || reply.IsFinal && (!offline || !python))

	reply.Text = funTag.ReplaceAllString(clip(reply.Text, maxText), "")
	// C++ decides a sentence's last mark only when it has the next, and writes it there.
	r := Result{Text: strings.TrimLeftFunc(cleanText(reply.Text), isClosing)}
	if offline {
		r = f.timed(r, reply.Timestamp)
	} else {
		f.soFar = clip(f.soFar+reply.Text, maxText)
		r.Text = f.soFar
	}
	switch {
	case receipt:
		r = f.flushes[0].answeredBy(r)
		f.origin, f.flushes, f.forces = f.flushes[0].at, f.flushes[1:], nil
	case offline:
		r = f.Credit(r)
	default:
		f.Partial(r)
		return nil
	}
	f.soFar = ""
	f.Final(r)
	if f.Ending() && len(f.flushes) == 0 {
		return ErrDone
	}
	return nil
}

// funTag matches what SenseVoice puts before a text, such as <|zh|><|NEUTRAL|>.
var funTag = regexp.MustCompile(`<\|[^|<>]*\|>`)

// funWord matches what the server times: a Chinese character or a word, without punctuation.
var funWord = regexp.MustCompile(`\p{Han}|[^\p{Han}\s\p{P}]+(?:['&-][^\p{Han}\s\p{P}]+)*`)

// timed reads C++'s word times, a JSON array within a string. Python's count
// from a segment's start, which it does not give.
func (f *funASR) timed(r Result, timestamp json.RawMessage) Result {
	var inner string
	var times [][2]float64
	if json.Unmarshal(timestamp, &inner) != nil || json.Unmarshal([]byte(inner), &times) != nil {
		return r
	}
	origin := f.origin.Seconds() * 1000
	texts := funWord.FindAllString(cleanText(r.Text), -1)
	words := make([]TimedWord, len(times))
	for i, t := range times {
		words[i].Start, words[i].End = origin+t[0], origin+t[1]
		if len(texts) == len(times) { // or nothing says which word has which time
			words[i].Text = texts[i]
		}
	}
	return f.Timed(r, words, time.Millisecond)
}

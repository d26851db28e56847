// Package compat offers the built-in recognizer in the formats of hosted services: OpenAI's for files
// (files.go) and for streams (realtime.go), and Deepgram's (listen.go).
//
// An option is honoured, refused, or named in the reply's warnings. No audio is dropped: these formats
// cannot tell of a gap, so a client that sends too fast is made to wait.
package compat

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"captions/asr"
	"captions/capture"
	"captions/internal/audioapi"
	"captions/internal/deepgramapi"
	"captions/internal/engine"
	"captions/internal/engine/model"
	"captions/internal/engine/server"
	"captions/internal/realtimeapi"
	"captions/internal/spacing"
)

// Defaults of a Service's limits.
const (
	DefaultMaxUpload = 100 << 20
	DefaultMaxAudio  = 4 * time.Hour
)

// A Stream is what the routes need of an engine.Stream.
type Stream interface {
	server.Stream
	Watch(engine.Watcher)
	Yield(patience time.Duration)
}

// A Model makes streams for one task.
type Model struct {
	Info engine.Info
	// Warning, if set, goes with every file's reply.
	Warning   string
	NewStream func(engine.StreamConfig, func(asr.Result), func(asr.Note)) (Stream, error)
}

// A Service holds what the routes share. It must not be copied after first use.
type Service struct {
	// Server has the defaults and the limits on messages.
	Server *server.Server
	// Translator has no NewStream if nothing can translate.
	Transcriber, Translator Model
	// Limits on a file's bytes and length.
	MaxUpload int
	MaxAudio  time.Duration
}

// Routes returns the routes for Server.Routes.
func (s *Service) Routes() []server.Route {
	openAI := func(pattern string, use server.Use, serve handler) server.Route {
		return server.Route{
			Pattern: pattern, Protocol: "openai-http", Use: use,
			Refuse: refusing(writeOpenAIError), Serve: answering(writeOpenAIError, serve),
		}
	}
	realtime := openAI(realtimeapi.Path, server.Live, s.realtime)
	realtime.Protocol, realtime.Token = "openai-realtime", realtimeToken
	return []server.Route{
		openAI("POST "+audioapi.TranscriptionsPath, server.File, s.file),
		openAI("POST "+audioapi.TranslationsPath, server.File, s.file),
		openAI("GET "+audioapi.ModelsPath, server.Query, s.models),
		openAI("/v1/audio/", server.Query, unknownRoute),
		realtime,
		{
			Pattern: deepgramapi.Path, Protocol: "deepgram", Use: server.Live, Token: listenToken,
			Refuse: refusing(writeDeepgramError), Serve: answering(writeDeepgramError, s.listen),
		},
	}
}

func (s *Service) models(_ *server.Client, w http.ResponseWriter, _ *http.Request) error {
	list := audioapi.Models{Object: "list"}
	for i, m := range []Model{s.Transcriber, s.Translator} {
		if m.NewStream != nil && (i == 0 || m.Info.Model != s.Transcriber.Info.Model) {
			list.Data = append(list.Data, audioapi.Model{ID: m.Info.Model, Object: "model", Owner: "captions"})
		}
	}
	return writeJSON(w, http.StatusOK, list)
}

func unknownRoute(_ *server.Client, w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodOptions { // our own client opens its connection so
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return &fault{status: http.StatusNotFound, code: "unknown_url", text: fmt.Sprintf(
		"this server has no such route; POST a file to %s or %s",
		audioapi.TranscriptionsPath, audioapi.TranslationsPath)}
}

// watched is a Model as the server's Recognizer, for one client.
type watched struct {
	Model
	watcher engine.Watcher
	yields  bool
}

func (m watched) Info() engine.Info { return m.Model.Info }

func (m watched) NewStream(
	cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note),
) (server.Stream, error) {
	cfg.Wait = true
	stream, err := m.Model.NewStream(cfg, emit, notify)
	if err != nil {
		return nil, err
	}
	stream.Watch(m.watcher)
	stream.KeepUntil(engine.Forever)
	if m.yields {
		stream.Yield(engine.Forever)
		return stream, nil
	}
	return live{stream}, nil
}

// live hides that a stream waits, since the server would then leave its lag out of metrics and readiness.
type live struct{ Stream }

func (l live) Config() engine.StreamConfig {
	cfg := l.Stream.Config()
	cfg.Wait = false
	return cfg
}

// open starts a stream that drops nothing and keeps its model. It calls fail if speech could not be decoded.
func (m watched) open(c *server.Client, cfg engine.StreamConfig, fail func(error)) (server.Stream, error) {
	stream, err := c.NewStreamOf(m, cfg, func(asr.Result) {}, func(n asr.Note) {
		if n.Kind == asr.NoteError {
			fail(serverFault(n.Text))
		}
	})
	if err != nil { // it speaks of flags, which are parameters here
		return nil, invalid("", "%s", strings.NewReplacer("--language", "language", "--prompt", "the prompt").
			Replace(err.Error()))
	}
	return stream, nil
}

// readMono passes on all of some audio as the recognizer hears it, until use fails.
func readMono(audio capture.Audio, use func(pcm []float32) error) error {
	format := audio.Format()
	converter, err := capture.NewConverter(format, "")
	if err != nil {
		return err
	}
	buffer := make([]float32, format.Rate/10*format.Channels)
	for {
		n, err := audio.Read(buffer)
		if errors.Is(err, io.EOF) {
			return use(converter.Flush())
		} else if err != nil {
			return undecodable(err.Error())
		}
		if err := use(converter.Convert(buffer[:n])); err != nil {
			return err
		}
	}
}

// following returns text with the space, if any, that it needs after the text before it.
func following(before, text string) string {
	last, _ := utf8.DecodeLastRuneInString(before)
	if wideMark := unicode.IsPunct(last) && last >= '、'; wideMark {
		return text
	}
	return spacing.Between(before, text) + text
}

// unmarked returns a word without the space and marks around it.
func unmarked(word string) string {
	mark := func(r rune) bool { return !model.Spoken(r) && !strings.ContainsRune("$€£¥%", r) }
	return strings.TrimFunc(word, mark)
}

// hinted returns cfg with a client's languages and spellings in place of the server's, where it gave any.
func hinted(cfg engine.StreamConfig, languages, spellings []string) engine.StreamConfig {
	join := func(values []string, between string) string {
		var given []string
		for _, v := range values {
			if v := strings.TrimSpace(v); v != "" {
				given = append(given, v)
			}
		}
		return strings.Join(given, between)
	}
	cfg.Language, cfg.Prompt = cmp.Or(join(languages, ","), cfg.Language), cmp.Or(join(spellings, ", "), cfg.Prompt)
	return cfg
}

func length(samples int64) time.Duration {
	return time.Duration(samples) * (time.Second / capture.Rate)
}

// seconds keeps whole milliseconds, which is finer than any time is known.
func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

func newID(prefix string) string { return prefix + rand.Text() }

func writeJSON[T any](w http.ResponseWriter, status int, body T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}

package compat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/gorilla/websocket"

	"captions/capture"
	"captions/internal/deepgramapi"
	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/transport"
)

var (
	listenSubprotocols = []string{"token", "bearer"}
	onlyChannel        = []int{0, 1}
)

func listenToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Token") {
		return token
	}
	if offered := websocket.Subprotocols(r); len(offered) == 2 && slices.Contains(listenSubprotocols, offered[0]) {
		return offered[1]
	}
	return ""
}

// A listener is one stream of Deepgram's format.
type listener struct {
	*socket
	listenOptions
	id      string
	created time.Time
	digest  hash.Hash

	// Raw audio goes through converter. Any other goes into container, for a goroutine to decode.
	converter *capture.Converter
	container *io.PipeWriter
	decoding  sync.WaitGroup
	// held counts the bytes that came before any could be decoded. An MP4 file may have to be stored whole.
	held int

	// The rest needs mu.
	frozen     time.Duration  // the end of the last final
	lastWord   *time.Duration // its end, until UtteranceEnd has told of it
	finalizing bool           // a Finalize awaits its answer
}

func (s *Service) listen(c *server.Client, w http.ResponseWriter, r *http.Request) error {
	l := &listener{id: uuid.NewString(), created: time.Now(), digest: sha256.New()}
	w.Header().Set(deepgramapi.HeaderRequestID, l.id)
	var err error
	if l.socket, err = s.newSocket(c, r); err != nil {
		return err
	}
	defer l.decoding.Wait()
	defer l.close()
	if l.listenOptions, err = parseListenOptions(r.URL.Query(), s.Server.Defaults); err != nil {
		return err
	}
	if l.encoding != "" {
		if l.converter, err = capture.NewConverter(l.format, l.encoding); err != nil {
			return invalid("", "%v", err)
		}
	}
	stream, err := l.open(l.cfg, engine.Watcher{Began: l.began, Read: l.read})
	if err != nil {
		return err
	}
	l.use(stream)
	const rounding = 32 * time.Millisecond
	if silence := stream.Config().EndpointSilence; !l.cfg.EndpointAuto && l.cfg.EndpointSilence > silence+rounding {
		l.warn("endpointing", fmt.Sprintf("the longest wait is %d ms", silence.Milliseconds()))
	}
	w.Header().Set(deepgramapi.HeaderModel, s.Transcriber.Info.Model)
	for _, warning := range l.warnings {
		w.Header().Add(headerWarning, fmt.Sprintf("%+q: %s", warning.Parameter, warning.Message))
	}
	if err := l.accept(w, r, listenSubprotocols...); err != nil {
		return err
	}
	return l.serve(l)
}

func (l *listener) receive(m transport.Message) error {
	var control deepgramapi.Control
	if m.Binary && len(m.Data) > 0 {
		return l.audio(m.Data)
	} else if m.Binary { // how older clients end
		control.Type = deepgramapi.TypeCloseStream
	} else if json.Unmarshal(m.Data, &control) != nil {
		control.Type = ""
	}
	switch control.Type {
	case deepgramapi.TypeKeepAlive:
	case deepgramapi.TypeFinalize:
		return l.finalize()
	case deepgramapi.TypeCloseStream:
		return cmp.Or(l.finish(), errEnded)
	default:
		l.complain(&fault{code: "SchemaError",
			text: "a text message must be JSON with the type KeepAlive, Finalize or CloseStream; send audio as binary"})
	}
	return nil
}

func (l *listener) audio(data []byte) error {
	l.digest.Write(data)
	if l.converter != nil {
		return l.hear(l.converter.Decode(data))
	}
	if l.container == nil {
		var source *io.PipeReader
		source, l.container = io.Pipe()
		context.AfterFunc(l.over, func() { source.Close() })
		l.decoding.Go(func() {
			defer source.Close()
			if err := l.decode(source); err != nil {
				l.stop(err)
			}
		})
	}
	if l.position() == 0 {
		if l.held += len(data); l.held > l.service.MaxUpload {
			return undecodable(
				fmt.Sprintf("no audio in the first %d bytes; send WebM, Ogg or raw audio", l.service.MaxUpload))
		}
	}
	if _, err := l.container.Write(data); err != nil {
		return undecodable("audio came after the end of its container; open a new stream for each file")
	}
	return nil
}

// decode hears audio that has a header.
func (l *listener) decode(source io.Reader) error {
	audio, err := capture.Decode(source, "the stream", capture.FileConfig{Untrusted: true})
	if err != nil {
		return undecodable(err.Error())
	}
	defer closeWith(l.over, func() { audio.Close() })()
	if audio.IsRaw() {
		return undecodable("the audio has no known header; give encoding and sample_rate for raw audio")
	}
	if err := readMono(audio, l.hear); err != nil {
		return err
	}
	l.locked(func() {
		l.format = audio.Format()
		for _, warning := range audio.Warnings() {
			l.warn("encoding", warning)
		}
	})
	return nil
}

func (l *listener) hear(pcm []float32) error {
	l.feed(pcm)
	if l.stream.Idle() {
		l.locked(func() { l.silentUntil(l.position()) })
	}
	return context.Cause(l.over)
}

func (l *listener) flushAll() error {
	if l.converter != nil {
		l.feed(l.converter.Flush())
	}
	return l.flush()
}

// finalize always answers, with an empty result if no one was speaking.
func (l *listener) finalize() error {
	l.locked(func() { l.finalizing = true })
	position := l.position()
	if err := l.flushAll(); err != nil {
		return err
	}
	l.locked(func() {
		if l.finalizing {
			var blank engine.Reading // with no Start, as it covers no speech
			blank.Final, blank.Reason, blank.Endpoint = true, engine.ReasonFlush, &position
			l.read(blank)
		}
	})
	return nil
}

func (l *listener) finish() error {
	if l.container != nil {
		l.container.Close()
		l.decoding.Wait()
	}
	if err := l.flushAll(); err != nil {
		return err
	}
	l.locked(func() {
		source := l.source(true)
		send(l.socket, deepgramapi.Metadata{
			Type: deepgramapi.TypeMetadata, TransactionKey: "deprecated", RequestID: l.id,
			SHA256: hex.EncodeToString(l.digest.Sum(nil)), Created: l.created.UTC().Format(time.RFC3339Nano),
			Duration: seconds(l.position()), Channels: l.format.Channels,
			Models: map[string]deepgramapi.Model{source.ModelID: source.Model}, Warnings: l.warnings,
		})
	})
	return nil
}

func (l *listener) complain(f *fault) {
	l.locked(func() {
		send(l.socket, deepgramapi.Error{Type: deepgramapi.TypeError, Variant: f.code, Description: f.text})
	})
}

// source names the model of the finals, or that of the interim results.
func (l *listener) source(final bool) deepgramapi.Source {
	info := l.service.Transcriber.Info
	m := deepgramapi.Model{Name: info.Model, Version: info.Revision, Arch: "whisper"}
	if !final && info.PartialModel != "" {
		m.Name, m.Version = info.PartialModel, ""
	}
	id := uuid.NewSHA1(uuid.NameSpaceURL, []byte(m.Name+"@"+m.Version))
	return deepgramapi.Source{RequestID: l.id, Model: m, ModelID: id.String(), Warnings: l.warnings}
}

func (l *listener) began(at time.Duration) {
	l.silentUntil(at)
	if l.vadEvents {
		send(l.socket, deepgramapi.SpeechStarted{
			Type: deepgramapi.TypeSpeechStarted, Channel: onlyChannel, Timestamp: seconds(at),
		})
	}
}

// silentUntil is told that there are no words between the last final's and a position.
func (l *listener) silentUntil(position time.Duration) {
	if l.utteranceGap > 0 && l.lastWord != nil && position-*l.lastWord >= l.utteranceGap {
		send(l.socket, deepgramapi.UtteranceEnd{
			Type: deepgramapi.TypeUtteranceEnd, Channel: onlyChannel, LastWordEnd: seconds(*l.lastWord),
		})
		l.lastWord = nil
	}
}

// read sends a reading as the window from the last final on. A phrase of running speech is final, and only
// the last is speech_final too.
func (l *listener) read(r engine.Reading) {
	if !r.Final && !l.interim {
		return
	}
	ends, end := r.Final && r.Reason != engine.ReasonLength, r.End
	if ends {
		end = r.Endpoint
	}
	window := max(0, *end-l.frozen)
	results := deepgramapi.Results[deepgramapi.Word]{
		Type: deepgramapi.TypeResults, ChannelIndex: onlyChannel, Start: seconds(l.frozen), Duration: seconds(window),
		IsFinal: r.Final, SpeechFinal: ends && r.Start != nil && !l.noEndpoints, Metadata: l.source(r.Final),
		FromFinalize: l.finalizing && r.Reason == engine.ReasonFlush,
	}
	results.Channel.Alternatives = append(results.Channel.Alternatives, l.alternative(r))
	words := r.Words.All()
	if r.Final && len(words) > 0 {
		l.silentUntil(words[0].Start.Duration())
		l.lastWord = new(words[len(words)-1].End.Duration())
	}
	send(l.socket, results)
	l.finalizing = l.finalizing && !results.FromFinalize
	if r.Final {
		l.frozen += window
		l.silentUntil(l.frozen)
	}
}

func (l *listener) alternative(r engine.Reading) deepgramapi.Alternative[deepgramapi.Word] {
	a := deepgramapi.Alternative[deepgramapi.Word]{Words: []deepgramapi.Word{}}
	for i, w := range r.Words.All() {
		word := deepgramapi.Word{
			Word: strings.ToLower(unmarked(w.Text)), Punctuated: strings.TrimSpace(w.Text),
			Start: seconds(w.Start.Duration()), End: seconds(w.End.Duration()), Confidence: r.Probabilities[i],
		}
		a.Words, a.Confidence = append(a.Words, word), a.Confidence+word.Confidence
		a.Transcript += following(a.Transcript, word.Word)
	}
	a.Confidence /= float32(max(1, len(a.Words)))
	if l.punctuate {
		a.Transcript = r.Text
	}
	if r.Text != "" {
		a.Languages = []string{r.Language}
	}
	return a
}

package compat

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"captions/capture"
	"captions/internal/audioapi"
	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/internal/realtimeapi"
	"captions/transport"
)

// leastCommit is the shortest buffer that may be committed.
const leastCommit = 100 * time.Millisecond

func realtimeToken(r *http.Request) string {
	for _, offered := range websocket.Subprotocols(r) {
		if token, found := strings.CutPrefix(offered, "openai-insecure-api-key."); found {
			return token
		}
	}
	return ""
}

// A transcriber is one transcription session of OpenAI's Realtime format.
type transcriber struct {
	*socket
	id        string
	converter *capture.Converter

	// The rest is written only with mu held.
	beta     bool
	input    realtimeapi.Input // as in effect
	base     time.Duration     // where the stream's own clock began
	turn     *turn             // nil between turns
	previous string            // the last item
	buffer   time.Duration     // where the audio begins that is not committed
	clearing bool
}

// A turn is an item in the making. Its deltas are the finals of its phrases, so they join to its transcript.
type turn struct {
	id         string
	text       strings.Builder
	start, end time.Duration
}

func (s *Service) realtime(c *server.Client, w http.ResponseWriter, r *http.Request) error {
	k, err := s.newSocket(c, r)
	if err != nil {
		return err
	}
	defer k.close()
	t := &transcriber{socket: k, id: newID("sess_")}
	t.beta = strings.Contains(r.Header.Get("OpenAI-Beta"), "realtime=v1") ||
		slices.Contains(websocket.Subprotocols(r), "openai-beta.realtime-v1")
	defaults := realtimeapi.Input{Format: realtimeapi.PCM, Detection: detectionOf(s.Server.Defaults)}
	if err := t.configure(defaults); err != nil {
		return err
	}
	if err := t.accept(w, r, "realtime"); err != nil {
		return err
	}
	greeting := realtimeapi.TypeCreated
	if t.beta && r.URL.Query().Get("intent") == "transcription" {
		greeting = realtimeapi.BetaPrefix + greeting
	}
	t.describe(greeting, unusedParameters(r, "intent"))
	return t.serve(t)
}

// configure puts an input into effect, or changes nothing if it is faulty. It ends any speech so far.
func (t *transcriber) configure(in realtimeapi.Input) error {
	converter, err := converterFor(in.Format)
	if err != nil {
		return err
	}
	cfg, err := streamConfig(t.service.Server.Defaults, in)
	if err != nil {
		return err
	}
	stream, err := t.open(cfg, engine.Watcher{Began: t.began, Read: t.read})
	if err != nil {
		return err
	}
	if t.stream != nil {
		err = t.flushAll()
	}
	t.use(stream)
	in.Format.Type, in.Transcription.Model = formatOf(in.Format.Type).name, t.service.Transcriber.Info.Model
	if in.Format == (realtimeapi.Format{Type: realtimeapi.PCM.Type}) {
		in.Format = realtimeapi.PCM
	}
	if in.Detection != nil {
		in.Detection = detectionOf(stream.Config())
	}
	t.locked(func() { t.input, t.converter, t.base = in, converter, t.position() })
	return err
}

// A sessionEvent has a session in either form.
type sessionEvent[S any] struct {
	realtimeapi.ServerEvent
	Session  S        `json:"session"`
	Warnings []string `json:"warnings,omitempty"`
}

// describe sends the settings in effect.
func (t *transcriber) describe(kind string, warnings []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.beta {
		send(t.socket, sessionEvent[realtimeapi.BetaSession]{event(kind, ""), betaSession(t.id, t.input), warnings})
		return
	}
	session := realtimeapi.Session{ID: t.id, Type: "transcription"}
	session.Audio.Input = t.input
	send(t.socket, sessionEvent[realtimeapi.Session]{event(kind, ""), session, warnings})
}

func event(kind, item string) realtimeapi.ServerEvent {
	return realtimeapi.ServerEvent{Type: kind, ID: newID("event_"), Item: item}
}

// receive answers a faulty event with an error, and goes on.
func (t *transcriber) receive(m transport.Message) error {
	var e struct {
		realtimeapi.ClientEvent
		Session json.RawMessage `json:"session"`
	}
	var err error
	if bad := json.Unmarshal(m.Data, &e); bad != nil {
		err = invalid("", "an event must be a JSON object, with any audio in base64: %v", bad)
	} else {
		err = t.act(e.ClientEvent, gjson.ParseBytes(e.Session))
	}
	if f, ok := errors.AsType[*fault](err); ok && f.status == http.StatusBadRequest {
		t.sendError(f, e.ID)
		return nil
	}
	return err
}

func (t *transcriber) act(e realtimeapi.ClientEvent, session gjson.Result) error {
	switch e.Type {
	case realtimeapi.TypeAppend:
		t.feed(t.converter.Decode(e.Audio))
		return nil
	case realtimeapi.TypeCommit:
		return t.commit()
	case realtimeapi.TypeClear:
		return t.clear()
	case realtimeapi.TypeUpdate, realtimeapi.BetaPrefix + realtimeapi.TypeUpdate:
		in, warnings, err := updated(t.input, session)
		if err == nil {
			err = t.configure(in)
		}
		if err != nil {
			return err
		}
		prefix := strings.TrimSuffix(e.Type, realtimeapi.TypeUpdate)
		t.locked(func() { t.beta = t.beta || prefix != "" })
		t.describe(prefix+realtimeapi.TypeUpdated, warnings)
		return nil
	}
	return invalid("type", "this server only transcribes, and has no event %.64q; send session.update, "+
		"or input_audio_buffer.append, .commit or .clear", e.Type)
}

func (t *transcriber) complain(f *fault) { t.sendError(f, "") }

func (t *transcriber) sendError(f *fault, cause string) {
	e := event(realtimeapi.TypeError, "")
	e.Error = f.openAI()
	e.Error.Event = cause
	t.locked(func() { send(t.socket, e) })
}

func (t *transcriber) flushAll() error {
	t.feed(t.converter.Flush())
	return t.flush()
}

// commit makes an item of the buffer, with or without speech.
func (t *transcriber) commit() error {
	t.feed(t.converter.Flush())
	t.mu.Lock()
	previous, held, manual := t.previous, t.position()-t.buffer, t.input.Detection == nil
	if manual && held >= leastCommit { // the receipt does not wait for the text
		t.commitTurn(t.position())
	}
	t.mu.Unlock()
	if held < leastCommit {
		empty := invalid("", "the buffer holds %v of audio; append at least %v before a commit", held, leastCommit)
		empty.code = "input_audio_buffer_commit_empty"
		return empty
	}
	if err := t.flush(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.previous == previous { // the detector had no turn to end
		t.commitTurn(t.position())
	}
	if t.turn != nil {
		t.completeTurn()
	}
	t.buffer = t.position()
	return nil
}

// clear forgets the buffer. An item that the client knows of is completed with the deltas that it has had.
func (t *transcriber) clear() error {
	t.locked(func() { t.clearing = true })
	err := t.flushAll()
	t.locked(func() {
		t.endOpenTurn()
		t.clearing, t.buffer = false, t.position()
		send(t.socket, event(realtimeapi.TypeCleared, ""))
	})
	return err
}

func (t *transcriber) finish() error {
	if err := t.flushAll(); err != nil {
		return err
	}
	t.locked(t.endOpenTurn)
	return nil
}

func (t *transcriber) endOpenTurn() {
	if t.turn != nil {
		t.commitTurn(t.position())
		t.completeTurn()
	}
}

// current returns the turn, which it begins if need be.
func (t *transcriber) current() *turn {
	if t.turn == nil {
		t.turn = &turn{id: newID("item_"), start: t.buffer}
	}
	return t.turn
}

func (t *transcriber) began(at time.Duration) {
	if t.input.Detection == nil || t.clearing {
		return
	}
	it := t.current()
	it.start = max(t.base+at-time.Duration(t.input.Detection.Pad)*time.Millisecond, t.buffer)
	e := event(realtimeapi.TypeSpeechStarted, it.id)
	e.Start = new(float64(it.start.Milliseconds()))
	send(t.socket, e)
}

func (t *transcriber) read(r engine.Reading) {
	if !r.Final || t.clearing {
		return
	}
	ends := t.input.Detection != nil && r.Reason != engine.ReasonLength
	if ends {
		e := event(realtimeapi.TypeSpeechStopped, t.current().id)
		e.End = new(float64((t.base + *r.Endpoint).Milliseconds()))
		send(t.socket, e)
		t.commitTurn(t.base + *r.Endpoint)
	}
	if r.Text != "" {
		it := t.current()
		e := event(realtimeapi.TypeDelta, it.id)
		e.Part, e.Delta = new(0), following(it.text.String(), r.Text)
		it.text.WriteString(e.Delta)
		send(t.socket, e)
	}
	if ends {
		t.completeTurn()
	}
}

// An itemEvent announces a turn as a message of the conversation.
type itemEvent struct {
	realtimeapi.ServerEvent
	Message struct {
		ID      string `json:"id"`
		Type    string `json:"type"`
		Role    string `json:"role"`
		Status  string `json:"status"`
		Content [1]struct {
			Type string `json:"type"`
		} `json:"content"`
	} `json:"item"`
}

func (t *transcriber) commitTurn(end time.Duration) {
	it := t.current()
	committed := event(realtimeapi.TypeCommitted, it.id)
	added := itemEvent{ServerEvent: event(realtimeapi.TypeItemAdded, "")}
	committed.Previous, added.Previous = t.previous, t.previous
	m := &added.Message
	m.ID, m.Type, m.Role, m.Status, m.Content[0].Type = it.id, "message", "user", "completed", "input_audio"
	if t.beta {
		added.Type = realtimeapi.TypeItemCreated
	}
	send(t.socket, committed)
	send(t.socket, added)
	t.previous, t.buffer, it.end = it.id, end, end
}

// A completedEvent has its transcript even if that is empty.
type completedEvent struct {
	realtimeapi.ServerEvent
	Transcript string `json:"transcript"`
}

func (t *transcriber) completeTurn() {
	e := completedEvent{event(realtimeapi.TypeCompleted, t.turn.id), t.turn.text.String()}
	e.Part, e.Usage = new(0), audioapi.Lasting(seconds(t.turn.end-t.turn.start))
	send(t.socket, e)
	t.turn = nil
}

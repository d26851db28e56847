package reply

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"captions/asr/wire"
	"captions/internal/finetime"
	"captions/internal/realtimeapi"
	"captions/internal/service"
	"captions/transport"
)

// Where and at what rate Realtime conversations are held.
const (
	RealtimePath = realtimeapi.Path
	RealtimeRate = realtimeapi.Rate
)

// Kinds of Event, by their current names.
const (
	SpeechStopped   = "input_audio_buffer.speech_stopped"
	Transcribed     = "conversation.item.input_audio_transcription.completed"
	ResponseCreated = "response.created"
	AudioDelta      = "response.output_audio.delta"
	TextDelta       = "response.output_audio_transcript.delta"
	TextDone        = "response.output_audio_transcript.done"
	ResponseDone    = "response.done"
	Failed          = "error"
)

// An Event is something that a Realtime server said, and when it arrived.
type Event struct {
	Kind, ID, Response string
	At                 time.Time
	Text               string
	PCM                []float32
	// Cancelled and Err say how a response ended.
	Cancelled bool
	Err       *service.Error

	imitated bool // of a greeting
}

// SessionOptions configure a conversation.
type SessionOptions struct {
	Instructions, Voice string
	// Transcriber is the model that writes down what the user says, and Languages are its hints.
	Transcriber     string
	Languages       []string
	EndpointSilence time.Duration
}

// A Session is a Realtime conversation. One goroutine may send while another receives.
type Session struct {
	service *service.Service
	conn    transport.Conn
	decoder s16Decoder
}

// Converse connects, awaits the greeting and configures the session. ctx bounds only that.
func Converse(ctx context.Context, s *service.Service, o SessionOptions) (*Session, *service.Error) {
	target, address := s.Target(), *s.Target().URL
	if query := address.Query(); s.Model != "" {
		query.Set("model", s.Model)
		address.RawQuery = query.Encode()
	}
	target.URL = &address
	conn, _, err := transport.Dial(ctx, target)
	if err != nil {
		return nil, s.Failure(err)
	}
	session := &Session{service: s, conn: conn}
	defer context.AfterFunc(ctx, session.Close)()

	config := &realtimeapi.Session{Type: "realtime", Instructions: o.Instructions}
	in, out := &config.Audio.Input, &config.Audio.Output
	in.Format, out.Format, out.Voice = realtimeapi.PCM, realtimeapi.PCM, o.Voice
	in.Detection = &realtimeapi.TurnDetection{Type: "server_vad", Silence: o.EndpointSilence.Milliseconds()}

	greeting, failure := session.Receive()
	failure = cmp.Or(failure, greeting.Err)
	if failure == nil {
		model := cmp.Or(o.Transcriber, realtimeapi.Transcriber)
		in.Transcription = realtimeapi.Steer(model, greeting.imitated, o.Languages, "", nil)
		failure = session.send(realtimeapi.Update(config))
	}
	if failure != nil {
		session.Close()
		return nil, failure
	}
	return session, nil
}

// Send appends audio at RealtimeRate.
func (s *Session) Send(pcm []float32) *service.Error {
	return s.send(realtimeapi.Append(wire.AppendS16(nil, pcm)))
}

// Cancel gives up the response under way.
func (s *Session) Cancel() *service.Error {
	return s.send(realtimeapi.ClientEvent{Type: "response.cancel"})
}

// Close unblocks every other call.
func (s *Session) Close() { s.conn.Close() }

func (s *Session) send(e realtimeapi.ClientEvent) *service.Error {
	data, err := json.Marshal(e)
	if err == nil {
		err = s.conn.Send(transport.Message{Data: data})
	}
	if err != nil {
		return s.service.Failure(err)
	}
	return nil
}

// Receive returns the next event. An error ends the session.
func (s *Session) Receive() (Event, *service.Error) {
	message, err := s.conn.Receive()
	if err != nil {
		return Event{}, s.service.Failure(err)
	}
	var raw realtimeapi.ServerEvent
	e := Event{At: finetime.Now()}
	if err := json.Unmarshal(message.Data, &raw); err != nil && raw.Type == "" {
		return e, s.service.Failure(errors.New("its messages are not Realtime events; check --realtime-server"))
	}
	e.imitated = raw.Session.Imitated()
	e.Kind = strings.Replace(raw.Type, "response.audio", "response.output_audio", 1) // the beta's names
	e.ID, e.Response, e.Text = raw.ID, cmp.Or(raw.ResponseID, raw.Response.ID), cmp.Or(raw.Transcript, raw.Delta)
	switch {
	case e.Kind == AudioDelta:
		data, err := base64.StdEncoding.DecodeString(raw.Delta)
		if err != nil {
			return e, s.service.Failure(errors.New("its audio is not base64"))
		}
		e.PCM, e.Text = s.decoder.decode(data), ""
	case e.Kind == Failed:
		e.Err = s.explain(raw.Error)
	case e.Kind == ResponseDone && raw.Response.Status == "failed":
		e.Err = s.explain(raw.Response.Details.Error)
	case e.Kind == ResponseDone:
		e.Cancelled = raw.Response.Status == "cancelled"
	}
	return e, nil
}

func (s *Session) explain(said realtimeapi.Failure) *service.Error {
	e := s.service.Failure(errors.New(said.String()))
	e.Status, e.Fatal = said.Status(), said.Fatal()
	return e
}

package asr

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"time"

	"captions/transport"
)

const realtimeRate = 24000

// OpenAIRealtime is a transcription session, or a conversation that is asked
// not to answer, whichever the server opens.
var OpenAIRealtime = Streaming(
	Dialect{Name: "openai-realtime", Rate: realtimeRate, MaxChunk: 10 * time.Second, CanForce: true},
	func() Adapter { return new(realtime) },
)

const (
	// leastCommit is the shortest buffer that may be committed.
	leastCommit = 100 * time.Millisecond
	// detectorLag is how long after the last audio a server's detector may still report speech.
	detectorLag = 2 * time.Second
)

type realtime struct {
	Kit
	items
	// planned takes effect when the server confirms the settings sent at configured.
	planned    *Info
	configured time.Time
	// manual means that the server's detector is off, and commits end turns.
	manual bool
	// commits await their receipts. uncommitted means that there has been speech since committedTo.
	commits     []force
	committedTo time.Duration
	uncommitted bool
}

type realtimeUpdate struct {
	Type    string `json:"type"`
	Session struct {
		Type  string `json:"type"`
		Audio struct {
			Input struct {
				Format struct {
					Type string `json:"type"`
					Rate int    `json:"rate"`
				} `json:"format"`
				Transcription struct {
					Model    string `json:"model"`
					Language string `json:"language,omitempty"`
					Prompt   string `json:"prompt,omitempty"`
				} `json:"transcription"`
				Detection *turnDetection `json:"turn_detection"`
			} `json:"input"`
		} `json:"audio"`
	} `json:"session"`
}

type turnDetection struct {
	Type      string  `json:"type"`
	Threshold float64 `json:"threshold,omitempty"`
	Silence   int64   `json:"silence_duration_ms"`
	Pad       int64   `json:"prefix_padding_ms,omitempty"`
	Respond   *bool   `json:"create_response,omitempty"`
}

func (r *realtime) Prepare(target *transport.Target) {
	query := url.Values{}
	if target.URL != nil && !target.URL.Query().Has("model") {
		query.Set("intent", "transcription")
	}
	r.Kit.Prepare(target)
	setDefaults(target, "/v1/realtime", query)
}

// Hello waits for the server, which speaks first.
func (r *realtime) Hello() {}

// configure answers the greeting. Imitations have their own model, ignore
// prompt and padding, and take a commit for nothing.
func (r *realtime) configure(conversation, imitation bool) {
	o, info := r.Options, newInfo()
	update := realtimeUpdate{Type: "session.update"}
	update.Session.Type = "transcription"
	input := &update.Session.Audio.Input
	input.Format.Type, input.Format.Rate = "audio/pcm", realtimeRate
	t := &input.Transcription
	t.Model, t.Language, t.Prompt = cmp.Or(o.Model, "gpt-4o-transcribe"), o.LanguageCode(), o.Prompt
	info.Effective["language"] = o.Language
	if !imitation {
		info.Model, info.Effective["model"], info.Effective["prompt"] = t.Model, t.Model, t.Prompt
	}
	r.manual = o.ClientEndpoint && !imitation
	if !r.manual {
		silence := o.serverSilence()
		input.Detection = &turnDetection{
			Type: "server_vad", Threshold: o.VADThreshold,
			Silence: silence.Milliseconds(), Pad: o.SpeechPad.Milliseconds(),
		}
		info.setSilence(silence)
		info.Effective["vad-threshold"] = fmt.Sprint(o.VADThreshold)
		if !imitation {
			info.Effective["speech-pad"] = o.SpeechPad.String()
		}
		if conversation {
			input.Detection.Respond = new(false)
		}
	}
	if conversation {
		update.Session.Type = "realtime"
	}
	r.SendJSON(update)
	r.planned, r.configured = info, r.now
}

func (r *realtime) Audio(a Audio) {
	r.SendText(`{"type":"input_audio_buffer.append","audio":"` + base64.StdEncoding.EncodeToString(S16(a.PCM)) + `"}`)
	r.uncommitted = r.uncommitted || a.InUtterance
}

func (r *realtime) Force() { r.endTurn(false) }

func (r *realtime) End() {
	if !r.manual || r.uncommitted { // committed silence invites made-up text
		r.endTurn(true)
	}
}

func (r *realtime) endTurn(last bool) {
	if !r.manual {
		r.SendSilence(*r.info.Silence + 2*silenceFrame)
		return
	}
	if held := r.Position() - r.committedTo; held > 0 {
		r.sendSilence(leastCommit-held, leastCommit)
		r.SendText(`{"type":"input_audio_buffer.commit"}`)
		r.commits = append(r.commits[max(0, len(r.commits)-remembered):], force{at: r.Position(), flush: last})
		r.committedTo, r.uncommitted = r.Position(), false
	}
}

func (r *realtime) Tick() error {
	if r.info == nil && r.planned != nil && r.now.Sub(r.configured) >= 2*greetingWait {
		r.info = r.planned // older imitations confirm nothing
	}
	switch {
	case len(r.commits) > 0 || r.unfinished():
		return r.doneIfQuiet(slowestPass)
	case r.manual:
		return r.doneIfQuiet(0)
	}
	return r.doneIfQuiet(detectorLag)
}

type realtimeEvent struct {
	Type, Delta, Transcript string
	Item                    string   `json:"item_id"`
	Start                   *float64 `json:"audio_start_ms"`
	End                     *float64 `json:"audio_end_ms"`
	Session                 struct{ ID, Type string }
	Error                   struct{ Type, Code, Message string }
}

func (r *realtime) Parse(m transport.Message) error {
	var e realtimeEvent
	if !Decode(m, &e) {
		return nil
	}
	switch kind := strings.TrimPrefix(e.Type, "transcription_"); {
	case kind == "session.created" && r.planned == nil:
		conversation := e.Type == kind && e.Session.Type != "transcription"
		r.configure(conversation, conversation && !strings.HasPrefix(e.Session.ID, "sess_"))
	case kind == "session.updated":
		r.routine, r.info = true, r.planned
	case kind == "error":
		return r.failure(e)
	case strings.HasPrefix(kind, "response.") && strings.HasSuffix(kind, ".delta"):
		r.reopenable = nil // an answered turn is closed for good
	case e.Item != "":
		r.itemEvent(e)
	}
	return nil
}

// failure decides what an error means. Most leave the session open.
func (r *realtime) failure(e realtimeEvent) error {
	name := cmp.Or(e.Error.Code, e.Error.Type)
	reason := fmt.Sprintf("%s (%s)", e.Error.Message, name)
	switch name {
	case "session_limit_reached", "session_expired", "rate_limit_exceeded", "server_error":
		return &ServerError{Reason: reason, Retry: true}
	case "invalid_api_key", "insufficient_quota", "model_not_found":
		return &ServerError{Reason: reason}
	case "input_audio_buffer_commit_empty":
		r.commits = r.commits[min(1, len(r.commits)):]
		return nil
	}
	if r.info == nil {
		return &ServerError{Reason: reason}
	}
	r.Warn(reason)
	return nil
}

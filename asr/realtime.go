package asr

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"captions/internal/realtimeapi"
	"captions/transport"
)

// OpenAIRealtime is a transcription session, or a conversation that is asked
// not to answer, whichever the server opens.
var OpenAIRealtime = Streaming(
	Dialect{Name: "openai-realtime", Rate: realtimeapi.Rate, MaxChunk: 10 * time.Second, CanForce: true},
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

func (r *realtime) Prepare(target *transport.Target) {
	query := url.Values{}
	if target.URL != nil && !target.URL.Query().Has("model") {
		query.Set("intent", "transcription")
	}
	r.Kit.Prepare(target)
	setDefaults(target, realtimeapi.Path, query)
}

// Hello waits for the server, which speaks first.
func (r *realtime) Hello() {}

// configure answers the greeting. Imitations have their own model, ignore
// prompt and padding, and take a commit for nothing.
func (r *realtime) configure(conversation, imitation bool) {
	o, info := r.Options, newInfo()
	session := &realtimeapi.Session{Type: "transcription"}
	input := &session.Audio.Input
	input.Format = realtimeapi.PCM
	model := cmp.Or(o.Model, realtimeapi.Transcriber)
	input.Transcription = o.steer(model, imitation, info)
	if imitation {
		delete(info.Effective, "prompt")
	} else {
		info.Model, info.Effective["model"] = model, model
	}
	r.manual = !imitation && (o.ClientEndpoint || realtimeapi.NeedsCommits(model))
	if r.manual && !o.ClientEndpoint {
		info.setSilence(o.EndpointSilence)
	}
	if !r.manual {
		silence := o.serverSilence()
		input.Detection = &realtimeapi.TurnDetection{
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
		session.Type = "realtime"
	}
	r.SendJSON(realtimeapi.Update(session))
	r.planned, r.configured = info, r.now
}

func (r *realtime) Audio(a Audio) {
	r.SendJSON(realtimeapi.Append(S16(a.PCM)))
	r.uncommitted = r.uncommitted || a.InUtterance
	if r.utteranceEnded(a) && r.manual {
		r.Force()
	}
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
		r.SendJSON(realtimeapi.ClientEvent{Type: realtimeapi.TypeCommit})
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

func (r *realtime) Parse(m transport.Message) error {
	var e realtimeapi.ServerEvent
	if !Decode(m, &e) {
		return nil
	}
	switch kind := strings.TrimPrefix(e.Type, realtimeapi.BetaPrefix); {
	case kind == realtimeapi.TypeCreated && r.planned == nil:
		conversation := e.Type == kind && e.Session.Type != "transcription"
		r.configure(conversation, conversation && e.Session.Imitated())
	case kind == realtimeapi.TypeUpdated:
		// A server may answer with another model than the one asked for.
		if model := e.Session.Audio.Input.Transcription.Model; model != "" && r.planned != nil && r.planned.Model != "" {
			r.planned.Model = clip(model, maxRemark)
			r.planned.Effective["model"] = r.planned.Model
		}
		r.routine, r.info = true, r.planned
	case kind == realtimeapi.TypeError:
		return r.failure(e.Error)
	case strings.HasPrefix(kind, "response.") && strings.HasSuffix(kind, ".delta"):
		r.reopenable = nil // an answered turn is closed for good
	case e.Item != "":
		r.itemEvent(e)
	}
	return nil
}

// failure decides what an error means. Most leave the session open.
func (r *realtime) failure(said realtimeapi.Failure) error {
	reason := said.String()
	switch {
	case said.Fatal():
		return &ServerError{Reason: reason}
	case said.Status() != 0 || said.Name() == "session_expired":
		return &ServerError{Reason: reason, Retry: true}
	case said.Name() == "input_audio_buffer_commit_empty":
		r.commits = r.commits[min(1, len(r.commits)):]
		return nil
	}
	if r.info == nil {
		return &ServerError{Reason: reason}
	}
	r.Warn(reason)
	return nil
}

package asr

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"captions/transport"
)

const assemblyLeast = 50 * time.Millisecond

// AssemblyAI is its v3 streaming API. It times words, and gives no cursor.
var AssemblyAI = Streaming(
	Dialect{Name: "assemblyai", MinChunk: assemblyLeast, MaxChunk: time.Second, CanForce: true},
	func() Adapter { return new(assembly) },
)

type assembly struct {
	Kit
	query url.Values
	// unformatted is a turn that has ended, and whose formatted copy is awaited until formatDue.
	unformatted *Result
	formatDue   time.Time
}

// formatWait is several times what formatting takes. Some models may never send a second copy.
const formatWait = time.Second

// assemblyModels are tried in order for the languages asked. The last knows those of Whisper.
var assemblyModels = []struct{ name, languages string }{
	{assemblyEnglish, "en"}, {assemblySix, "en es fr de it pt"}, {assemblyWhisper, ""},
}

const (
	assemblyEnglish = "universal-streaming-english"
	assemblySix     = "universal-streaming-multilingual"
	assemblyWhisper = "whisper-rt"
)

// assemblyModel returns the model to use, or why the one named cannot serve.
func assemblyModel(named string, languages []string) (string, error) {
	if named == "" && len(languages) == 0 {
		return assemblySix, nil
	}
	for _, model := range assemblyModels {
		lacking := slices.IndexFunc(languages, func(code string) bool {
			return model.languages != "" && !slices.Contains(strings.Fields(model.languages), code)
		})
		switch {
		case named == model.name && lacking >= 0:
			return "", &ServerError{Reason: fmt.Sprintf("%s has no %s; drop --model, or give %s",
				named, languages[lacking], assemblyWhisper)}
		case named == "" && lacking < 0:
			return model.name, nil
		}
	}
	return named, nil
}

func (a *assembly) Prepare(target *transport.Target) {
	o, silence := a.Options, a.Options.serverSilence()
	model := o.Model
	if target.URL != nil {
		model = cmp.Or(target.URL.Query().Get("speech_model"), model)
	}
	model, a.refusal = assemblyModel(model, o.Languages())
	query := url.Values{
		"sample_rate": {"16000"}, "encoding": {"pcm_s16le"}, "speech_model": {model}, "format_turns": {"true"},
	}
	if model != assemblyWhisper { // for which neither is documented
		// Equal bounds make the endpoint a plain silence, which the ledger can account for.
		query.Set("min_turn_silence", milliseconds(silence))
		query.Set("max_turn_silence", milliseconds(silence))
		if words := o.HotWords(); len(words) > 0 {
			query.Set("keyterms_prompt", encodeJSON(words))
		}
	}
	if o.Speakers {
		query.Set("speaker_labels", "true")
	}
	a.maxSpeed = 1.25 // a faster backlog is refused
	setKey(target, "", o.Key)
	a.query = setDefaults(target, "/v3/ws", query)
}

// Hello leaves it to the server's greeting to say that it is ready.
func (a *assembly) Hello() {}

func (a *assembly) Audio(chunk Audio) { a.SendBinary(S16(a.lengthen(chunk.PCM, assemblyLeast))) }
func (a *assembly) Force()            { a.SendText(`{"type":"ForceEndpoint"}`) }

func (a *assembly) End() {
	a.Force()
	a.SendText(`{"type":"Terminate"}`)
}

func (a *assembly) Tick() error {
	a.KeepAlive(`{"type":"KeepAlive"}`, 4*time.Second)
	if a.now.After(a.formatDue) {
		a.endUnformatted()
	}
	return nil
}

func (a *assembly) endUnformatted() {
	if r := a.unformatted; r != nil {
		r.Final, a.unformatted = true, nil
		a.takeTurn(*r)
	}
}

func (a *assembly) takeTurn(r Result) {
	if r.Final && r.Text != "" && r.Utterance >= a.passed {
		r = a.Credit(r)
	}
	if r.Final || r.Text != "" {
		a.inOrder(r.Utterance+1, r.Final, r)
	}
}

func (a *assembly) Closed(goodbye *transport.CloseError) error {
	if assemblyFatal(goodbye.Code, goodbye.Reason) {
		return &ServerError{Reason: goodbye.Error()}
	}
	return a.Kit.Closed(goodbye)
}

func assemblyFatal(code int, reason string) bool {
	switch code {
	case transport.ClosePolicy, 3006, 3007, 4001, 4002, 4003:
		return !overloaded.MatchString(reason)
	}
	return false
}

func (a *assembly) Parse(m transport.Message) error {
	var reply struct {
		Type, Transcript, Error, Warning string
		Code                             int  `json:"error_code"`
		Order                            *int `json:"turn_order"`
		EndOfTurn                        bool `json:"end_of_turn"`
		Formatted                        bool `json:"turn_is_formatted"`
		Words                            []TimedWord
	}
	if !Decode(m, &reply) {
		return nil
	}
	switch {
	case reply.Type == "Begin":
		a.becomeReady()
	case reply.Type == "Heartbeat":
		a.routine = true
	case reply.Type == "Warning":
		a.Warn(reply.Warning)
	case reply.Type == "Error":
		reason := fmt.Sprintf("%s (%d)", reply.Error, reply.Code)
		return &ServerError{Reason: reason, Retry: !assemblyFatal(reply.Code, reply.Error)}
	case reply.Type == "Termination" && a.Ending():
		a.endUnformatted()
		return ErrDone
	case reply.Type == "Turn" && reply.Order != nil:
		r := a.Timed(Result{Utterance: *reply.Order, Text: reply.Transcript}, reply.Words, time.Millisecond)
		r.Speaker = speakerIn(gjson.GetBytes(m.Data, "speaker_label"))
		// With formatting on, a turn ends twice, and the second time counts.
		r.Final = reply.EndOfTurn && (reply.Formatted || r.Text == "" || a.query.Get("format_turns") != "true")
		switch held := a.unformatted; {
		case held != nil && held.Utterance < r.Utterance:
			a.endUnformatted()
		case held != nil && held.Utterance == r.Utterance && r.Final:
			a.unformatted = nil
		}
		if reply.EndOfTurn && !r.Final && a.unformatted == nil && r.Utterance >= a.passed {
			a.unformatted, a.formatDue = new(r), a.now.Add(formatWait)
		}
		if !r.Final && len(reply.Words) > 0 {
			r.Text = "" // the transcript lacks the words that may still change
			for _, w := range reply.Words[:min(len(reply.Words), 4*remembered)] {
				r.Text = joinWords(r.Text, w.Text)
			}
		}
		a.takeTurn(r)
	}
	return nil
}

func (a *assembly) becomeReady() {
	a.Ready()
	a.info.setSpeakers(a.query.Get("speaker_labels") == "true")
	a.info.Model = a.query.Get("speech_model")
	a.info.Effective["model"] = a.info.Model
	if a.info.Model != assemblyWhisper {
		a.info.Effective["prompt"] = a.Options.Prompt
	}
	a.info.setLanguage() // the models that have several detect them
	if a.info.Model == assemblyEnglish {
		a.info.setLanguage("en")
	}
	ms, err := strconv.Atoi(a.query.Get("max_turn_silence"))
	if err == nil && a.query.Get("min_turn_silence") == strconv.Itoa(ms) {
		a.info.setSilence(time.Duration(ms) * time.Millisecond)
	}
}

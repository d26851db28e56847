package asr

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"

	"captions/internal/deepgramapi"
	"captions/transport"
)

// Deepgram is /v1/listen, and WhisperLiveKit's imitation of it. The imitation
// gives itself away by greeting. It has no cursor, and Finalize is fatal there.
var Deepgram = Dialect{
	Name: "deepgram", Rate: usualRate, MinChunk: 20 * time.Millisecond, MaxChunk: 250 * time.Millisecond,
	Basis: BasisProbe, CanForce: true, Open: openDeepgram,
}

// openDeepgram connects again if the imitation was told a language in Deepgram's form. It would accept
// that, and then fail on the first audio.
func openDeepgram(ctx context.Context, target transport.Target, options Options) (Session, error) {
	open := func(d *deepgram) (Session, error) {
		return Streaming(Dialect{}, func() Adapter { return d }).Open(ctx, target, options)
	}
	first := new(deepgram)
	session, err := open(first)
	if err != nil || !first.imitation || first.query.Get("language") == whisperLanguage(options) ||
		target.URL == nil || target.URL.Query().Has("language") {
		return session, err
	}
	session.Close()
	return open(&deepgram{forWhisper: true})
}

// whisperLanguage is the imitation's form of the language. Without one, it uses its own.
func whisperLanguage(o Options) string {
	if o.DefaultLanguage {
		return ""
	}
	return cmp.Or(o.soleLanguage(), "auto")
}

const (
	// greetingWait is how long a server that is not plainly Deepgram has to greet.
	greetingWait = time.Second
	// longUtterance, in bytes, is where text with no pause is cut.
	longUtterance = 1000
	// deepgramDetects is the language that has it detect. With none, it assumes English.
	deepgramDetects = "multi"
)

type deepgram struct {
	Kit
	query              url.Values
	genuine, imitation bool
	forWhisper         bool   // the server is already known to be the imitation
	model              string // the one that answers, if the server says
	started            time.Time
	// frozen joins the windows that are final; interim is the text of the one that is not.
	frozen   Result
	frozenTo float64
	interim  string
}

func (d *deepgram) Prepare(target *transport.Target) {
	o, silence := d.Options, d.Options.serverSilence()
	hotWords, model := "keywords", cmp.Or(o.Model, "nova-3")
	if target.URL != nil {
		model = cmp.Or(target.URL.Query().Get("model"), model)
	}
	if strings.HasPrefix(model, "nova-3") {
		hotWords = "keyterm"
	}
	setKey(target, "Token ", o.Key)
	query := url.Values{
		"encoding": {"linear16"}, "sample_rate": {"16000"}, "channels": {"1"}, "interim_results": {"true"},
		"punctuate": {"true"}, "model": {model}, "language": {o.LanguageCode()}, hotWords: o.HotWords(),
		"endpointing":      {milliseconds(max(silence, 10*time.Millisecond))},
		"utterance_end_ms": {milliseconds(min(silence+time.Second, 5*time.Second))},
	}
	switch general := strings.TrimSuffix(model, "-general"); {
	case d.forWhisper:
		query.Set("language", whisperLanguage(o))
	case o.LanguageCode() != "":
		if tag, err := language.Raw.Parse(o.Language); err == nil {
			query.Set("language", tag.String()) // in its usual letter case
		}
	case general == "nova-3":
		query["language"], query["language_hint"] = []string{deepgramDetects}, o.Languages()
	case general == "nova-2":
		query.Set("language", deepgramDetects)
	}
	if o.Speakers {
		query.Set("diarize", "true")
	}
	d.query = setDefaults(target, deepgramapi.Path, query)
	target.OnAnswer = func(header http.Header) {
		d.genuine, d.model = header.Get(deepgramapi.HeaderRequestID) != "", header.Get(deepgramapi.HeaderModel)
	}
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func (d *deepgram) Hello() {
	d.started = d.now
	if d.genuine {
		d.becomeReady()
	}
}

func (d *deepgram) becomeReady() {
	d.Ready()
	d.info.setSpeakers(d.diarizes())
	switch code := d.query.Get("language"); {
	case code == deepgramDetects:
		d.info.setLanguage()
	case code != "" || !d.imitation:
		d.info.setLanguage(cmp.Or(code, "en"))
	}
	if ms, err := strconv.Atoi(d.query.Get("endpointing")); err == nil {
		d.info.setSilence(time.Duration(ms) * time.Millisecond)
	}
	if !d.imitation {
		d.info.Model = cmp.Or(clip(d.model, maxRemark), d.query.Get("model"))
		d.info.Effective["model"], d.info.Effective["prompt"] = d.info.Model, d.Options.Prompt
	}
}

func (d *deepgram) diarizes() bool { return strings.EqualFold(d.query.Get("diarize"), "true") }

func (d *deepgram) End() { d.SendJSON(deepgramapi.Control{Type: deepgramapi.TypeCloseStream}) }

func (d *deepgram) Force() {
	if !d.imitation {
		d.SendJSON(deepgramapi.Control{Type: deepgramapi.TypeFinalize})
	} else if d.info.Silence != nil {
		d.SendSilence(*d.info.Silence + silenceFrame)
	}
}

func (d *deepgram) Tick() error {
	if d.info == nil && d.now.Sub(d.started) >= greetingWait {
		d.becomeReady()
	}
	d.KeepAlive(`{"type":"KeepAlive"}`, 4*time.Second)
	return nil
}

// deepgramReply holds any message: Results, or the description of an error.
type deepgramReply struct {
	deepgramapi.Results[TimedWord]
	Description string
}

func (d *deepgram) Parse(m transport.Message) error {
	var reply deepgramReply
	if !Decode(m, &reply) {
		return nil
	}
	switch reply.Type {
	case deepgramapi.TypeMetadata:
		d.routine = true
		if d.info == nil {
			d.imitation = true
			d.becomeReady()
		}
	case deepgramapi.TypeError: // the close that follows says whether it is fatal
		d.complaint = reply.Description
		d.Warn(reply.Description)
	case deepgramapi.TypeUtteranceEnd:
		// The imitation sends it whenever its decoder lags.
		if !d.imitation && d.interim == "" && d.frozen.Text != "" {
			d.finish(d.frozen)
		}
	case deepgramapi.TypeResults:
		if len(reply.Channel.Alternatives) > 0 {
			d.window(reply)
		}
	}
	return nil
}

func (d *deepgram) window(reply deepgramReply) {
	best, to := reply.Channel.Alternatives[0], reply.Start+reply.Duration
	text := cleanText(best.Transcript)
	if d.imitation && !d.diarizes() { // it calls every word speaker 0's when it does not tell voices apart
		for i := range best.Words {
			best.Words[i].Speaker = ""
		}
	}
	if !d.imitation && text != "" && to <= d.frozenTo {
		return // a repeat
	}
	if d.frozen.Text == "" {
		text = strings.TrimSpace(strings.TrimLeftFunc(text, isClosing)) // the last utterance's, come too late
	}
	r := Result{Text: joinWords(d.frozen.Text, text), Start: d.frozen.Start, End: d.frozen.End, Detail: d.frozen.Detail}
	if strings.TrimLeftFunc(text, isClosing) != "" {
		timed := d.Timed(Result{}, best.Words, time.Second)
		r.Start, r.End = cmp.Or(r.Start, timed.Start), timed.End
		r.Words = appendWords(r.Words, timed.Words)
	}
	if !d.imitation {
		r.Consumed = d.seconds(to)
	}
	d.interim = text
	if reply.IsFinal {
		d.frozen, d.interim = r, ""
		if r.Consumed != nil {
			d.frozenTo = to
		}
	}
	switch {
	case !reply.IsFinal:
		d.Partial(r)
	case d.imitation && reply.SpeechFinal && r.Text != "":
		d.finish(d.Credit(r))
	case reply.SpeechFinal || reply.FromFinalize || d.reachesForce(r.Consumed):
		r.Endpoint = r.Consumed
		if d.Ending() && d.reachesForce(r.Consumed) && d.forces[len(d.forces)-1].flush {
			r.Reason = reasonFlush
		}
		d.finish(r)
	case len(r.Text) > longUtterance:
		r.Reason = reasonLength
		d.finish(r)
	default:
		d.Partial(r)
	}
}

// reachesForce reports whether a window ends where Finalize was sent, whose flag is not guaranteed.
func (d *deepgram) reachesForce(cursor *time.Duration) bool {
	for _, f := range d.forces {
		if cursor != nil && (f.at-*cursor).Abs() <= 20*time.Millisecond {
			return true
		}
	}
	return false
}

func (d *deepgram) finish(r Result) {
	d.frozen = Result{}
	d.Final(r)
}

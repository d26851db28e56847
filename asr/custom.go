package asr

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"captions/transport"
)

type custom struct {
	Kit
	p    customProtocol
	fill *strings.Replacer
	// soFar is the current utterance.
	soFar Result
	// firstSeq is the server's number for its first result.
	firstSeq *int64
}

func (c *custom) Prepare(target *transport.Target) {
	if c.Options.ClientEndpoint && c.p.Flush != "" {
		c.Options.EndpointSilence = distantSilence
	}
	o := c.Options
	if header := headerLine.FindStringSubmatch(c.p.KeyHeader); header != nil {
		setHeader(target, header[1], header[2], o.Key)
	}
	// Values are escaped to stand inside a JSON string.
	escape := func(value string) string { quoted := encodeJSON(value); return quoted[1 : len(quoted)-1] }
	c.fill = strings.NewReplacer(
		"{rate}", strconv.Itoa(c.rate), "{language}", escape(o.Language), "{model}", escape(o.Model),
		"{prompt}", escape(o.Prompt), "{endpoint-silence-ms}", milliseconds(o.EndpointSilence), "{key}", escape(o.Key),
	)
}

func (c *custom) say(message string) {
	if message != "" {
		c.SendText(c.fill.Replace(message))
	}
}

func (c *custom) Hello() {
	c.say(c.p.Open)
	if c.p.Ready == "" {
		c.becomeReady()
	}
}

func (c *custom) becomeReady() {
	o := c.Options
	c.Ready()
	for name, value := range map[string]string{"language": o.Language, "model": o.Model, "prompt": o.Prompt} {
		if c.p.uses("{" + name + "}") {
			c.info.Effective[name] = value
		}
	}
	c.info.Model = c.info.Effective["model"]
	if c.p.uses("{endpoint-silence-ms}") {
		c.info.setSilence(o.EndpointSilence)
	}
}

func (c *custom) Audio(a Audio) {
	pcm := c.lengthen(a.PCM, c.p.minChunk)
	encode := S16
	if c.p.Encoding == "f32le" {
		encode = F32
	}
	if before, after, ok := strings.Cut(c.p.Audio, "{audio}"); ok {
		c.SendText(c.fill.Replace(before) + base64.StdEncoding.EncodeToString(encode(pcm)) + c.fill.Replace(after))
	} else {
		c.SendBinary(encode(pcm))
	}
}

func (c *custom) Force() {
	c.sendSilence(c.p.flushSilence, max(c.p.minChunk, min(silenceFrame, cmp.Or(c.p.maxChunk, silenceFrame))))
	c.say(c.p.Flush)
}

func (c *custom) End() {
	if c.p.Close == "" || c.p.flushSilence > 0 {
		c.Force()
	}
	c.say(c.p.Close)
}

func (c *custom) Tick() error {
	if c.p.KeepAlive != "" {
		c.KeepAlive(c.fill.Replace(c.p.KeepAlive), c.p.keepAliveEvery)
	}
	if c.p.Done != "" {
		return nil
	}
	return c.DoneIfSettled()
}

func (c *custom) Parse(m transport.Message) error {
	if !json.Valid(m.Data) { // which also bounds the nesting
		return nil
	}
	message := gjson.ParseBytes(m.Data)
	if c.p.Error != "" && truthy(message.Get(c.p.Error)) {
		return &ServerError{Reason: message.Get(c.p.Error).String(), Retry: holds(message, c.p.Retry)}
	}
	if c.info == nil {
		if holds(message, c.p.Ready) {
			c.becomeReady()
		}
		return nil
	}
	c.result(message)
	if c.Ending() && holds(message, c.p.Done) {
		return ErrDone
	}
	return nil
}

func (c *custom) result(message gjson.Result) {
	text, final := message.Get(c.p.Text), holds(message, c.p.Final)
	if !final && (text.Type != gjson.String || c.p.Partial != "" && !holds(message, c.p.Partial)) {
		return
	}
	r := Result{Text: text.Str, Final: final}
	whole := c.p.TextMode == "cumulative"
	if finalText := message.Get(c.p.FinalText); final && c.p.FinalText != "" && finalText.Type == gjson.String {
		r.Text, whole = finalText.Str, true
	} else if text.Type != gjson.String {
		whole = false // a bare mark of finality ends the text that is showing
	}
	if c.p.Speaker != "" {
		r.Speaker = speakerIn(message.Get(c.p.Speaker))
	}
	if c.p.Words != "" {
		r = c.Timed(r, c.words(message.Get(c.p.Words)), time.Second)
	}
	if position := message.Get(c.p.Position); c.p.Position != "" && position.Exists() {
		c.place(&r, c.seconds(c.inSeconds(position)))
	}
	show := func() { c.show(r, whole) }
	if seq := message.Get(c.p.Sequence); c.p.Sequence != "" && seq.Type == gjson.Number {
		if c.firstSeq == nil {
			c.firstSeq = new(min(max(seq.Int(), 0), 1)) // servers count from 0 or from 1
		}
		c.inTurn(int(seq.Int()-*c.firstSeq)+1, true, show)
	} else {
		show()
	}
}

func (c *custom) inSeconds(position gjson.Result) float64 {
	return timeIn(position) / map[string]float64{"s": 1, "ms": 1000, "samples": float64(c.rate)}[c.p.PositionUnit]
}

func (c *custom) words(list gjson.Result) []TimedWord {
	var words []TimedWord
	list.ForEach(func(_, w gjson.Result) bool {
		start, end := c.inSeconds(w.Get(c.p.WordStart)), c.inSeconds(w.Get(c.p.WordEnd))
		words = append(words, TimedWord{w.Get(c.p.WordText).Str, start, end, speakerIn(w.Get(c.p.WordSpeaker))})
		return len(words) < maxWords
	})
	return words
}

func (c *custom) place(r *Result, at *time.Duration) {
	switch {
	case c.p.PositionMeans == "word-end":
		r.End = at
	case r.Final:
		r.Consumed, r.Endpoint = at, at
	default:
		r.Consumed = at
	}
}

func (c *custom) show(r Result, whole bool) {
	if !whole {
		r.Text, r.Words = clip(c.soFar.Text+r.Text, maxText), appendWords(c.soFar.Words, r.Words)
		r.Start, r.Speaker = cmp.Or(c.soFar.Start, r.Start), cmp.Or(r.Speaker, c.soFar.Speaker)
	}
	c.soFar = r
	if !r.Final {
		c.Partial(r)
		return
	}
	c.soFar = Result{}
	if r.Endpoint == nil {
		r = c.Credit(r)
	}
	c.Final(r)
}

// splitCondition parts "path == value". The spaces tell it from a comparison within a path.
func splitCondition(condition string) (path, value string, compares bool) {
	path, value, compares = strings.Cut(condition, " == ")
	return strings.TrimSpace(path), strings.Trim(value, ` "'`), compares
}

// holds evaluates a condition; an empty one never holds.
func holds(message gjson.Result, condition string) bool {
	path, value, compares := splitCondition(condition)
	if path == "" {
		return false
	}
	found := message.Get(path)
	if compares {
		return found.Exists() && found.String() == value
	}
	return truthy(found)
}

func truthy(value gjson.Result) bool {
	return value.Type == gjson.True || value.Type == gjson.JSON || value.Str != "" || value.Num != 0
}

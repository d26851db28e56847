package asrtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"captions/asr"
	"captions/asr/wire"
	"captions/ledger"
	"captions/transport"
)

func builtin(p *peer) {
	var hello wire.Request
	if !first(p, &hello) || !p.require(hello.Type == wire.TypeHello && hello.Version == wire.Version, "hello comes first") {
		return
	}
	encode := func(r wire.Reply) []byte {
		data, _ := json.Marshal(r) // a plain struct
		return data
	}
	p.Silence = *hello.Settings.EndpointSilence.Duration()
	p.answer("%s", encode(wire.Reply{Type: wire.TypeReady, Version: wire.Version, Model: "tones", Settings: hello.Settings}))
	seq, utterance := 0, 0
	report := func(h Hypothesis, reason string) {
		if len(h.Words) == 0 {
			return
		}
		seq++
		r := wire.Reply{
			Type: wire.TypePartial, Seq: seq, Utterance: new(utterance), Text: h.Text(),
			Start: wire.ToSamples(h.start()), End: wire.ToSamples(h.end()), Consumed: wire.ToSamples(h.At),
		}
		r.Words = &ledger.Words{}
		for _, w := range h.Words {
			word := ledger.Word{Text: w.String(), Start: ledger.ToMicros(w.Start), End: ledger.ToMicros(w.End)}
			*r.Words = append(*r.Words, word)
		}
		if h.Final {
			r.Type, r.Reason, r.Endpoint = wire.TypeFinal, reason, r.Consumed
			utterance++
		}
		p.say("%s", encode(r))
	}
	for m := range p.messages() {
		if m.Binary {
			number, pcm, err := wire.DecodeChunk(m.Data, nil)
			p.require(err == nil, "a chunk is a number and samples")
			p.answer(`{"type":"ack","chunk":%d}`, number)
			for _, h := range p.Feed(pcm) {
				report(h, "silence")
			}
		} else if report(p.Flush(), "flush"); p.control(m) == wire.TypeEnd {
			p.say(`{"type":"done"}`)
			p.leave(transport.CloseNormal, "")
			return
		}
	}
}

func timedWords(words []Word, key string) string {
	return each(words, ",", func(w Word) string {
		return fmt.Sprintf(`{%q:"%v","start":%.3f,"end":%.3f}`, key, w, w.Start.Seconds(), w.End.Seconds())
	})
}

func sherpa(python bool) func(*peer) {
	return func(p *peer) {
		p.ownSilence(1200 * time.Millisecond)
		var pending []float32
		var segment int
		var origin time.Duration
		report := func(h Hypothesis) {
			if python {
				p.say(`{"text":%q,"segment":%d}`, h.Text(), segment)
			} else {
				// A word is two tokens, of which the last comes out near the end of its sound.
				tokens := each(h.Words, ",", func(w Word) string { return fmt.Sprintf(`" w","%d"`, w.Number) })
				times := each(h.Words, ",", func(w Word) string {
					return fmt.Sprint((w.Start - origin).Seconds(), ",", (w.End - WordGap - origin).Seconds())
				})
				p.say(`{"text":%q,"tokens":[%s],"timestamps":[%s],"segment":%d,"start_time":%v,"is_final":%t}`,
					h.Text(), tokens, times, segment, origin.Seconds(), h.Final)
			}
			if h.Final {
				segment, origin = segment+1, h.At
			}
		}
		window := samples(p.Rate, 320*time.Millisecond)
		for m := range p.messages() {
			if !m.Binary {
				p.require(string(m.Data) == "Done", "the only text is Done")
				for _, h := range p.Feed(pending) {
					if h.Final {
						report(h)
					}
				}
				report(p.Flush())
				if python {
					p.leave(transport.CloseNormal, "")
				} else {
					p.say("Done!")
				}
				return
			}
			for pending = append(pending, p.f32(m.Data)...); len(pending) >= window; pending = pending[window:] {
				heard := append(p.Feed(pending[:window]), p.Current())
				if i := slices.IndexFunc(heard, func(h Hypothesis) bool { return h.Final }); i >= 0 {
					report(heard[i])
				} else {
					report(p.Current())
				}
			}
		}
	}
}

type funMessage struct {
	Mode      string
	ChunkSize []int `json:"chunk_size"`
	Speaking  bool  `json:"is_speaking"`
	IsEnd     bool  `json:"is_end"`
	LookBack  int   `json:"encoder_chunk_look_back"`
	HotWords  string
}

func funASR(python bool) func(*peer) {
	return func(p *peer) {
		var hello funMessage
		if !first(p, &hello) || !p.require(len(hello.ChunkSize) == 3 && hello.Speaking, "the first message has chunk_size") ||
			!p.require(p.request.Header.Get("Sec-WebSocket-Protocol") == "binary", "the subprotocol is binary") {
			return
		}
		p.require(hello.HotWords == "" || python != json.Valid([]byte(hello.HotWords)),
			"Python splits hot words on spaces, and C++ reads their weights from JSON")
		p.require(!python || hello.LookBack > 0, "the streaming encoder needs its earlier chunks")
		// C++ writes a sentence's last mark at the start of the next, and SenseVoice's tags.
		owed, online := "", "2pass-online"
		if hello.Mode == "2pass" {
			p.ownSilence(800 * time.Millisecond)
		} else if python {
			online = "online"
		}
		var origin time.Duration
		offline := func(h Hypothesis, flushed bool) {
			times := each(h.Words, ",", func(w Word) string {
				return fmt.Sprintf("[%d,%d]", (w.Start - origin).Milliseconds(), (w.End - origin).Milliseconds())
			})
			switch {
			case python && hello.Mode == "2pass":
				p.say(`{"mode":"2pass-offline","text":%q,"is_final":true,"timestamp":[[0,300]]}`, h.Text())
			case python:
			case hello.Mode == "2pass" && len(h.Words) > 0:
				p.say(`{"mode":"2pass-offline","text":%q,"is_final":%t,"timestamp":"[%s]"}`,
					"<|zh|><|NEUTRAL|><|Speech|> "+owed+h.Text(), flushed, times)
				owed = "。"
			default:
				p.say(`{"text":"","is_final":true,"timestamp":1700000000000}`)
			}
		}
		speaking := true
		for m := range p.messages() {
			if m.Binary {
				p.require(speaking && len(m.Data) <= 1920, "audio comes in 60 ms frames, after is_speaking")
				for _, h := range p.Feed(p.s16(m.Data)) {
					if h.Final {
						offline(h, false)
					} else {
						p.say(`{"mode":%q,"text":%q,"is_final":false}`, online, h.latest())
					}
				}
				continue
			}
			var control funMessage
			speaking = read(p, m, &control) && control.Speaking
			if speaking {
				continue
			}
			known, h := len(p.words), p.Flush()
			if len(h.Words) > known {
				p.say(`{"mode":%q,"text":%q,"is_final":false}`, online, h.latest())
			}
			offline(h, true)
			origin = h.At
			if python && control.IsEnd {
				p.say(`{"mode":%q,"is_final":true,"is_end":true}`, hello.Mode)
			}
		}
	}
}

// whisperLive sends its sliding list after each pass. A segment is complete only once a later one exists.
func whisperLive(p *peer) {
	var hello map[string]json.RawMessage
	if !first(p, &hello) || !p.require(hello["uid"] != nil && hello["language"] != nil && hello["task"] != nil && hello["model"] != nil, "four keys are required") {
		return
	}
	var language string
	_ = json.Unmarshal(hello["language"], &language) // it may be null
	p.require(isoCode(language) && p.server.hears(language), "the language is a bare code, and the speaker's")
	p.ownSilence(700 * time.Millisecond)
	p.answer(`{"uid":%s,"message":"SERVER_READY","backend":"faster_whisper"}`, hello["uid"])
	defer time.AfterFunc(300*time.Second, func() {
		p.say(`{"message":"DISCONNECT"}`)
		p.leave(transport.CloseNormal, "")
	}).Stop()
	var mu sync.Mutex
	var sentences []Hypothesis
	pass := func() string {
		mu.Lock()
		defer mu.Unlock()
		all := slices.Clone(sentences[max(0, len(sentences)-10):])
		if len(p.words) > 0 {
			all = append(all, p.Current())
		}
		var list []string
		for i, h := range all {
			words := ""
			if string(hello["word_timestamps"]) == "true" {
				words = `,"words":[` + each(h.Words, ",", func(w Word) string {
					return fmt.Sprintf(`{"word":" %v","start":"%.3f","end":"%.3f"}`, w, w.Start.Seconds(), w.End.Seconds())
				}) + "]"
			}
			list = append(list, fmt.Sprintf(`{"start":"%.3f","end":"%.3f","text":" %s","completed":%t%s}`,
				h.start().Seconds(), h.end().Seconds(), h.Text(), i < len(all)-1, words))
		}
		if p.at < time.Second {
			return ""
		}
		return strings.Join(list, ",")
	}
	go func() {
		for {
			select {
			case <-time.After(333 * time.Millisecond):
				if list := pass(); list != "" {
					p.say(`{"uid":%s,"segments":[%s]}`, hello["uid"], list)
				}
			case <-p.gone:
				return
			}
		}
	}()
	for m := range p.messages() {
		p.require(m.Binary && string(m.Data) != "END_OF_AUDIO", "END_OF_AUDIO would lose the last words")
		pcm := p.f32(m.Data)
		mu.Lock()
		sentences = append(sentences, slices.DeleteFunc(p.Feed(pcm), func(h Hypothesis) bool { return !h.Final })...)
		mu.Unlock()
	}
}

func customDialect() asr.Dialect {
	dialect, err := asr.Custom{
		Encoding: "f32le", Rate: 8000, MinChunk: "40ms",
		Open: `{"type":"start","pause":{endpoint-silence-ms},"language":"{language}"}`, Ready: "listening",
		Flush: `{"type":"flush"}`, Close: `{"type":"stop"}`, KeepAlive: `{"type":"ping"}`, Done: "bye",
		Text: "result.words", Final: "result.state == stable", Sequence: "n", Error: "failure",
		Position: "result.samples", PositionUnit: "samples", PositionMeans: "consumed",
		Words: "result.times", WordText: "0", WordStart: "1", WordEnd: "2",
	}.Dialect()
	if err != nil {
		panic(err)
	}
	return dialect
}

// inHouse is a server such as a team might write for itself.
func inHouse(p *peer) {
	var hello struct{ Pause int }
	if !first(p, &hello) {
		return
	}
	p.Rate, p.Silence, p.idle = 8000, time.Duration(hello.Pause)*time.Millisecond, 10*time.Second
	p.answer(`{"listening":true}`)
	n := 0
	report := func(heard ...Hypothesis) {
		for _, h := range heard {
			state := map[bool]string{false: "draft", true: "stable"}[h.Final]
			times := each(h.Words, ",", func(w Word) string {
				return fmt.Sprintf(`["%v",%d,%d]`, w, samples(p.Rate, w.Start), samples(p.Rate, w.End))
			})
			p.say(`{"n":%d,"result":{"words":%q,"times":[%s],"state":%q,"samples":%d}}`,
				n, h.Text(), times, state, samples(p.Rate, h.At))
			n++
		}
	}
	for m := range p.messages() {
		if m.Binary {
			pcm := p.f32(m.Data)
			p.require(p.length(pcm) >= 40*time.Millisecond, "a chunk is at least 40 ms")
			report(p.Feed(pcm)...)
			continue
		}
		switch p.control(m) {
		case "flush":
			report(p.Flush())
		case "stop":
			report(p.Flush())
			p.say(`{"bye":true}`)
		}
	}
}

package asrtest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"captions/transport"
)

// deepgram freezes a window after every second word. The imitation's windows span only their words.
func deepgram(imitation bool) func(*peer) {
	return func(p *peer) {
		p.require(p.request.URL.Path == "/v1/listen" && p.query("encoding") == "linear16" && p.query("sample_rate") == "16000", "raw audio is declared")
		p.Silence, p.idle = p.queryMillis("endpointing"), 10*time.Second
		gap := p.queryMillis("utterance_end_ms")
		p.require(gap >= time.Second && gap <= 5*time.Second && p.query("interim_results") == "true", "utterance_end_ms is 1000 to 5000, with interims")
		language := p.query("language")
		if imitation {
			p.answer(`{"type":"Metadata","duration":0}`)
		}
		// The imitation hands the language to Whisper unchecked, which fails on the first audio.
		understood := language == "auto" || isoCode(language) && p.server.hears(language)
		if !imitation {
			understood = language == "multi" || p.server.hears(cmp.Or(language, "en"))
		}
		var frozen int
		var from time.Duration
		report := func(h Hypothesis, speechFinal bool) {
			window := Hypothesis{Words: h.Words[frozen:]}
			start, end, isFinal := from, h.At, h.Final || len(window.Words) == 2
			if imitation && len(window.Words) > 0 {
				start, end = window.start(), window.end()
			}
			const format = `{"type":"Results","start":%v,"duration":%v,"is_final":%t,"speech_final":%t,"channel":{"alternatives":[{"transcript":%q,"words":[%s]}]}}`
			p.say(format, start.Seconds(), (end - start).Seconds(), isFinal, speechFinal, window.Text(), timedWords(window.Words, "word"))
			if isFinal {
				frozen, from = len(h.Words), h.At
			}
			if h.Final {
				frozen = 0
			}
			if speechFinal && imitation {
				p.say(format, end.Seconds(), 0, true, false, ".", "")
			} else if speechFinal {
				p.say(`{"type":"UtteranceEnd","channel":[0,1],"last_word_end":%v}`, h.end().Seconds())
			}
		}
		for m := range p.messages() {
			if m.Binary {
				p.require(understood, "the language is known, and the speaker's")
				for _, h := range p.Feed(p.s16(m.Data)) {
					report(h, h.Final)
				}
				continue
			}
			switch p.control(m) {
			case "Finalize": // its flag is not guaranteed, so it is never set
				p.require(!imitation, "Finalize is fatal")
				report(p.Flush(), false)
			case "CloseStream":
				report(p.Flush(), false)
				p.say(`{"type":"Metadata"}`)
				p.leave(transport.CloseNormal, "")
				return
			}
		}
	}
}

func assembly(p *peer) {
	p.require(p.request.URL.Path == "/v3/ws" && p.query("sample_rate") == "16000" && p.query("speech_model") != "", "rate and model are named")
	p.Silence = 1280 * time.Millisecond
	if p.query("max_turn_silence") != "" {
		p.Silence = p.queryMillis("max_turn_silence")
	}
	known := map[string]string{"universal-streaming-english": "en", "universal-streaming-multilingual": "en es fr de it pt"}
	p.require(p.server.hears(strings.Fields(known[p.query("speech_model")])...), "the model has the speaker's language")
	p.require(p.query("format_turns") == "true", "captions want capitals and marks, which are off by default")
	p.answer(`{"type":"Begin","id":"1"}`)
	began, order := time.Now(), 0
	report := func(heard ...Hypothesis) {
		for _, h := range heard {
			if len(h.Words) == 0 {
				continue
			}
			settled := h
			if !h.Final {
				settled.Words = h.Words[:len(h.Words)-1]
			}
			words := each(h.Words, ",", func(w Word) string {
				return fmt.Sprintf(`{"text":"%v","start":%d,"end":%d}`, w, w.Start.Milliseconds(), w.End.Milliseconds())
			})
			const turn = `{"type":"Turn","turn_order":%d,"end_of_turn":%t,"turn_is_formatted":%t,"transcript":%q,"words":[%s]}`
			p.say(turn, order, h.Final, false, settled.Text(), words)
			if h.Final {
				p.say(turn, order, true, true, settled.Text(), words)
				order++
			}
		}
	}
	for m := range p.messages() {
		if m.Binary {
			pcm := p.s16(m.Data)
			p.require(p.length(pcm) >= 50*time.Millisecond && p.length(pcm) <= time.Second, "a frame holds 50 to 1000 ms")
			report(p.Feed(pcm)...)
			p.require(p.at <= time.Since(began)*3/2+4*time.Second, "audio is not much faster than real time")
			continue
		}
		switch p.control(m) {
		case "ForceEndpoint":
			report(p.Flush())
		case "Terminate":
			p.say(`{"type":"Termination"}`)
			p.leave(transport.CloseNormal, "")
			return
		}
	}
}

type realtimeMessage struct {
	Type    string
	Audio   []byte
	Session struct {
		Type  string
		Audio struct {
			Input struct {
				Format        struct{ Rate int }
				Transcription hints
				Detection     *struct {
					Silence int   `json:"silence_duration_ms"`
					Respond *bool `json:"create_response"`
				} `json:"turn_detection"`
			}
		}
	}
}

// realtime is OpenAI's transcription session, or speech-to-speech's conversation, where a commit forces nothing.
func realtime(conversation bool) func(*peer) {
	return func(p *peer) {
		kind, id := "transcription", "sess_1"
		if conversation {
			kind, id = "realtime", "session_1"
		}
		p.require(p.request.URL.Path == "/v1/realtime" && (conversation || p.query("intent") == "transcription"), "the intent is named")
		p.answer(`{"type":"session.created","session":{"id":%q,"type":%q}}`, id, kind)
		var m realtimeMessage
		if !first(p, &m) {
			return
		}
		input := m.Session.Audio.Input
		p.require(m.Session.Type == kind && input.Format.Rate == 24000, "the session keeps its type, at 24 kHz")
		asked := input.Transcription
		if conversation {
			asked.Model = "" // it has a Whisper of its own
		}
		p.require(asked.broken(p.server) == "", asked.broken(p.server))
		streams := asked.Model == "gpt-live-transcribe" || asked.Model == "gpt-realtime-whisper"
		p.require(!streams || input.Detection == nil, "a model that streams refuses turn detection")
		p.Rate = 24000
		if input.Detection != nil {
			p.Silence = time.Duration(input.Detection.Silence) * time.Millisecond
		}
		p.require(!conversation || input.Detection != nil && input.Detection.Respond != nil && !*input.Detection.Respond, "captions want no answer")
		p.answer(`{"type":"session.updated"}`)
		item := 0
		var committed time.Duration
		event := func(name, fields string, args ...any) {
			p.say(`{"type":"%s","item_id":"item_%d"%s}`, name, item, fmt.Sprintf(fields, args...))
		}
		const buffer, transcription = "input_audio_buffer.", "conversation.item.input_audio_transcription."
		commit := func(h Hypothesis) {
			event(buffer+"committed", "")
			for i := 1; i <= len(h.Words) && !conversation; i++ {
				event(transcription+"delta", `,"delta":%q`, Hypothesis{Words: h.Words[:i]}.latest())
			}
			event(transcription+"completed", `,"transcript":%q`, h.Text())
			item, committed = item+1, h.At
		}
		for message := range p.messages() {
			m = realtimeMessage{}
			read(p, message, &m)
			if m.Type == buffer+"commit" {
				p.require(!conversation && p.at-committed >= 90*time.Millisecond, "a commit needs 100 ms, and OpenAI")
				commit(p.Flush())
				continue
			}
			for _, h := range p.Feed(p.s16(m.Audio)) {
				if h.Final {
					event(buffer+"speech_stopped", `,"audio_end_ms":%d`, h.At.Milliseconds())
					commit(h)
					continue
				}
				if len(h.Words) == 1 && p.Silence > 0 {
					event(buffer+"speech_started", `,"audio_start_ms":%d`, max(0, h.start().Milliseconds()-300))
				}
				if conversation {
					event(transcription+"delta", `,"delta":%q`, h.latest())
				}
			}
		}
	}
}

// transcriptions is OpenAI's file endpoint, or whisper.cpp's.
func transcriptions(s *Server, w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "POST only", http.StatusMethodNotAllowed)
		return
	}
	var wav []byte
	file, _, err := r.FormFile("file")
	if err == nil {
		wav, err = io.ReadAll(file)
	}
	const header, tenthOfSecond = 44, 3200
	cpp := r.URL.Path == "/inference"
	if !cpp && r.URL.Path != "/v1/audio/transcriptions" {
		http.NotFound(w, r)
		return
	}
	if err != nil || len(wav) <= header+tenthOfSecond || len(wav) > 25<<20 || string(wav[8:16]) != "WAVEfmt " ||
		int(binary.LittleEndian.Uint32(wav[40:])) != len(wav)-header ||
		!cpp && r.FormValue("model") == "" {
		s.t.Errorf("%s: the client did not post a model and a WAV of 0.1 s to 25 MB (%v)", s.standIn.Name, err)
		http.Error(w, "Invalid request", http.StatusBadRequest)
		return
	}
	asked := hints{
		r.FormValue("model"), r.FormValue("language"), r.FormValue("prompt"), r.Form["languages[]"], r.Form["keywords[]"],
	}
	if w.Header().Get("openai-version") == "" {
		asked.Model = "" // an imitation has a Whisper of its own
	}
	if cpp {
		asked.Language = strings.TrimSuffix(cmp.Or(asked.Language, "en"), "auto")
	}
	if rule := asked.broken(s); rule != "" {
		s.t.Errorf("%s: the client broke the rule: %s", s.standIn.Name, rule)
	}
	recognizer := Recognizer{Rate: int(binary.LittleEndian.Uint32(wav[24:]))}
	recognizer.Feed(fromS16(wav[header:]))
	select {
	case <-time.After(s.options.TextDelay):
	case <-s.stopped:
		panic(http.ErrAbortHandler)
	}
	heard, times := recognizer.Flush(), ""
	switch verbose := r.FormValue("response_format") == "verbose_json"; {
	case verbose && !cpp && !strings.Contains(r.FormValue("model"), "whisper"):
		http.Error(w, "response_format 'verbose_json' is not compatible with the model", http.StatusBadRequest)
		return
	case verbose && cpp: // its words are tokens
		times = `,"segments":[{"words":[` + each(heard.Words, ",", func(w Word) string {
			return fmt.Sprintf(`{"word":" w","start":%[1]v,"end":%[2]v},{"word":"%[4]d","start":%[2]v,"end":%[3]v}`,
				w.Start.Seconds(), (w.Start+w.End).Seconds()/2, w.End.Seconds(), w.Number)
		}) + "]}]"
	case verbose && r.FormValue("timestamp_granularities[]") == "word":
		times = `,"words":[` + timedWords(heard.Words, "word") + "]"
	}
	text := " " + heard.Text() + "\n"
	if cpp { // a segment may end inside a word, and silence has a tag
		text = strings.Replace(text, "w", "w\n", 1) + " [BLANK_AUDIO]\n"
	}
	answer := []string{fmt.Sprintf(`{"text":%q%s}`, text, times)}
	if s.options.Tamper != nil {
		answer = s.options.Tamper(answer[0])
	}
	for _, part := range answer {
		fmt.Fprint(w, part)
	}
}

package asr

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"captions/transport"
)

// A parser is an adapter, and a conversation with it: one message a line, its greeting first.
type parser struct {
	make func() Adapter
	seed string
}

var parsers = map[string]parser{
	"builtin": {func() Adapter { return &builtin{} }, `{"type":"ready","settings":{"endpoint_silence_us":5,"vad_threshold":0.5}}
{"type":"ack","chunk":1}
{"type":"status","lag_us":5}
{"type":"partial","seq":2,"utterance":0,"text":"a","consumed":100,"compute_us":5}
{"type":"notice","kind":"dropped","start":1,"end":2}
{"type":"final","seq":3,"utterance":0,"text":"a b","start":1,"end":200,"endpoint":300,"words":[{"text":"a","start":1,"end":90}]}`},
	"vosk": {func() Adapter { return &vosk{} }, `{"partial" : ""}
{"partial" : "a"}
{"result":[{"conf":1,"start":0.1,"end":0.2,"word":"a"}],"text":"a"}`},
	"sherpa": {func() Adapter { return &sherpa{} }, `{"text":"","segment":0}
{"text":"a","segment":0}
{"text":"b","segment":1,"tokens":[" b","<0x41>"],"timestamps":[0.1,0.2],"start_time":0.1,"is_final":true}
Done!`},
	"funasr": {func() Adapter { return &funASR{mode: "2pass"} }, `{"mode":"2pass-online","text":"你","timestamp":1700000000000}
{"mode":"2pass-offline","text":"你好。","timestamp":"[[10,20],[20,90]]","is_final":false}
{"mode":"2pass-offline","text":"b","timestamp":[[1,2]],"is_final":true}
{"is_end":true,"error":"x"}`},
	"whisperlive": {func() Adapter { return &whisperLive{} }, `{"message":"SERVER_READY"}
{"language":"en","language_prob":0.9}
{"segments":[{"start":"0.000","end":"0.200","text":" a b","completed":false}]}
{"segments":[{"start":"0.000","end":"0.200","text":" a b","completed":false}]}
{"segments":[{"start":"0.000","end":"0.200","text":" a b","completed":false}]}
{"segments":[{"start":"0.000","end":"0.300","text":" a b c","words":[{"word":" a b","start":"0","end":"0.1"},{"word":" c","start":"0.1","end":"0.3"}],"completed":true},{"start":"0.3","end":"0.5","text":"你好"}]}
{"status":"WARNING","message":"x"}`},
	"deepgram":       {func() Adapter { return &deepgram{genuine: true} }, deepgramSeed},
	"whisperlivekit": {func() Adapter { return &deepgram{} }, `{"type":"Metadata"}` + "\n" + deepgramSeed},
	"realtime": {func() Adapter { return &realtime{} }, `{"type":"session.created","session":{"id":"sess_1","type":"realtime"}}
{"type":"session.updated"}
{"type":"input_audio_buffer.speech_started","item_id":"a","audio_start_ms":10}
{"type":"input_audio_buffer.speech_stopped","item_id":"a","audio_end_ms":100}
{"type":"conversation.item.input_audio_transcription.completed","item_id":"a","transcript":"a"}
{"type":"input_audio_buffer.speech_started","item_id":"b","audio_start_ms":150}
{"type":"conversation.item.input_audio_transcription.delta","item_id":"b","delta":"a"}
{"type":"conversation.item.input_audio_transcription.completed","item_id":"b","transcript":"a b"}
{"type":"input_audio_buffer.committed","item_id":"c"}
{"type":"conversation.item.input_audio_transcription.failed","item_id":"c","error":{"message":"x"}}`},
	"assemblyai": {func() Adapter { return &assembly{} }, `{"type":"Begin"}
{"type":"Turn","turn_order":0,"transcript":"","words":[{"text":"a","start":10,"end":90}]}
{"type":"Turn","turn_order":2,"end_of_turn":true,"transcript":"b","words":[{"text":"b","start":100,"end":190}]}
{"type":"Warning","warning":"x"}`},
	"custom": {func() Adapter {
		p, _ := Custom{Text: "r.0.t", Final: "k == f", TextMode: "delta", Position: "p", Sequence: "n", Error: "e", Flush: "x", Words: "w"}.check()
		return &custom{p: p}
	}, `{"r":[{"t":"a"}],"n":1,"p":0.1,"w":[{"word":"a","start":0,"end":0.1}]}
{"r":[{"t":" b"}],"n":3,"k":"f","p":"0.2"}
{"r":[{"t":" c"}],"n":2}`},
}

const deepgramSeed = `{"type":"Results","start":0,"duration":0.1,"channel":{"alternatives":[{"transcript":"a","words":[{"word":"a","start":0,"end":0.1}]}]}}
{"type":"Results","start":0,"duration":0.2,"is_final":true,"channel":{"alternatives":[{"transcript":"a","words":[{"word":"a","start":0,"end":0.1}]}]}}
{"type":"UtteranceEnd","channel":[0,1],"last_word_end":0.1}
{"type":"Results","start":0.2,"duration":0.2,"is_final":true,"speech_final":true,"channel":{"alternatives":[{"transcript":". b"}]}}`

// converse feeds a parser lines between chunks and forces, checks all that it reports, and counts its texts.
func (p parser) converse(t *testing.T, lines string) (texts int) {
	a := p.make()
	equip(a, usualRate, Options{EndpointSilence: 500 * time.Millisecond})
	a.Prepare(&transport.Target{})
	c := a.kit()
	a.Hello()
	pcm := make([]float32, 1600)
	for i, line := range strings.SplitN(lines, "\n", 50) {
		if c.now = c.now.Add(tickPeriod); c.info != nil {
			c.advance(Audio{PCM: pcm, InUtterance: i%2 == 0})
			if a.Audio(Audio{PCM: pcm[:1]}); i == 3 {
				c.noteForce(false)
				a.Force()
			}
		}
		if errors.Join(a.Parse(transport.Text(line)), a.Tick()) != nil {
			break
		}
	}
	c.drain()
	c.promote(reasonFlush, "")
	for _, e := range c.events {
		r := e.Result
		if !utf8.ValidString(r.Text) || len(r.Text) > maxText {
			t.Fatalf("text %q from %q", r.Text, lines)
		}
		for _, at := range []*time.Duration{r.Start, r.End, r.Consumed, r.Endpoint} {
			if at != nil && (*at < 0 || *at > c.Position()) {
				t.Fatalf("position %v from %q", *at, lines)
			}
		}
		for _, w := range r.Words.All() {
			if !utf8.ValidString(w.Text) || w.Start < 0 || w.Start > w.End || w.End.Duration() > c.Position() {
				t.Fatalf("word %+v from %q", w, lines)
			}
		}
		if e.Kind == Text {
			texts++
		}
	}
	return texts
}

func fuzz(f *testing.F, name string) {
	f.Add(parsers[name].seed)
	f.Fuzz(func(t *testing.T, lines string) { parsers[name].converse(t, lines) })
}

func FuzzBuiltin(f *testing.F)        { fuzz(f, "builtin") }
func FuzzVosk(f *testing.F)           { fuzz(f, "vosk") }
func FuzzSherpa(f *testing.F)         { fuzz(f, "sherpa") }
func FuzzFunASR(f *testing.F)         { fuzz(f, "funasr") }
func FuzzWhisperLive(f *testing.F)    { fuzz(f, "whisperlive") }
func FuzzDeepgram(f *testing.F)       { fuzz(f, "deepgram") }
func FuzzWhisperLiveKit(f *testing.F) { fuzz(f, "whisperlivekit") }
func FuzzRealtime(f *testing.F)       { fuzz(f, "realtime") }
func FuzzAssemblyAI(f *testing.F)     { fuzz(f, "assemblyai") }
func FuzzCustom(f *testing.F)         { fuzz(f, "custom") }

func FuzzBatch(f *testing.F) {
	f.Add(batchSeed)
	f.Fuzz(checkBatch)
}

const batchSeed = `{"text":" a\n b","segments":[{"start":0,"words":[{"word":" a","start":0,"end":1},{"word":"b"}]}]}`

func checkBatch(t *testing.T, answer string) {
	if text, _, _ := transcribed([]byte(answer), len(answer)%2 == 0); !utf8.ValidString(text) || len(text) > maxText || strings.Contains(text, "\n") {
		t.Fatalf("text %q from %q", text, answer)
	}
}

var (
	jsonValue = regexp.MustCompile(`"[^"]*"|[\d.]+|true|false`)
	oddValues = []string{
		"null", "true", "0", "-1", "1e308", "9223372036854775807", "-9223372036854775808", "[]", "{}", "[[]]", "[null]",
		`""`, `"NaN"`, `"-Inf"`, `"1e99"`, `"\ud800"`, "\"\xff\"", `"` + strings.Repeat("語 ", 5000) + `"`,
	}
)

// mutate swaps values for odd ones, then repeats, moves or cuts a line.
func mutate(random *rand.Rand, seed string) string {
	lines := strings.Split(jsonValue.ReplaceAllStringFunc(seed, func(value string) string {
		if random.IntN(15) == 0 {
			return oddValues[random.IntN(len(oddValues))]
		}
		return value
	}), "\n")
	i, j := random.IntN(len(lines)), random.IntN(len(lines))
	switch random.IntN(4) {
	case 0:
		lines = slices.Insert(lines, j, lines[i])
	case 1:
		lines[i], lines[j] = lines[j], lines[i]
	case 2:
		lines[i] = lines[i][:random.IntN(len(lines[i]))]
	}
	return strings.Join(lines, "\n")
}

func TestParsersSurviveMutations(t *testing.T) {
	for name, p := range parsers {
		t.Run(name, func(t *testing.T) {
			if p.converse(t, p.seed) == 0 {
				t.Fatal("the seed gives no text")
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range 300 {
				p.converse(t, mutate(random, p.seed))
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		checkBatch(t, mutate(random, batchSeed))
	}
}

func TestPaddingStaysOffTheCallersClockInFlatMemory(t *testing.T) {
	c := clock{rate: 1000}
	const turns = 10 * remembered
	for range turns {
		c.advance(Audio{PCM: make([]float32, 1000)})
		c.noteForce(false)
		c.pad(2000)
	}
	const last = 3 * (turns - 1)
	for server, want := range map[float64]float64{last + 0.5: turns - 0.5, last + 2: turns, last - 1: turns - 1} {
		if got := c.seconds(server); got == nil || got.Seconds() != want {
			t.Errorf("the server's %v s is %v, want %v s", server, got, want)
		}
	}
	if got := c.seconds(5); got != nil || len(c.pads) > remembered || len(c.forces) > remembered+1 {
		t.Errorf("a forgotten position is %v, with %d pads and %d forces kept", got, len(c.pads), len(c.forces))
	}
}

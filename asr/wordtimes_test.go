package asr

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"captions/ledger"
	"captions/transport"
)

// lastWords gives an adapter 10 s of audio and then the messages, and describes the last result's words.
func lastWords(t *testing.T, a Adapter, messages string) []string {
	t.Helper()
	equip(a, usualRate, Options{})
	a.Prepare(&transport.Target{})
	a.Hello()
	audio := Audio{PCM: make([]float32, 10*usualRate)}
	a.kit().advance(audio)
	a.Audio(audio)
	for line := range strings.SplitSeq(messages, "\n\n") {
		if err := a.Parse(transport.Text(line)); err != nil {
			t.Fatal(err)
		}
	}
	var words []string
	events := a.kit().events
	for _, w := range events[len(events)-1].Result.Words.All() {
		words = append(words, fmt.Sprint(strings.TrimSpace(w.Text), " ", w.Start/1000, "-", w.End/1000))
	}
	return words
}

func TestWordsAsServersWriteThem(t *testing.T) {
	deltas, err := Custom{Text: "t", Final: "last", TextMode: "delta", Words: "w", PositionUnit: "ms"}.check()
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		adapter        Adapter
		messages, want string
	}{
		"impossible words are dropped": {new(vosk), `{"text":"a b c d e f g","result":[
			{"word":"a","start":1,"end":2},{"word":"b","start":3,"end":2.5},{"word":"c","end":3},
			{"word":"d","start":3,"end":3000},{"word":"e","start":0,"end":0.5},{"word":" ","start":3,"end":4},
			{"word":"g","start":4,"end":5}]}`, "a 1000-2000, g 4000-5000"},
		"also from the wire": {new(builtin), `{"type":"final","utterance":0,"text":"a b c d","words":[
			{"text":"a","start":-5,"end":1000},{"text":"b","start":1000,"end":2000},
			{"text":"c","start":4000,"end":3000},{"text":"d","start":5000,"end":99000000}]}`, "b 1-2"},
		"tokens and bytes": {new(sherpa), `{"text":"OK你好GO","start_time":1,
			"tokens":[" O","K","你","<0xE5>","<0xA5>","<0xBD>","G","O"],"timestamps":[0,0.2,1,2,2.2,2.4,3,3.2]}`,
			"OK 1000-1240, 你 2000-2040, 好 3000-3440, GO 4000-4240"},
		"a time for each character": {&funASR{mode: "2pass"}, `{"mode":"2pass-offline","text":"，你好，it's ok。",
			"timestamp":"[[0,100],[100,200],[300,400],[400,500]]"}`, "你 0-100, 好 100-200, it's 300-400, ok 400-500"},
		"too few times": {&funASR{mode: "2pass"}, `{"mode":"2pass-offline","text":"你好","timestamp":"[[0,100]]"}`, ""},
		"punctuated": {&deepgram{genuine: true}, `{"type":"Results","duration":2,"channel":{"alternatives":[
			{"transcript":"Hi.","words":[{"word":"hi","punctuated_word":"Hi.","start":1,"end":2}]}]}}`, "Hi. 1000-2000"},
		"a segment completed by repeating loses its words": {new(whisperLive), `{"segments":[
			{"start":"0","end":"2","text":" a","words":[{"word":" a","start":"1.000","end":"2.000"}]}]}

{"segments":[{"start":"0","end":"3","text":" a","completed":true}]}`, "a 1000-2000"},
		"deltas": {&custom{p: deltas}, `{"t":"a","w":[{"word":"a","start":1,"end":2}]}

{"t":" b","w":[{"word":"b","start":3,"end":4}]}

{"last":true}`, "a 1-2, b 3-4"},
	} {
		if got := strings.Join(lastWords(t, c.adapter, c.messages), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWordsAreBounded(t *testing.T) {
	for text, want := range map[string]int{"a": maxWords, strings.Repeat("a", 64): maxText / 64} {
		list := strings.Repeat(`{"word":"`+text+`","start":1,"end":2},`, 2*maxWords)
		if got := len(lastWords(t, new(vosk), `{"text":"a","result":[`+list+`{}]}`)); got != want {
			t.Errorf("%d words of %d bytes are kept, want %d", got, len(text), want)
		}
	}
}

func TestPassesCountOnlyIfAllCanBeTrue(t *testing.T) {
	c := clock{rate: usualRate, given: usualRate}
	for last, want := range map[ledger.Micros]bool{900_000: true, 9_000_000: false, -1: false} {
		if kept := c.locateDetail(ledger.Detail{Passes: &ledger.Positions{0, last}}).Passes != nil; kept != want {
			t.Errorf("with a pass at %d in 1 s of audio, kept = %t", last, kept)
		}
	}
}

func TestAMarkDoesNotLengthenItsWord(t *testing.T) {
	c := clock{rate: usualRate, given: 10 * usualRate}
	words := c.locateWords(joinTokens([]TimedWord{{" late", 1, 2, ""}, {".", 2, 5, ""}}), time.Second).All()
	if len(words) != 1 || words[0].Text != " late." || words[0].End.Duration() != 2*time.Second {
		t.Errorf("got %+v", words)
	}
}

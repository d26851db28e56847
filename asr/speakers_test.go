package asr

import (
	"net/url"
	"testing"

	"captions/transport"
)

func TestSpeakersAsServersLabelThem(t *testing.T) {
	described, err := Custom{Text: "t", Final: "last", Words: "w", Speaker: "who", WordSpeaker: "by"}.check()
	if err != nil {
		t.Fatal(err)
	}
	const results = `{"type":"Results","duration":3,"is_final":true,"speech_final":true,"channel":{"alternatives":[
		{"transcript":"a b","words":[{"word":"a","start":1,"end":2,"speaker":0},
		{"word":"b","start":2,"end":3,"speaker":1}]}]}}`
	for name, c := range map[string]struct {
		adapter Adapter
		// asks is the parameter that Options.Speakers must set, if it is given.
		asks, message string
		// want has the result's label, and each word's.
		want string
	}{
		"deepgram":              {&deepgram{genuine: true}, "diarize", results, "/0/1"},
		"its imitation":         {&deepgram{genuine: true, imitation: true}, "diarize", results, "/0/1"},
		"its imitation unasked": {&deepgram{genuine: true, imitation: true}, "", results, "//"},
		"assemblyai": {new(assembly), "speaker_labels", `{"type":"Turn","turn_order":0,"end_of_turn":true,
			"transcript":"a b","speaker_label":"A","words":[{"text":"a","start":1,"end":2,"speaker":"A"},
			{"text":"b","start":2,"end":3,"speaker":"UNKNOWN"}]}`, "A/A/"},
		"whisperlive": {new(whisperLive), "",
			`{"segments":[{"start":"0","end":"3","text":" a","completed":true,"speaker":"SPEAKER_01"}]}`, "SPEAKER_01"},
		"the wire": {new(builtin), "", `{"type":"final","utterance":0,"text":"a","speaker":" x ",
			"words":[{"text":"a","start":1,"end":2,"speaker":"y"}]}`, "x/y"},
		"described": {&custom{p: described}, "",
			`{"t":"a","last":true,"who":2,"w":[{"word":"a","start":1,"end":2,"by":{}}]}`, "2/"},
	} {
		a, target := c.adapter, &transport.Target{URL: &url.URL{Scheme: "ws", Host: "127.0.0.1"}}
		equip(a, usualRate, Options{Speakers: c.asks != ""})
		a.Prepare(target)
		if c.asks != "" && target.URL.Query().Get(c.asks) != "true" {
			t.Errorf("%s: it asks for %s", name, target.URL)
		}
		a.Hello()
		a.kit().advance(Audio{PCM: make([]float32, 10*usualRate)})
		if err := a.Parse(transport.Text(c.message)); err != nil {
			t.Fatal(err)
		}
		events := a.kit().events
		result := events[len(events)-1].Result
		got := result.Speaker
		for _, w := range result.Words.All() {
			got += "/" + w.Speaker
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

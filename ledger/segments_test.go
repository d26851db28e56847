package ledger

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// parts spells an utterance's two waits, with "-" for what is null.
func parts(u Utterance) string {
	var words []string
	for _, m := range utteranceMetrics {
		if m.Segment == "" {
			continue
		}
		if m.Name == "final.capture" {
			words = append(words, "|")
		}
		if value := m.Of(&u); value != nil {
			words = append(words, fmt.Sprint(*value))
		} else {
			words = append(words, "-")
		}
	}
	return strings.Join(words, " ")
}

func TestWaits(t *testing.T) {
	probe := func(silence *Micros) Connection { return Connection{Basis: BasisProbe, Silence: silence} }
	unpositioned := func(s *story) { s.speak(1000, 2000).text(TypePartial, 1400, Text{}).text(TypeFinal, 2800, Text{}) }
	for _, test := range []struct {
		name       string
		connection Connection
		tell       func(*story)
		want       []string
	}{
		{"receipts and positions", Connection{Basis: BasisAck}, func(s *story) { s.sentence(1000, brisk) }, []string{"20 0 10 300 | 20 0 10 500 100"}},
		{"a declared silence is taken out of the rest", probe(pos(600)), unpositioned, []string{"20 0 40 340 | 20 0 40 600 160"}},
		{"and is capped at it", probe(pos(2000)), unpositioned, []string{"20 0 40 340 | 20 0 40 760 0"}},
		{"with neither, the two are one figure", probe(nil), unpositioned, []string{"20 0 40 340 | 20 0 40 - 760"}},
		{"a reply is the first message", Connection{Basis: BasisReply}, unpositioned, []string{"20 0 380 0 | 20 0 800 - 0"}},
		{"a ping's round trip is capped at the text", probe(nil), func(s *story) {
			s.speak(1000, 2000).text(TypePartial, 1330, Text{Consumed: pos(1300)}).text(TypeFinal, 2700, Text{Endpoint: pos(2500)})
		}, []string{"20 0 30 280 | 20 0 40 500 160"}},
		{"audio held back is capture", Connection{Basis: BasisReply, Batch: true}, func(s *story) {
			s.speak(1000, 2000).text(TypeFinal, 2900, Text{Consumed: pos(2500), Endpoint: pos(2500)})
		}, []string{"1500 0 400 0 | 20 0 400 500 0"}},
		{"a final in mid-speech leaves two waits null", Connection{Basis: BasisAck}, func(s *story) {
			s.speak(1000, 4000).text(TypePartial, 1300, Text{Consumed: pos(1200)}).text(TypeFinal, 2600, Text{End: pos(2400), Endpoint: pos(2500)}).
				text(TypeFinal, 4600, Text{Start: pos(2400), End: pos(4000), Endpoint: pos(4500)})
		}, []string{"20 0 10 270 | - - - - -", "- - - - | 20 0 10 500 90"}},
		{"a cut made in hindsight is no wait, even at a pause", Connection{Basis: BasisAck}, func(s *story) {
			s.speak(1000, 2000).speak(2300, 4000).text(TypePartial, 1300, Text{Consumed: pos(1200)}).
				text(TypeFinal, 3600, Text{End: pos(2150), Endpoint: pos(3500), Reason: EndedByLength}).
				text(TypeFinal, 4600, Text{Start: pos(2150), End: pos(4000), Endpoint: pos(4500)})
		}, []string{"20 0 10 270 | - - - - -", "- - - - | 20 0 10 500 90"}},
		{"a cough before the server's audio is not the start", Connection{Basis: BasisAck}, func(s *story) {
			s.speak(500, 700).speak(3000, 4000).text(TypePartial, 3300, Text{Consumed: pos(3200)}).
				text(TypeFinal, 4600, Text{Start: pos(2800), End: pos(4200), Endpoint: pos(4500)})
		}, []string{"20 0 10 270 | 20 0 10 500 90"}},
		{"nor is it where the server names no audio", probe(pos(500)), func(s *story) {
			s.speak(500, 700).speak(3000, 4000).text(TypePartial, 3400, Text{}).text(TypeFinal, 4800, Text{})
		}, []string{"20 0 40 340 | 20 0 40 500 260"}},
		{"a slow server's one final for two sentences starts with the first", probe(nil), func(s *story) {
			s.speak(500, 2000).speak(3500, 4500).text(TypePartial, 5000, Text{}).text(TypeFinal, 6000, Text{})
		}, []string{"20 0 40 4440 | 20 0 40 - 1460"}},
		{"a flush is no endpoint", probe(pos(500)), func(s *story) {
			s.speak(1000, 2000).text(TypePartial, 1400, Text{}).text(TypeFinal, 6000, Text{Reason: EndedByFlush})
		}, []string{"20 0 40 340 | - - - - -"}},
		{"a late final does not take the next sentence", probe(pos(500)), func(s *story) {
			s.speak(1000, 2000).speak(3000, 4000).text(TypePartial, 1400, Text{}).text(TypeFinal, 3500, Text{}).
				text(TypePartial, 3600, Text{}).text(TypeFinal, 5500, Text{})
		}, []string{"20 0 40 340 | 20 0 40 500 960", "20 0 40 540 | 20 0 40 500 960"}},
		{"a blank final takes back its partial", Connection{Basis: BasisAck}, func(s *story) {
			s.text(TypePartial, 500, Text{Consumed: pos(400)}).text(TypeFinal, 900, Text{Text: " ", Endpoint: pos(800)}).sentence(2000, brisk)
		}, []string{"20 0 10 300 | 20 0 10 500 100"}},
		{"a reopened turn replaces its earlier final", Connection{Basis: BasisAck}, func(s *story) {
			s.said = 1
			s.sentence(1000, brisk).speak(3000, 4000).text(TypeFinal, 4700, Text{Utterance: 1, Endpoint: pos(4500)})
		}, []string{"20 0 10 300 | 20 0 10 500 190"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newStory(7 * second)
			s.connection = test.connection
			test.tell(s)
			var got []string
			for _, u := range s.run().Utterances {
				if got = append(got, parts(u)); !u.Valid {
					t.Errorf("invalid: %s", u.Reason)
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestUnsoundUtterancesAreKeptButLeftOut(t *testing.T) {
	s := newStory(14*second).sentence(1000, brisk).sentence(4000, brisk).sentence(7000, brisk).speak(10000, 11000)
	s.text(TypeFinal, 12000, Text{Error: "timed out"})
	s.events = append(s.events, Event{Type: TypeLost, T: 4600 * milli, Loss: &Loss{4400 * milli, 4500 * milli, CauseOverflow}})
	s.edit = func(at Micros, stamps *Stamps) {
		if at == 8500*milli {
			stamps.Sends = SendStamps{}
		}
	}
	summary := s.run().Summary
	if got, want := fmt.Sprint(summary.Invalid), "map[lost audio: input overflow:1 missing stamp:1 timed out:1]"; got != want {
		t.Errorf("invalid: %s, want %s", got, want)
	}
	if summary.Utterances != 4 || summary.Metrics["first.total"].N != 1 || summary.Lost != 100 {
		t.Errorf("%+v", summary)
	}
}

func TestPercentilesInterpolate(t *testing.T) {
	d := Distribute([]Millis{40, 10, 30, 20, 100})
	if *d.P50 != 30 || *d.P90 != 76 || *d.P95 != 88 || *d.Max != 100 || d.N != 5 {
		t.Errorf("p50 %v, p90 %v, p95 %v", *d.P50, *d.P90, *d.P95)
	}
	var counted tally
	for _, value := range []Micros{40, 10, 30, 20, 100} {
		counted.add(value * milli)
	}
	if got := counted.distribution(); *got.P90 != 76 {
		t.Errorf("a tally's p90 is %v", *got.P90)
	}
	if none := Distribute(nil); none.P50 != nil {
		t.Error("no values gave a median")
	}
}

func TestVerdictWithoutWordTimes(t *testing.T) {
	const long = "one two three four five six"
	for _, test := range []struct {
		pace       pace
		sentences  Micros
		text, want string
	}{
		{brisk, 5, "", "silence_wait: 500 ms of the final wait. The cause is configuration; a lower --endpoint-silence shortens it."},
		{pace{hold: 200, silence: 500, converge: 900}, 5, "", "converge: 900 ms of the final wait. The cause is compute"},
		{pace{hold: 200, first: 600, silence: 500}, 5, "", "first_text: 800 ms of the first wait. The cause is compute"},
		{pace{hold: 360, first: 85, silence: 200}, 5, "", "first_text: 445 ms of the first wait. The cause is configuration"},
		// The first wait delays one word, and the final wait six.
		{pace{hold: 200, first: 600, silence: 500}, 5, long, "silence_wait: 500 ms"},
		{brisk, 4, "", ""},
		{brisk, 0, "", ""},
	} {
		s := newStory(20 * second)
		s.header.Settings["min-speech"] = Setting{Effective: new("96ms")}
		for i := range test.sentences {
			s.sentence(1000+3000*i, test.pace)
			s.events[len(s.events)-1].Text.Text = cmp.Or(test.text, "words")
		}
		got := valueOr(s.run().Summary.Verdict, Verdict{}).Sentence
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("got  %q\nwant %q", got, test.want)
		}
	}
}

func TestBriefAnalysisGivesTheSameSummary(t *testing.T) {
	s := newStory(100 * second)
	for i := range Micros(30) {
		s.sentence(3000*i, pace{hold: 200, first: 10 * i, silence: 500, converge: 7 * i})
	}
	brief := Analysis{Brief: true}
	for _, e := range s.all() {
		brief.Add(e)
		brief.Summary() // looking must not change it
	}
	if got, want := brief.Finish(), s.run(); !reflect.DeepEqual(got.Summary, want.Summary) || want.Summary.Valid != 30 || len(got.Utterances) > 11 {
		t.Errorf("%d utterances kept\n%+v\n%+v", len(got.Utterances), got.Summary, want.Summary)
	}
}

func TestTextFarBehindAFileStillFindsItsSpeech(t *testing.T) {
	s := newStory(200*second).speak(1000, 2000).text(TypeFinal, 190_000, Text{Start: pos(600), End: pos(2200), Endpoint: pos(2500)})
	s.header.RealTime = false
	if u := s.run().Utterances[0]; u.Audio != (Span{1000, 2000}) || u.Valid || u.Final != nil {
		t.Errorf("%+v", u)
	}
}

package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func diagnosed(diagnoses []Diagnosis, name string) string {
	for _, d := range diagnoses {
		if d.Name == name {
			return string(d.Segment) + ": " + d.String()
		}
	}
	return ""
}

// Speech runs from 1 s to 7 s, with a breath at 4 s.
func TestUncaptionedSpeech(t *testing.T) {
	const all = "a b c d e f g h i j k l m n o"
	joined := func(parts ...*Words) *Words {
		var words Words
		for _, part := range parts {
			words = append(words, *part...)
		}
		return &words
	}
	bounded := func(s *story, start, end Micros) {
		final := s.pass(TypeFinal, end+500, "a", nil).last()
		final.Start, final.End = pos(start), pos(end)
	}
	for _, test := range []struct {
		name string
		tell func(*story)
		want string
		by   Timing
	}{
		{"none", func(s *story) { s.final(7500, 1000, all) }, "[] 0", TimedByServer},
		{"inside a final", func(s *story) {
			s.pass(TypeFinal, 7500, "a b c d", joined(said(1000, "a b"), said(6200, "c d")))
		}, "[0:01.8 to 0:06.2] 4200", TimedByServer},
		{"under a stretched word", func(s *story) {
			s.pass(TypeFinal, 7500, "a b", &Words{
				{Text: "a", Start: 1000 * milli, End: 1400 * milli}, {Text: "b", Start: 1400 * milli, End: 7000 * milli},
			})
		}, "[0:01.4 to 0:06.4] 4800", TimedByServer},
		{"after a word with an absurd time", func(s *story) {
			s.pass(TypeFinal, 2000, "a b", &Words{
				{Text: "a", Start: second, End: 1400 * milli}, {Text: "b", Start: 1400 * second, End: 1800 * second},
			})
		}, "[0:02.0 to 0:07.0] 4800", TimedByServer},
		{"a second is not enough", func(s *story) { s.final(7500, 2000, all) }, "[] 0", TimedByServer},
		{"erased by a blank final", func(s *story) {
			s.final(3000, 1000, "a b c").partial(5000, "d e").final(7500, 0, "")
		}, "[0:02.2 to 0:07.0] 4600", TimedByServer},
		{"covered once reopened", func(s *story) {
			s.final(5000, 4200, "i")
			s.said = 0
			s.final(7500, 1000, all)
		}, "[] 0", TimedByServer},
		{"by a reference", func(s *story) {
			s.events = append(s.events, Event{Type: TypeReference, Reference: &Reference{*said(1000, all)}})
			s.pass(TypeFinal, 7500, "a b c x e k l m n o", nil)
		}, "[0:03.0 to 0:05.0] 1800", TimedByReference},
		{"between the bounds of finals", func(s *story) {
			bounded(s, 1000, 2000)
			bounded(s, 5000, 7000)
		}, "[0:02.0 to 0:05.0] 2800", TimedByBounds},
		{"no text at all", func(*story) {}, "[0:01.0 to 0:07.0] 5800", TimedByBounds},
	} {
		for _, realTime := range []bool{true, false} {
			s := newStory(10*second).speak(1000, 4000).speak(4200, 7000)
			s.header.RealTime = realTime
			test.tell(s)
			summary := s.run().Summary
			got := fmt.Sprint(summary.Uncaptioned, " ", summary.UncaptionedSpeech)
			told := diagnosed(summary.Diagnoses, "uncaptioned-speech")
			if got != test.want || summary.UncaptionedBy != test.by || (told == "") != (test.want == "[] 0") {
				t.Errorf("%s, real time %v: %s by %s, told as %q; want %s",
					test.name, realTime, got, summary.UncaptionedBy, told, test.want)
			}
		}
	}
}

func TestLostAudioIsNamedAsTheCause(t *testing.T) {
	s := newStory(10*second).speak(1000, 4000)
	s.events = append(s.events, Event{Type: TypeLost, T: 5 * second, Loss: &Loss{0, 4 * second, CauseDisconnected}})
	got := diagnosed(s.run().Summary.Diagnoses, "uncaptioned-speech")
	if !strings.HasPrefix(got, "transport: 3.0 s of speech") || !strings.Contains(got, "no connection") {
		t.Error(got)
	}
}

func TestACutShortLedgerDoesNotJudgeItsLastSpeech(t *testing.T) {
	events := newStory(5*second).speak(1000, 4000).all()
	if got := fold(events[:len(events)-1]).Summary.Uncaptioned; len(got) > 0 {
		t.Error(got)
	}
}

// Speech runs from 1 s to 4 s, and from 6 s to 9 s.
func TestStalls(t *testing.T) {
	late := func(s *story) { s.partial(1400, "a").final(7900, 1000, "a b") }
	for _, test := range []struct {
		name    string
		tell    func(*story)
		longest Millis
		says    string
	}{
		{"a pause is no stall", func(s *story) {
			s.partial(2000, "a").partial(3400, "a b").partial(6900, "a b c").final(8000, 1000, "a b c d")
		}, 1500, ""},
		{"passes are rare", late, 4500,
			"4.5 s of speech, from 0:01.5 to 0:08.0. Likely cause: the recognizer made hardly a pass"},
		{"passes find nothing", func(s *story) {
			late(s)
			s.last().Passes = &Positions{2 * second, 3 * second, 4 * second, 6 * second, 7 * second}
		}, 4500, "passes found nothing new"},
		{"old words are not news", func(s *story) {
			s.partial(1400, "a b").partial(3000, "A, b").final(3500, 1000, "a").final(7900, 6000, "c")
		}, 4500, "4.5 s"},
		{"no connection", func(s *story) {
			late(s)
			s.events = append(s.events, Event{Type: TypeDisconnect, T: 2 * second, Note: &Note{}})
		}, 4500, "an outage of the server"},
		{"the server is behind", func(s *story) {
			late(s)
			s.edit = func(at Micros, s *Stamps) { s.ServerLag = new(at / 2) }
		}, 4500, "fallen behind"},
		{"only finals", func(s *story) { s.final(4500, 1000, "a").final(9500, 6000, "b") }, 3000, "the longest of 2"},
		{"the built-in recognizer does send partials", func(s *story) {
			s.header.Settings["partial-model"] = Setting{Effective: new("same")}
			s.final(4500, 1000, "a").final(9500, 6000, "b")
		}, 3000, "hardly a pass"},
		{"so does a captions serve", func(s *story) {
			s.header.Dialect, s.header.Server = "captions", "ws://elsewhere"
			s.final(4500, 1000, "a").final(9500, 6000, "b")
		}, 3000, "hardly a pass"},
		{"to the end", func(s *story) { s.final(1400, 1000, "a") }, 5490, "5.5 s"},
	} {
		s := newStory(11*second).speak(1000, 4000).speak(6000, 9000)
		test.tell(s)
		summary := s.run().Summary
		told := diagnosed(summary.Diagnoses, "stall")
		if *summary.LongestStall != test.longest || !strings.Contains(told, test.says) ||
			(told == "") != (test.says == "") {
			t.Errorf("%s: %v ms, told as %q; want %v and %q",
				test.name, *summary.LongestStall, told, test.longest, test.says)
		}
	}
}

func TestGapsShowWhileTheRunGoesOn(t *testing.T) {
	s := newStory(40*second).speak(1000, 7000).final(7000, 6600, "a").speak(20_000, 20_400).final(21_000, 20_000, "b")
	var a Analysis
	active := map[string][]Micros{}
	for _, e := range s.all() {
		a.Add(e)
		for _, d := range a.Alarms() {
			active[d.Name] = append(active[d.Name], e.T/milli)
		}
	}
	for name, want := range map[string][2]Micros{"stall": {4500, 7500}, "uncaptioned-speech": {7500, 21_110}} {
		if at := active[name]; len(at) == 0 || [2]Micros{slices.Min(at), slices.Max(at)} != want {
			t.Errorf("%s held at %v, want from and to %v", name, at, want)
		}
	}
}

func TestALoneHesitationIsToldButRaisesNoAlarm(t *testing.T) {
	for wordless, alarms := range map[Micros]bool{1200: false, 1800: true} {
		s := newStory(8*second).speak(1000, 1800+wordless)
		s.final(1600, 1000, "a").final(2500+wordless, 1400+wordless, "b")
		var a Analysis
		alarmed := false
		for _, e := range s.all() {
			alarmed = alarmed || diagnosed(a.Update(e).Alarms, "uncaptioned-speech") != ""
		}
		summary := a.Finish().Summary
		told := diagnosed(summary.Diagnoses, "uncaptioned-speech") != ""
		if alarmed != alarms || !told || summary.UncaptionedSpeech != Millis(wordless) {
			t.Errorf("%d ms: alarm %v, told %v, figure %v", wordless, alarmed, told, summary.UncaptionedSpeech)
		}
	}
}

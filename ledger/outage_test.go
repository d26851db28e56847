package ledger

import (
	"slices"
	"testing"
)

func disconnect(at Micros) Event {
	return Event{Type: TypeDisconnect, T: at * milli, Note: &Note{Kind: NoteRetryable, Text: "connection refused"}}
}

// The stories here have no Absence, as in a ledger that was written before there was one.

func TestFailedAttemptsAreOneOutage(t *testing.T) {
	s := newStory(20*second).sentence(1000, brisk).speak(6000, 8000)
	for attempt := range Micros(7) {
		s.events = append(s.events, disconnect(5000+attempt*500))
	}
	s.events = append(s.events, Event{Type: TypeConnect, T: 9 * second, Connection: &s.connection})
	got := s.run().Summary
	const want = "The server was away for 4.0 s, from 0:05.0 to 0:09.0 (connection refused), " +
		"which delayed 2.0 s of speech"
	if len(got.Outages) != 1 || got.Outages[0].String() != want ||
		got.Outages[0].Failures != 7 || got.Disconnects != 1 {
		t.Errorf("%d disconnects, and the outages %v", got.Disconnects, got.Outages)
	}
}

func TestSpeechThatWaitedForALostServerIsLost(t *testing.T) {
	s := newStory(20*second).sentence(1000, brisk).speak(8000, 19000)
	s.events = append(s.events, disconnect(5000))
	events := s.all()
	events[len(events)-1].End.Error = "cannot reach it"
	got := fold(events).Summary
	o := got.Outages[0]
	if got.Lost != 12_000 || o.Lost != 12_000 || o.Delayed != 0 || o.End != nil || o.Length != 15_000 {
		t.Errorf("lost %v ms in %+v", got.Lost, o)
	}
}

func TestAGapInCallbacksIsAnOutageOfTheInput(t *testing.T) {
	for _, told := range []bool{false, true} {
		s := newStory(30 * second)
		s.callbacks = func(i int) (Micros, int) {
			if i == 250 {
				return 6 * second, 320
			}
			return 20 * milli, 320
		}
		if told {
			s.events = append(s.events, Event{Type: TypeNote, T: 6020 * milli, Note: &Note{Kind: NoteDevice}})
		}
		got := s.run().Summary
		if len(got.Outages) != 1 || got.Outages[0].Part != PartInput ||
			got.Outages[0].Start != 5000 || got.Outages[0].Length != 6000 {
			t.Errorf("told %v: %v", told, got.Outages)
		}
		if len(got.Diagnoses) != 1 || got.Diagnoses[0].Name != "outage" || got.Diagnoses[0].Segment != Capture {
			t.Errorf("told %v: %v", told, got.Diagnoses)
		}
	}
}

func TestQueueingWhileCatchingUpIsNoContention(t *testing.T) {
	for _, broke := range []bool{false, true} {
		s := newStory(30 * second)
		s.header.Server = "ws://elsewhere"
		for i := range Micros(3) {
			s.sentence(6000+2000*i, pace{hold: 200, first: 100, silence: 500, converge: 400, queue: 300})
		}
		s.edit = func(at Micros, stamps *Stamps) {
			if at < 13*second {
				stamps.ServerLag = new(second)
			}
		}
		if broke {
			back := Event{Type: TypeConnect, T: 5 * second, Connection: &s.connection}
			s.events = append(s.events, disconnect(1000), back)
		}
		diagnoses := s.run().Summary.Diagnoses
		if slices.ContainsFunc(diagnoses, func(d Diagnosis) bool { return d.Name == "slow-with-streams" }) == broke {
			t.Errorf("broke %v: %v", broke, diagnoses)
		}
	}
}

func TestAudioIsLostOnlyOnce(t *testing.T) {
	s := newStory(20 * second)
	for _, lost := range []span{{4, 6}, {9, 10}, {1, 2}, {5, 12}, {4, 5}} {
		loss := &Loss{Start: lost.start * second, End: lost.end * second, Cause: CauseLink}
		s.events = append(s.events, Event{Type: TypeLost, T: 15 * second, Loss: loss})
	}
	if lost := s.run().Summary.Lost; lost != 9000 {
		t.Errorf("lost %v ms", lost)
	}
}

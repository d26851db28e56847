package ledger

import (
	"slices"
	"strings"
	"testing"
)

func rhythm(frames int, gaps ...Micros) func(*story) {
	return func(s *story) { s.callbacks = func(i int) (Micros, int) { return gaps[i%len(gaps)] * 100, frames } }
}

func stamped(edit func(at Micros, s *Stamps)) func(*story) {
	return func(s *story) { s.edit = edit }
}

func monitorSilentAfter(last Micros) func(*story) {
	return func(s *story) {
		s.header.Input.Monitor = true
		s.edit = func(at Micros, s *Stamps) {
			if at > last {
				s.Peak = 0
			}
		}
	}
}

func sentences(p pace) func(*story) {
	return func(s *story) { s.sentence(1000, p).sentence(5000, p).sentence(9000, p) }
}

// everyTenth is a rhythm of 20 ms with one other gap in ten.
func everyTenth(gap Micros, frames int) func(*story) {
	return rhythm(frames, append(slices.Repeat([]Micros{200}, 9), gap)...)
}

func minutes(converge ...Micros) func(*story) {
	return func(s *story) {
		s.length = Micros(len(converge))*minute + second
		for start := Micros(0); start < Micros(len(converge))*60_000; start += 2500 {
			s.sentence(start, pace{hold: 200, silence: 500, converge: converge[start/60_000]})
		}
	}
}

func finalsWithoutPosition(waits ...Micros) func(*story) {
	return func(s *story) {
		s.connection, s.length = Connection{Basis: BasisProbe}, 25*second
		for i, wait := range waits {
			s.speak(Micros(i)*5000+500, Micros(i)*5000+1500).text(TypeFinal, Micros(i)*5000+1500+wait, Text{})
		}
	}
}

func TestEachDiagnosisIsProvokedAndStaysQuiet(t *testing.T) {
	lag := func(of func(at Micros) Micros) func(*story) {
		return stamped(func(at Micros, s *Stamps) { s.ServerLag = new(of(at)) })
	}
	streams := func(n int) func(*story) {
		return func(s *story) {
			s.header.Streams = n
			sentences(pace{hold: 200, silence: 500, converge: 400, queue: 300})(s)
		}
	}
	skipped := func(kind string) func(*story) {
		return func(s *story) { s.events = []Event{{Type: TypeNote, T: second, Note: &Note{Kind: kind, Count: 2}}} }
	}
	pongs := func(climb Micros) func(*story) {
		return func(s *story) {
			s.connection.Basis = BasisProbe
			s.edit = func(at Micros, s *Stamps) { s.Pings.RoundTrip[0], s.Unsent = 40*milli+at*climb/10, at*climb/10 }
		}
	}
	for _, test := range []struct {
		name, says     string
		provoke, quiet func(*story)
	}{
		{"few-callbacks", "25.0 callbacks a second came where rate ÷ blocksize gives 50.0", rhythm(640, 400), rhythm(320, 170, 230)},
		{"gaps-in-multiples", "multiple of the 20 ms block, up to 60 ms", everyTenth(600, 320), rhythm(320, 399, 1)},
		{"callbacks-in-pairs", "--blocksize 40ms", rhythm(320, 399, 1), rhythm(320, 300, 100)},
		{"overflows", "overflowed in 1 of", stamped(func(_ Micros, s *Stamps) { s.Blocks.Overflows = []int{3} }), rhythm(320, 200)},
		{"wrong-rate", "14679 frames a second", rhythm(320, 218), rhythm(320, 201)},
		{"all-zero", "muted", stamped(func(_ Micros, s *Stamps) { s.Peak = 0 }), stamped(func(_ Micros, s *Stamps) { s.Peak = 1e-4 })},
		{"all-zero", "nothing playing", monitorSilentAfter(-1), monitorSilentAfter(second)},
		{"clipping", "gain", stamped(func(_ Micros, s *Stamps) { s.Clipped = 80 }), stamped(func(_ Micros, s *Stamps) { s.Clipped = 2 })},
		{"rising-lag", "recognition is slower than speech", lag(func(at Micros) Micros { return at / 4 }), lag(func(at Micros) Micros { return at % (2 * second) })},
		{"rising-lag", "Lag keeps rising", lag(func(at Micros) Micros { return at / 4 }), lag(func(Micros) Micros { return 2 * second })},
		{"rising-lag", "Lag keeps rising", lag(func(at Micros) Micros { return at / 4 }), func(s *story) {
			s.connection.Basis = BasisReply
			sentences(pace{hold: 980, first: 2700, silence: 500, converge: 2700})(s)
		}},
		{"rising-lag", "cannot be told apart", pongs(3), pongs(0)},
		{"rising-lag", "four finals in a row", finalsWithoutPosition(600, 1200, 1800, 2400), finalsWithoutPosition(600, 620, 640, 2400)},
		{"starvation", "with a gap of 500 ms", everyTenth(5000, 320), everyTenth(5000, 1088)},
		{"sequence-gaps", "2 never arrived", skipped(NoteSkipped), skipped(NoteWarning)},
		{"slow-first-text", "configuration", sentences(pace{hold: 960, first: 100, silence: 500}), sentences(pace{hold: 200, silence: 500, converge: 700})},
		{"slow-first-text", "compute", sentences(pace{hold: 200, first: 900, silence: 500}), sentences(brisk)},
		{"slow-convergence", "700 ms after their endpoint", sentences(pace{hold: 200, silence: 500, converge: 700}), sentences(pace{hold: 960, silence: 1200})},
		{"long-silence-wait", "configuration", sentences(pace{hold: 200, silence: 1200}), sentences(pace{hold: 200, silence: 500, converge: 900})},
		{"long-silence-wait", "960 ms", sentences(pace{hold: 200, silence: 960}), func(s *story) {
			s.header.Settings["endpoint-silence"] = Setting{Effective: new("auto")}
			sentences(pace{hold: 200, silence: 960})(s)
		}},
		{"slow-with-streams", "the 4 streams share", streams(4), streams(1)},
		{"deadline", "slack of -480 ms", func(s *story) { s.sentence(1000, pace{silence: 500, converge: 3500}) }, func(s *story) { s.sentence(1000, pace{silence: 500, converge: 2900}) }},
		{"deadline", "0.90 s of decoding per second", minutes(900), minutes(400)},
		{"throttling", "from 0.10 in the first two minutes to 0.20", minutes(100, 100, 200, 200), minutes(100, 100, 120, 130)},
	} {
		t.Run(test.name, func(t *testing.T) {
			diagnose := func(tell func(*story)) string {
				s := newStory(14 * second)
				tell(s)
				for _, d := range s.run().Summary.Diagnoses {
					if d.Name == test.name {
						return d.String()
					}
				}
				return ""
			}
			if got := diagnose(test.provoke); !strings.Contains(got, test.says) {
				t.Errorf("provoked, it said %q; want %q in it", got, test.says)
			}
			if got := diagnose(test.quiet); got != "" {
				t.Errorf("it should be quiet, but said %q", got)
			}
		})
	}
}

func TestAlarmEndsWithItsCause(t *testing.T) {
	s := newStory(10 * second)
	s.edit = func(at Micros, s *Stamps) {
		if at <= 5*second {
			s.Peak = 0
		}
	}
	var a Analysis
	var active []Micros
	for _, e := range s.all() {
		if a.Add(e); len(a.Alarms()) > 0 {
			active = append(active, e.T/milli)
		}
	}
	if !slices.Equal(active, []Micros{3500, 4000, 4500, 5000}) || len(a.Summary().Diagnoses) != 1 {
		t.Errorf("active at %v; summary %v", active, a.Summary().Diagnoses)
	}
}

func TestDeadlineKeepsColdStartApart(t *testing.T) {
	s := newStory(10*second).sentence(1000, pace{hold: 200, first: 900, silence: 500, converge: 100}).sentence(5000, pace{first: 50, silence: 500, converge: 300})
	s.header.Warm = false
	d := s.run().Summary.Deadline
	if *d.Cold != 900 || *d.Decode.Max != 300 || *d.Factor != 0.2 || *d.Slack != 3000+20-300 {
		t.Errorf("cold %v, worst %v, factor %v, slack %v", *d.Cold, *d.Decode.Max, *d.Factor, *d.Slack)
	}
}

func TestHesitantOpeningsAreNoSlowRecognizer(t *testing.T) {
	for want, waits := range map[bool][]Millis{
		false: {1700, 150, 370, 1200, 1170, 390, 1110},
		true:  {1700, 1150, 1370, 1200, 1170, 390, 1110},
	} {
		var a Analysis
		for _, wait := range waits {
			a.utterances = append(a.utterances, Utterance{Valid: true, First: &FirstWait{FirstText: wait}})
		}
		if got := slowFirstText(&a) != nil; got != want {
			t.Errorf("%v: diagnosed %v", waits, got)
		}
	}
}

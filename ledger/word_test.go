package ledger

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// said returns words of 400 ms each, one after the other from the given millisecond.
func said(from Micros, text string) *Words {
	var words Words
	for i, t := range tokenize(text) {
		start := (from + 400*Micros(i)) * milli
		words = append(words, Word{Text: t.text, Start: start, End: start + 400*milli})
	}
	return &words
}

// pass is a text made from the audio up to the given millisecond. It takes 100 ms, and 10 on the link.
func (s *story) pass(kind Type, heard Micros, text string, words *Words) *story {
	s.text(kind, heard+110, Text{
		Consumed: pos(heard), Queue: pos(30), Compute: pos(70),
		Detail: Detail{Words: words, Passes: &Positions{heard * milli}},
	})
	s.last().Text = text
	return s
}

func (s *story) last() *Text { return s.events[len(s.events)-1].Text }

func (s *story) partial(heard Micros, text string) *story {
	return s.pass(TypePartial, heard, text, nil)
}

// final has words that were said from the given millisecond.
func (s *story) final(heard, from Micros, text string) *story {
	return s.pass(TypeFinal, heard, text, said(from, text))
}

// waits spells each word's waits as shown/stable/final.
func waits(run *Run) string {
	total := func(w *WordWait) string {
		if w == nil {
			return "-"
		}
		return fmt.Sprint(w.Total)
	}
	var all []string
	for _, u := range run.Utterances {
		for _, w := range u.Words {
			all = append(all, fmt.Sprintf("%s=%s/%s/%s", w.Text, total(w.Shown), total(w.Stable), total(w.Final)))
		}
	}
	return strings.Join(all, " ")
}

func TestTokenize(t *testing.T) {
	for text, want := range map[string]string{
		`"Don't," she said - $2.65 well-known`: "dont she said 265 wellknown",
		"你好，OK吗？コーヒー":                          "你 好 ok 吗 コ ー ヒ ー",
		"this—that 한국어 Ünï":                    "this that 한국어 ünï",
		"... ♪":                                "",
		"- Yes":                                "yes",
	} {
		tokens, again := tokenize(text), ""
		for _, token := range tokens {
			if !token.joined && again != "" {
				again += " "
			}
			again += token.text
		}
		if got := strings.Join(keysOf(tokens), " "); got != want || want != "" && again != text {
			t.Errorf("%q gives %q, and joins to %q; want %q", text, got, again, want)
		}
	}
}

// Words end at 1400, 1800, 2200 and 2600 ms.
func TestWordsAreFollowedOnTheScreen(t *testing.T) {
	for _, test := range []struct {
		name   string
		tell   func(*story)
		want   string
		erased int
	}{
		{"case and punctuation are no change", func(s *story) {
			s.partial(1400, "a").partial(1900, "A, b").final(2500, 1000, "A b.")
		}, "A=110/110/1210 b.=210/210/810", 0},
		{"a word guessed early", func(s *story) {
			s.partial(1500, "a b").final(2500, 1000, "a b")
		}, "a=210/210/1210 b=-190/-190/810", 0},
		{"rewritten and back", func(s *story) {
			s.partial(1800, "a b").partial(2000, "x b").partial(2200, "a b").final(2500, 1000, "a b")
		}, "a=510/910/1210 b=110/110/810", 4},
		{"an insertion before it", func(s *story) {
			s.partial(2200, "b c").final(2500, 1000, "a b c")
		}, "a=1210/1210/1210 b=510/510/810 c=110/110/410", 2},
		{"a deletion before it", func(s *story) {
			s.partial(1800, "x y z a b").final(2500, 1000, "a b")
		}, "a=510/510/1210 b=110/110/810", 5},
		{"an erased word moves with those before it", func(s *story) {
			s.partial(1800, "x y z a b").partial(2000, "x y z a").partial(2200, "a").final(2500, 1000, "a b")
		}, "a=510/510/1210 b=110/810/810", 5},
		{"a wrong guess is not a later word of that spelling", func(s *story) {
			s.partial(1800, "a the").partial(2000, "a b").partial(2200, "a b the").final(2500, 1000, "a b the")
		}, "a=510/510/1210 b=310/310/810 the=110/110/410", 1},
		{"nor if it is replaced as that word comes", func(s *story) {
			s.partial(1800, "a the").final(2600, 1000, "a b c the")
		}, "a=510/510/1310 b=910/910/910 c=510/510/510 the=110/110/110", 1},
		{"a phrase closed early hands its tail on", func(s *story) {
			s.partial(2200, "a b c").final(2400, 1000, "a").partial(2420, "b c").final(3000, 1400, "b c")
		}, "a=910/910/1110 b=510/510/1310 c=110/110/910", 0},
		{"a tail that comes late was off the screen", func(s *story) {
			s.partial(2200, "a b c").final(2400, 1000, "a").partial(2800, "b c").final(3000, 1400, "b c")
		}, "a=910/910/1110 b=510/1110/1310 c=110/710/910", 2},
		{"the same word again is new", func(s *story) {
			s.partial(1400, "no").final(1600, 1000, "no").partial(1800, "no").final(2000, 1400, "no")
		}, "no=110/110/310 no=110/110/310", 0},
		{"a blank final erases", func(s *story) {
			s.partial(1400, "a b").final(1600, 0, "").final(2600, 2200, "c")
		}, "c=110/110/110", 2},
		{"a reopened utterance keeps its showings", func(s *story) {
			s.partial(1400, "a").final(1600, 1000, "a")
			s.said = 0
			s.partial(1800, "a b").final(2500, 1000, "a b")
		}, "a=110/110/1210 b=110/110/810", 0},
		{"stability shows later and erases less", func(s *story) {
			s.header.Settings["stability"] = Setting{Effective: new("1")}
			s.partial(1400, "a").partial(1600, "a x").partial(1800, "a b").final(2500, 1000, "a b")
		}, "a=310/310/1210 b=810/810/810", 0},
		{"a flush is no wait", func(s *story) {
			s.partial(1400, "a").final(2500, 1000, "a b").last().Reason = EndedByFlush
		}, "a=110/110/- b=-/-/-", 0},
		{"characters share their word's time", func(s *story) {
			s.partial(1400, "你").pass(TypeFinal, 2500, "你好。", &Words{
				{Text: "你好", Start: 1000 * milli, End: 1800 * milli},
			})
		}, "你=110/110/1210 好。=810/810/810", 0},
		{"no times", func(s *story) { s.partial(1400, "x").pass(TypeFinal, 2500, "a", nil) }, "a=-/-/-", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newStory(5*second).speak(1000, 1800)
			test.tell(s)
			run := s.run()
			if got := waits(run); got != test.want || run.Summary.ErasedWords != test.erased {
				t.Errorf("got  %s, %d erased\nwant %s, %d erased", got, run.Summary.ErasedWords, test.want, test.erased)
			}
		})
	}
}

func TestPartsOfAWordsWait(t *testing.T) {
	for _, test := range []struct {
		name string
		edit func(*story, *Text)
		want string
	}{
		{"all told", func(*story, *Text) {}, "615 5 10 600 100 400 30 70"},
		{"guessed early", func(s *story, p *Text) {
			p.Consumed, p.Passes, s.events[2].T = pos(1200), &Positions{1200 * milli}, 1310*milli
		}, "-85 5 10 -100 -200 0 30 70"},
		{"no passes", func(_ *story, p *Text) { p.Passes = nil }, "615 5 10 600 - - 30 70"},
		{"no queue", func(_ *story, p *Text) { p.Queue = nil }, "615 5 10 600 100 400 - 70"},
		{"no position", func(_ *story, p *Text) { p.Consumed = nil }, "615 5 10 600 - - - -"},
		{"early, with no position", func(s *story, p *Text) {
			p.Consumed, s.events[2].T = nil, 1305*milli
		}, "-90 5 10 -105 - - - -"},
		{"audio held back", func(s *story, _ *Text) { s.connection.Batch = true }, "615 405 10 200 100 0 30 70"},
	} {
		s := newStory(5*second).speak(1000, 1800).partial(1900, "a")
		partial := s.last()
		partial.Passes = &Positions{1300 * milli, 1500 * milli, 1700 * milli, 1900 * milli}
		s.pass(TypeFinal, 2500, "a", &Words{{Text: "a", Start: 1000 * milli, End: 1395 * milli}})
		test.edit(s, partial)
		var got []string
		summary := s.run().Summary
		for _, name := range MetricNames() {
			if median, ok := summary.Median(name); ok && strings.HasPrefix(name, WordToShown) {
				got = append(got, fmt.Sprint(median))
			} else if strings.HasPrefix(name, WordToShown) {
				got = append(got, "-")
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestReferenceTimesAnyServer(t *testing.T) {
	for _, test := range []struct{ name, reference, first, second, want string }{
		{"right", "a b c d", "a b", "c d", "1400 1800 2200 2600"},
		{"misheard", "a b c d", "x b", "c y", "1400 1800 2200 2600"},
		{"two words as one", "a going to d", "a gonna d", "", "1400 2200 2600"},
		{"invented", "a b c d", "a x b", "c d", "1400 - 1800 2200 2600"},
		{"a sentence dropped", "the b c the d", "", "the d", "2600 3000"},
		{"one misheard, one invented", "a ok d", "a okay and d", "", "1400 1800 - 2200"},
		{"nothing like it", "a b c d e", "x", "", "-"},
		{"the server's own time for what the reference lacks", "a b", "", "a x b", "1400 800 1800"},
	} {
		s := newStory(5*second).speak(1000, 3000)
		s.events = append(s.events, Event{Type: TypeReference, Reference: &Reference{*said(1000, test.reference)}})
		s.pass(TypeFinal, 2600, test.first, nil).pass(TypeFinal, 3400, test.second, said(0, test.second))
		var file bytes.Buffer
		for _, e := range s.all() {
			if err := Write(&file, e); err != nil {
				t.Fatal(err)
			}
		}
		var archived Analysis
		if err := Read(&file, func(e Event) bool { archived.Add(e); return true }); err != nil {
			t.Fatal(err)
		}
		run := archived.Finish()
		var ends []string
		for _, u := range run.Utterances {
			for _, w := range u.Words {
				if w.Final == nil {
					ends = append(ends, "-")
				} else {
					ends = append(ends, fmt.Sprint(u.FinalAt-w.Final.Total))
				}
			}
		}
		if got := strings.Join(ends, " "); got != test.want || run.Summary.WordTimes != TimedByReference {
			t.Errorf("%s: words end at %s by %q, want %s", test.name, got, run.Summary.WordTimes, test.want)
		}
		if !reflect.DeepEqual(run, s.run()) {
			t.Errorf("%s: the archive gives other figures", test.name)
		}
	}
}

// Whatever a server rewrites, the waits are in order and equal those of a clock outside the ledger.
func TestWordWaitsUnderRandomRewrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 50 {
		const count = 12
		s := newStory(8*second).speak(1000, 1000+400*count)
		var shown, stable [count]Micros
		var right [count]bool
		for heard := Micros(1200); heard <= 6000; heard += 200 {
			var words []string
			for i := range min(count, int(heard-1200)/400+1) {
				was := right[i]
				right[i] = heard == 6000 || random.IntN(4) > 0
				if !right[i] {
					words = append(words, slices.Repeat([]string{fmt.Sprint("x", heard)}, 1+random.IntN(20)/19)...)
					continue
				}
				words = append(words, fmt.Sprint("w", i))
				if !was {
					stable[i] = heard + 110 - Micros(1400+400*i)
				}
				if shown[i] == 0 {
					shown[i] = stable[i]
				}
			}
			if heard < 6000 {
				s.partial(heard, strings.Join(words, " "))
			} else {
				s.final(heard, 1000, strings.Join(words, " "))
			}
		}
		for i, w := range s.run().Utterances[0].Words {
			if w.Shown.Total != Millis(shown[i]) || w.Stable.Total != Millis(stable[i]) {
				t.Fatalf("%s: %v and %v, want %v and %v", w.Text, w.Shown.Total, w.Stable.Total, shown[i], stable[i])
			}
			for _, p := range []*WordWait{w.Shown, w.Stable, w.Final} {
				if p.Capture+p.Transport+*p.NextPass+*p.UnsurePasses+*p.ServerQueue+*p.Decoding != p.Total {
					t.Fatalf("%s: the parts of %+v do not sum", w.Text, p)
				}
			}
		}
	}
}

func numbered(count int) []string {
	words := make([]string, count)
	for i := range words {
		words[i] = fmt.Sprint("w", i%700)
	}
	return words
}

func TestAlignBeyondItsWindow(t *testing.T) {
	a := numbered(3000)
	b := slices.Concat([]string{"new"}, a[:1000], a[1100:])
	if got := len(align(a, b)); got != 2900 {
		t.Errorf("%d words matched, want 2900", got)
	}
}

// The time for each word must not grow with the utterance.
func BenchmarkRewriteOfTheFirstWord(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var s screen
			rest := strings.Join(numbered(count), " ")
			for i := 0; b.Loop(); i++ {
				s.add(arrival{&Text{Text: fmt.Sprint("x", i, " ", rest)}, Micros(i) * second}, nil, nil)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/word")
		})
	}
}

package live_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/archive"
	"captions/internal/health"
	"captions/internal/report"
	"captions/ledger"
	"captions/live"
	"captions/settings"
	"captions/transport"
)

// A line is words said at a time.
type line struct {
	at    time.Duration
	words []int
}

func voice(length time.Duration, lines ...line) capture.Source {
	audio := samples(asrtest.Silence(capture.Rate, length))
	for _, l := range lines {
		copy(audio[l.at*capture.Rate/time.Second:], asrtest.Speak(capture.Rate, l.words...))
	}
	return capture.Paced(&audio, capture.Blocksize{})
}

// talking returns options for two inputs, Host and Call, and gathers their updates.
func talking(t *testing.T, host, call capture.Source) (live.Options, *[]live.Update) {
	o, updates := saying(t), new([]live.Update)
	o.Source, o.Sources = nil, []live.NamedSource{{Name: "Host", Source: host}, {Name: "Call", Source: call}}
	o.OnUpdate = func(u live.Update) { *updates = append(*updates, u) }
	return o, updates
}

func runTalk(t *testing.T, o live.Options) (host, call *ledger.Run) {
	t.Helper()
	run, err := live.Run(t.Context(), o)
	if err != nil || len(run.Others) != 1 {
		t.Fatalf("%+v, %v", run, err)
	}
	return run, run.Others[0]
}

// finals checks that updates are those of one run, and returns its finals with their speakers.
func finals(t *testing.T, updates []live.Update) (all []string) {
	t.Helper()
	owners := map[int]string{}
	for i, u := range updates {
		if (u.Event.Header != nil) != (i == 0) || (u.Event.End != nil) != (i == len(updates)-1) {
			t.Errorf("update %d of %d is a %s", i, len(updates), u.Event.Type)
		}
		c := u.Caption
		if c == nil {
			continue
		}
		if owner, taken := owners[c.Utterance]; taken && owner != c.Input {
			t.Errorf("%s and %s both have utterance %d", owner, c.Input, c.Utterance)
		}
		if owners[c.Utterance] = c.Input; c.Final && !c.Edited {
			all = append(all, c.Speaker+": "+c.Text)
		}
	}
	return all
}

func TestOverlappingInputsAreBothCaptionedAndArchived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, updates := talking(t,
			voice(8*time.Second, line{time.Second, []int{1, 2, 3, 4, 5, 6}}),
			voice(8*time.Second, line{1500 * time.Millisecond, []int{11, 12}}, line{5 * time.Second, []int{13}}))
		o.Record = true
		host, call := runTalk(t, o)
		want := []string{"Call: w11 w12", "Host: w1 w2 w3 w4 w5 w6", "Call: w13"}
		if got := finals(t, *updates); !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
		if numbers := []int{host.Utterances[0].Number, call.Utterances[0].Number}; !slices.IsSorted(numbers) {
			t.Errorf("Host began first, but the numbers are %v", numbers)
		}
		if (*updates)[0].Event.Header.ID != host.Header.ID || !host.Header.Started.Equal(call.Header.Started) {
			t.Errorf("%+v\n%+v", host.Header, call.Header)
		}

		kept := archive.Archive{Archive: ledger.Archive{Dir: o.Settings["archive"]}}
		for _, ref := range []string{"last", host.Header.ID[len(host.Header.ID)-5:]} {
			subject, err := kept.Subject(ref)
			if err != nil {
				t.Fatal(err)
			}
			loaded, err := kept.LoadTalk(subject.Path)
			if err != nil || len(loaded.Others) != 1 ||
				!reflect.DeepEqual(loaded.Others[0].Utterances, call.Utterances) {
				t.Errorf("%s is %+v, %v", ref, loaded, err)
			}
		}
		if files, _ := os.ReadDir(kept.Dir); len(files) != 4 {
			t.Errorf("want two ledgers and two recordings: %v", files)
		}
		var said strings.Builder
		if err := kept.Prune(&said, time.Time{}, 1, false); err != nil || said.Len() > 0 {
			t.Errorf("keeping one talk: %s%v", &said, err)
		}
		err := kept.Delete(&said, []string{"last"}, false, false)
		if files, _ := os.ReadDir(kept.Dir); err != nil || len(files) > 0 {
			t.Errorf("%v is left: %v", files, err)
		}
	})
}

func TestAnInputHasTheFiguresThatItHasAlone(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		var scripts [2][]line
		for i := range scripts {
			for at := time.Second; at < 10*time.Second; at += time.Duration(30+random.IntN(20)) * time.Second / 10 {
				scripts[i] = append(scripts[i], line{at, []int{1, 2, 3, 4}[:1+random.IntN(4)]})
			}
		}
		synctest.Test(t, func(t *testing.T) {
			o, updates := talking(t, voice(13*time.Second, scripts[0]...), voice(13*time.Second, scripts[1]...))
			talk, _ := runTalk(t, o)
			if got := finals(t, *updates); len(got) != len(scripts[0])+len(scripts[1]) {
				t.Errorf("seed %d: %q", seed, got)
			}
			for i, together := range talk.Inputs() {
				o := saying(t)
				o.Source = voice(13*time.Second, scripts[i]...)
				alone, err := live.Run(t.Context(), o)
				if err != nil || !reflect.DeepEqual(together.Summary.Metrics, alone.Summary.Metrics) {
					t.Errorf("seed %d, input %d: its waits differ from those it has alone: %v", seed, i, err)
				}
			}
		})
	}
}

// An unplugged source is away for a stretch, as a microphone is.
type unplugged struct {
	capture.Source
	from, to, heard time.Duration
	why             error
}

func (u *unplugged) Read(ctx context.Context) (capture.Block, error) {
	if why := u.why; why != nil && u.heard >= u.from {
		u.why = nil
		return capture.Block{}, why
	}
	for lost := time.Duration(0); ; lost += 20 * time.Millisecond {
		block, err := u.Source.Read(ctx)
		if u.heard += 20 * time.Millisecond; err != nil || u.heard <= u.from || u.heard > u.to {
			block.Lost = lost
			return block, err
		}
	}
}

func alarmsAt(updates []live.Update, at time.Duration) string {
	i := slices.IndexFunc(updates, func(u live.Update) bool { return u.Event.T.Duration() >= at })
	return strings.Join(health.Alarms(updates[i].Outages), "\n")
}

func TestAnInputThatIsAwayIsAnAlarmAndRejoinsTheTimeline(t *testing.T) {
	missing := fmt.Errorf("%w%w", capture.ErrMissing, capture.ErrStalled)
	for from, why := range map[time.Duration]error{0: missing, 2 * time.Second: capture.ErrStalled} {
		synctest.Test(t, func(t *testing.T) {
			o, updates := talking(t,
				voice(14*time.Second, line{4 * time.Second, []int{1}}, line{10 * time.Second, []int{2}}),
				&unplugged{
					Source: voice(14*time.Second, line{10 * time.Second, []int{11, 12}}),
					from:   from, to: 8 * time.Second, why: why,
				})
			host, call := runTalk(t, o)
			if got := finals(t, *updates); !slices.Equal(got, []string{"Host: w1", "Host: w2", "Call: w11 w12"}) {
				t.Fatalf("%q", got)
			}
			during, after := alarmsAt(*updates, 6*time.Second), alarmsAt(*updates, 10*time.Second)
			if !strings.HasPrefix(during, "Call: NO AUDIO") || strings.Contains(during, "Host") || after != "" {
				t.Errorf("the alarms are %q, and then %q", during, after)
			}
			if a, b := host.Utterances[1].Speech[0].Start, call.Utterances[0].Speech[0].Start; max(a-b, b-a) > 40 {
				t.Errorf("words said at once are at %v and %v ms", a, b)
			}
			if call.Summary.Lost.Duration() != 8*time.Second-from || len(call.Summary.Outages) != 1 ||
				host.Summary.Lost != 0 || len(host.Summary.Outages) > 0 {
				t.Errorf("Host: %+v\nCall: %+v", host.Summary, call.Summary)
			}
			var summary strings.Builder
			if err := report.TalkSummary(&summary, host); err != nil ||
				!strings.Contains(summary.String(), "! Call: The input was away") ||
				strings.Contains(summary.String(), "! Host") {
				t.Errorf("%s%v", &summary, err)
			}
		})
	}
}

func TestAnInputThatFailsStaysAnAlarmWhileTheOtherGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hungUp := errors.New("hung up")
		o, updates := talking(t,
			&bareSource{Source: voice(3*time.Second, line{time.Second, []int{1}}), failure: hungUp},
			voice(9*time.Second, line{6 * time.Second, []int{11}}))
		run, err := live.Run(t.Context(), o)
		if !errors.Is(err, hungUp) || !strings.HasPrefix(err.Error(), "Host: ") || run.Others[0].Summary.Error != "" {
			t.Error(err)
		}
		if got := finals(t, *updates); !slices.Equal(got, []string{"Host: w1", "Call: w11"}) {
			t.Errorf("%q", got)
		}
		if alarm := alarmsAt(*updates, 8*time.Second); !strings.HasPrefix(alarm, "Host: NO AUDIO for 5 s") {
			t.Errorf("%q", alarm)
		}
	})
}

func TestATalkDoesNotStartWithAnInputThatTheServerRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, updates := talking(t, voice(time.Second), voice(time.Second))
		open, full := o.Dialects[0].Open, errors.New("the server is full")
		var clients atomic.Int32
		o.Dialects[0].Open = func(ctx context.Context, to transport.Target, options asr.Options) (asr.Session, error) {
			if clients.Add(1) > 1 {
				return nil, full
			}
			return open(ctx, to, options)
		}
		run, err := live.Run(t.Context(), o)
		files, _ := os.ReadDir(o.Settings["archive"])
		if run != nil || !errors.Is(err, full) || len(*updates)+len(files) > 0 {
			t.Errorf("%v, %v, %v", run, err, files)
		}
	})
}

func TestMistakesInSeveralInputsAreRefused(t *testing.T) {
	one, two := voice(0), voice(0)
	for want, o := range map[string]live.Options{
		"give each once":   {Sources: []live.NamedSource{{Source: one}, {Source: one}}},
		"no Source":        {Sources: []live.NamedSource{{Source: one}, {}}},
		"name of its own":  {Sources: []live.NamedSource{{Name: "input 2", Source: one}, {Source: two}}},
		"give one of them": {Sources: []live.NamedSource{{Source: one}}, Source: two},
		"given twice":      {Settings: map[string]string{"device": "A=usb\nB=USB"}},
	} {
		err := live.Check(o)
		if _, is := errors.AsType[settings.Error](err); !is || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
}

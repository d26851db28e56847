package pipeline_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/ledger"
	"captions/transport"
)

var schedules = flag.Int("schedules", 2000, "how many random schedules of faults to play")

// A faultKind is something that goes wrong, and the diagnoses that may name it, as "name/segment".
type faultKind struct {
	name   string
	inject func(f *faults, h *host, length time.Duration)
	part   ledger.Part
	causes string
}

func serverFault(name string, inject func(*faults, *host, time.Duration)) faultKind {
	return faultKind{name, inject, ledger.PartServer, "outage/transport stall/transport uncaptioned-speech/transport"}
}

const slowServer = "rising-lag/recognition stall/recognition uncaptioned-speech/recognition " +
	"slow-first-text/recognition slow-convergence/recognition"

var faultKinds = []faultKind{
	serverFault("cut", func(_ *faults, h *host, _ time.Duration) { h.reset() }),
	serverFault("half-open", func(_ *faults, h *host, _ time.Duration) { h.mute() }),
	serverFault("frozen", func(f *faults, _ *host, d time.Duration) { f.frozen.shut(d) }),
	serverFault("down", func(f *faults, h *host, d time.Duration) { f.down.shut(d); h.reset() }),
	serverFault("gone", func(f *faults, h *host, _ time.Duration) { f.down.shut(time.Hour); h.reset() }),
	serverFault("dropping", func(f *faults, h *host, d time.Duration) { f.dropping.shut(d); h.reset() }),
	{"slow", func(_ *faults, h *host, d time.Duration) { h.slow.shut(d) }, "", slowServer},
	{
		"stalled input", func(f *faults, _ *host, d time.Duration) { f.input.shut(d) }, ledger.PartInput,
		"outage/capture stall/capture starvation/capture uncaptioned-speech/capture",
	},
	{
		"pause", func(f *faults, _ *host, d time.Duration) { f.process.shut(d) }, ledger.PartProcess,
		"outage/process stall/process uncaptioned-speech/process",
	},
}

type fault struct {
	faultKind
	at, length time.Duration
}

func (f fault) String() string { return fmt.Sprintf("%s at %v for %v", f.name, f.at, f.length) }

type schedule struct {
	*rig
	faults []fault
}

func newSchedule(t *testing.T, seed uint64) schedule {
	random := rand.New(rand.NewPCG(seed, 15))
	between := func(least, most time.Duration) time.Duration {
		return (least + time.Duration(random.Int64N(int64(most-least)))).Round(ms)
	}
	speech := new(script).pause(600 * ms)
	for speech.length < 11*time.Second {
		speech.sentences(1, 1+random.IntN(12))
	}
	h := newHost(t, fake{factor: 0.1})
	s := schedule{rig: newRig(speech, h.as("primary"))}
	s.block, s.Buffer = 100*ms, []time.Duration{5 * time.Second, 30 * time.Second, 30 * time.Second}[random.IntN(3)]
	switch random.IntN(8) {
	case 0, 1:
		s.asFile()
	case 2:
		s.GiveUp = 30 * time.Second
	case 3:
		s.Primary.PerUtterance = true
	case 4:
		s.Primary.Target.Kind = transport.HTTP
	}
	if random.IntN(3) == 0 {
		s.Fallback, s.Policy.Cooldown = new(newHost(t, fake{factor: 0.1}).as("spare")), 3*time.Second
		s.Fallback.Options = s.Primary.Options
	}
	injected := new(faults)
	injected.install(t, s.rig)
	latest := speech.length
	if s.unpaced {
		latest /= 8
	}
	for range random.IntN(5) {
		f := fault{faultKinds[random.IntN(len(faultKinds))], between(50*ms, latest), between(1600*ms, 9*time.Second)}
		s.faults = append(s.faults, f)
		timer := time.AfterFunc(f.at, func() { f.inject(injected, h, f.length) })
		t.Cleanup(func() { timer.Stop() })
	}
	return s
}

func (s schedule) has(name string) bool {
	return slices.ContainsFunc(s.faults, func(f fault) bool { return f.name == name })
}

func TestRandomSchedulesOfFaults(t *testing.T) {
	count := *schedules
	// The race detector makes a schedule ten times slower, so make test plays the full number without it.
	build, _ := debug.ReadBuildInfo()
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		count /= 20
	}
	if testing.Short() {
		count = 20
	}
	for seed := range uint64(count) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				s := newSchedule(t, seed)
				run, err := s.try()
				s.checkEnd(t, err)
				s.checkWords(t, run, err != nil)
				s.checkLosses(t, err != nil)
				s.checkBlame(t, run)
				if t.Failed() {
					t.Logf("faults %v; buffer %v, unpaced %v, per utterance %v, fallback %v, %s",
						s.faults, s.Buffer, s.unpaced, s.Primary.PerUtterance, s.Fallback != nil, s.Primary.Target.Kind)
					t.Logf("outages %v; heard %s", run.Summary.Outages, transcript(run))
				}
			})
		})
	}
}

// checkEnd allows a run to fail only if no server was to be had for as long as it retries.
func (s schedule) checkEnd(t *testing.T, err error) {
	var away time.Duration
	for _, f := range s.faults {
		if f.part == ledger.PartServer {
			away += f.length + 2*time.Second // for the next attempt
		}
	}
	hopeless := s.Fallback == nil && (s.has("gone") || away > cmp.Or(s.GiveUp, 10*time.Second))
	if errors.Is(err, context.DeadlineExceeded) && s.ctx.Err() != nil || err != nil && !hopeless {
		t.Errorf("the run ended with %v", err)
	}
}

// checkWords wants each word once and in order, or else in a recorded loss.
// A run that failed may leave its input unread.
func (s schedule) checkWords(t *testing.T, run *ledger.Run, failed bool) {
	losses := s.eventsOf(ledger.TypeLost)
	heard := strings.Fields(transcript(run))
	whole := slices.DeleteFunc(slices.Clone(heard), func(word string) bool { return !slices.Contains(s.script.words, word) })
	if broken := len(heard) - len(whole); broken > 2*len(losses) {
		t.Errorf("%d words are broken, by %d losses", broken, len(losses))
	}
	var end ledger.Micros
	for _, p := range s.script.pieces {
		start := end
		end += ledger.ToMicros(time.Duration(p.samples) * samplePeriod)
		// The fake reads the audio on both sides of a loss as one word, even if a word begins just where the loss ends.
		lost := slices.ContainsFunc(losses, func(e ledger.Event) bool {
			return e.Loss.Start <= end && e.Loss.End >= start
		})
		switch {
		case p.number == 0:
		case len(whole) > 0 && whole[0] == fmt.Sprint("w", p.number):
			whole = whole[1:]
		case !lost && (!failed || end.Millis() <= run.Summary.Audio):
			t.Errorf("w%d, at %v, is neither captioned nor lost", p.number, start.Duration())
		}
	}
	if len(whole) > 0 {
		t.Errorf("%v are doubled or out of order", whole)
	}
}

// checkLosses wants a reason for each: the run gave up, the server was too slow, or the audio outlasted the buffer.
func (s schedule) checkLosses(t *testing.T, failed bool) {
	losses := s.eventsOf(ledger.TypeLost)
	for i, e := range losses {
		switch {
		case failed && i == len(losses)-1:
		case !s.unpaced && e.Loss.Cause == ledger.CauseRecognizer && s.has("slow"):
		case !s.unpaced && e.Loss.Cause != ledger.CauseRecognizer && (e.T-e.Loss.Start).Duration() >= s.Buffer:
		default:
			t.Errorf("at %v, lost %+v", e.T.Duration(), *e.Loss)
		}
	}
}

func (s schedule) checkBlame(t *testing.T, run *ledger.Run) {
	for _, d := range run.Summary.Diagnoses {
		name := d.Name + "/" + string(d.Segment)
		causes := func(f fault) bool { return slices.Contains(strings.Fields(f.causes), name) }
		if !slices.ContainsFunc(s.faults, causes) {
			t.Errorf("%s names no fault that was injected: %v", name, d)
		}
	}
	var lost ledger.Millis
	for _, o := range run.Summary.Outages {
		lost += o.Lost
	}
	if !s.has("slow") && (lost-run.Summary.Lost).Duration() != 0 {
		t.Errorf("outages account for %v of the %v ms lost", lost, run.Summary.Lost)
	}
}

package pipeline_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/fallback"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

func TestTwentyCutsLoseAndDoubleNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for seed := range uint64(6) {
		synctest.Test(t, func(t *testing.T) {
			h := newHost(t, fake{decode: 40 * ms})
			// The same words, really said twice, and a sentence long enough to be cut.
			speech := talk(15, 6).say(7000, 7001).pause(time.Second).say(7000, 7001).pause(time.Second).sentences(1, 60).sentences(25, 5)
			r := newRig(speech, h.as("primary"))
			r.Primary.Target.Link = transport.Link{Delay: 40 * ms}
			if seed%2 == 1 {
				r.Primary.Target.Kind = transport.HTTP
			}
			connected, finals := make(chan bool, 100), make(chan bool, 1)
			record := r.onEvent
			r.onEvent = func(e ledger.Event) {
				if record(e); e.Type == ledger.TypeConnect {
					connected <- true
				} else if e.Type == ledger.TypeFinal && len(finals) == 0 {
					finals <- true
				}
			}
			go func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for cut := range 20 {
					<-connected
					time.Sleep(time.Duration(random.Int64N(int64(3 * time.Second))))
					switch cut % 4 {
					case 0:
						h.reset()
					case 1: // just after a final
						select {
						case <-finals:
						default:
						}
						<-finals
						h.reset()
					case 2: // a clean close
						h.stop()
						h.start()
					case 3:
						h.mute()
					}
				}
			}()
			run := r.run(t)
			if got, want := transcript(run), speech.text(); got != want {
				t.Errorf("seed %d: heard\n%s\nwant\n%s", seed, got, want)
			}
			if run.Summary.Connections != 21 || run.Summary.Lost != 0 {
				t.Errorf("seed %d: %d connections, %v ms lost", seed, run.Summary.Connections, run.Summary.Lost)
			}
			for i, u := range run.Utterances[1:] {
				if u.Audio.Start < run.Utterances[i].Audio.End || !u.Valid {
					t.Errorf("seed %d: %+v follows %+v", seed, u, run.Utterances[i])
				}
			}
		})
	}
}

func TestHalfOpenConnectionIsNoticedAndItsWaitIsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, fake{})
		r := newRig(talk(1, 3).pause(5*time.Second), h.as("primary"))
		time.AfterFunc(1500*ms, h.mute)
		u := r.runWhole(t).Utterances[0]
		noticed := r.eventsOf(ledger.TypeDisconnect)[0].T.Duration() - 1500*ms
		if noticed > 5*time.Second {
			t.Errorf("noticed after %v", noticed)
		}
		if u.Final.Queue < 3000 || u.Final.SendToFirstResp != 0 || *u.Final.SilenceWait != 500 || !slices.Contains(u.Marks, ledger.MarkResent) {
			t.Errorf("final wait %+v, marks %v", u.Final, u.Marks)
		}
	})
}

func TestFallbackTakesOverInMidSentenceAndGivesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := newHost(t, fake{})
		r := newRig(talk(12, 8), primary.as("primary"))
		r.Fallback = new(newHost(t, fake{}).as("spare"))
		const killed = 5 * time.Second
		time.AfterFunc(killed, func() { primary.setDown(true) })
		time.AfterFunc(20*time.Second, func() { primary.setDown(false) }) // after the first cool-down
		run := r.runWhole(t)

		want := []ledger.Switch{{From: "primary", To: "spare", Trigger: fallback.TriggerErrors}, {From: "spare", To: "primary", Trigger: fallback.TriggerCooldown}}
		if !slices.Equal(run.Summary.Switches, want) {
			t.Fatalf("switches %v", run.Summary.Switches)
		}
		partials := r.eventsOf(ledger.TypePartial)
		next := partials[slices.IndexFunc(partials, func(e ledger.Event) bool { return e.T.Duration() > killed })]
		if gap := next.T.Duration() - killed; gap > 2*time.Second {
			t.Errorf("captions went on after %v", gap)
		}
		if back := r.eventsOf(ledger.TypeSwitch)[1].T.Duration(); back < 25*time.Second || back > 30*time.Second {
			t.Errorf("returned at %v, want soon after the second cool-down", back)
		}
		if len(run.Utterances) != 12 || run.Utterances[11].Server != "primary" {
			t.Errorf("%d utterances, the last from %s", len(run.Utterances), run.Utterances[11].Server)
		}
	})
}

func TestRuleLeavesAHealthyPrimaryBetweenUtterances(t *testing.T) {
	for _, test := range []struct {
		over     time.Duration
		switches int
	}{{600 * ms, 1}, {800 * ms, 0}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(talk(6, 4), newHost(t, fake{decode: 200 * ms}).as("primary"))
			r.Fallback = new(newHost(t, fake{}).as("spare"))
			r.Policy.Cooldown = time.Hour
			r.Policy.Rules = []settings.Rule{{Name: "slow", Metric: "speech_end_to_final", Over: test.over, Share: 0.75, Last: 4}}
			run := r.runWhole(t)
			if len(run.Summary.Switches) != test.switches || len(run.Utterances) != 6 || run.Summary.Disconnects != 0 {
				t.Fatalf("over %v: %+v", test.over, run.Summary)
			}
			if test.switches > 0 && (run.Summary.Switches[0].Trigger != "slow" || run.Utterances[2].Server != "primary" || run.Utterances[3].Server != "spare") {
				t.Errorf("switched wrongly: %+v", run.Utterances)
			}
		})
	}
}

func TestRuleLeavesAPrimaryThatStalls(t *testing.T) {
	for finalsOnly, switches := range map[bool]int{false: 0, true: 1} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(talk(3, 6), newHost(t, fake{finalsOnly: finalsOnly}).as("primary"))
			r.Fallback = new(newHost(t, fake{}).as("spare"))
			r.Policy.Cooldown = time.Hour
			r.Policy.Rules = []settings.Rule{
				{Name: "stalls", Metric: ledger.LongestStall, Over: time.Second, Share: 1, Last: 1},
			}
			got := r.runWhole(t).Summary.Switches
			if len(got) != switches || switches > 0 && got[0].Trigger != "stalls" {
				t.Errorf("finals only %v: switches %+v", finalsOnly, got)
			}
		})
	}
}

func TestBadTokenStopsAtOnceAndNeverFallsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, fake{})
		h.server.Token = "right-token"
		r := newRig(talk(1, 1), h.as("primary"))
		r.Fallback, r.Primary.Options.Key = new(newHost(t, fake{}).as("spare")), "wrong-token"
		began := time.Now()
		run, err := r.try()
		if run != nil || err == nil || !strings.Contains(err.Error(), "401") || time.Since(began) > 0 {
			t.Errorf("got %v, %v after %v", run, err, time.Since(began))
		}
	})
}

func TestOutageBeyondTheBufferIsCountedAndKeepsTheTimeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, fake{})
		r := newRig(talk(12, 5), h.as("primary"))
		r.Buffer = 8 * time.Second
		time.AfterFunc(3*time.Second, func() { h.setDown(true) })
		time.AfterFunc(22*time.Second, func() { h.setDown(false) })
		run := r.run(t)
		last := run.Utterances[len(run.Utterances)-1]
		// At most: all until the server is back at 22 s, and a retry's random wait of up to 3 s, less the buffer.
		if lost := run.Summary.Lost; lost < 11000 || lost > 17000 {
			t.Errorf("lost %v ms of a 19 s outage with an 8 s buffer", lost)
		}
		if want := r.script.length - 1500*ms; last.Audio.End.Duration() != want || !last.Valid {
			t.Errorf("the last utterance %+v should end at %v", last, want)
		}
	})
}

func TestPartialIsKeptWhenTheServerNeverReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, fake{})
		r := newRig(talk(1, 6), h.as("primary"))
		time.AfterFunc(1500*ms, func() { h.setDown(true) })
		run, err := r.try()
		if err == nil || transcript(run) != "w2 w3" || run.Utterances[0].Valid || run.Summary.Metrics["first.total"].N != 0 {
			t.Errorf("got %+v, %v", run.Utterances, err)
		}
	})
}

func TestConnectionPerUtteranceShowsAsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(4, 4), newHost(t, fake{}).as("primary"))
		r.Primary.PerUtterance, r.Primary.Target.Link.Delay = true, 150*ms
		run := r.runWhole(t)
		// Connecting takes three round trips, of which the first word covers 200 ms.
		if queue := median(t, run, "first.queue"); run.Summary.Connections != 5 || queue < 230 || median(t, run, "final.queue") != 0 {
			t.Errorf("%d connections, first queue %v ms", run.Summary.Connections, queue)
		}
		if run.Summary.Disconnects != 0 {
			t.Errorf("%d disconnects", run.Summary.Disconnects)
		}
	})
}

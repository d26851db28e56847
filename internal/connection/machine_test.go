package connection

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/fallback"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

var errAway, errRefused = errors.New("away"), errors.New("refused")

// A client dials in 100 ms, and counts the sessions that are open.
type client struct {
	*Machine[*session]
	t        *testing.T
	recorder *ledger.Recorder
	events   []string
	inUse    *session

	mu   sync.Mutex
	errs [2]error
	open int
}

type session struct {
	client *client
	role   Role
}

func (s *session) Close() { s.client.count(-1) }

func (c *client) count(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open += change
}

func (c *client) set(role Role, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errs[role] = err
}

func (c *client) dial(_ context.Context, role Role, _ State) (*session, error) {
	time.Sleep(100 * time.Millisecond)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.errs[role] != nil {
		return nil, c.errs[role]
	}
	c.open++
	return &session{c, role}, nil
}

func (c *client) start(names ...string) {
	slow := settings.Rule{Name: "slow", Over: time.Second, Share: 1, Last: 1}
	machine, _, err := Connect(c.t.Context(), Config[*session]{
		Names: names, FirstRetry: 50 * time.Millisecond, Dial: c.dial,
		Policy: settings.Policy{Errors: 3, Cooldown: 10 * time.Second, Rules: []settings.Rule{slow}},
		Use:    func(s *session) { c.inUse = s },
		Leave:  func() { c.inUse.Close(); c.inUse = nil },
		Fatal:  func(err error) bool { return errors.Is(err, errRefused) },
		GiveUp: func(f Failures) error {
			if time.Since(f.Since) > time.Minute {
				return f.Last
			}
			return nil
		},
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.recorder = ledger.NewRecorder(ledger.Header{}, time.Now(), func(e ledger.Event) {
		switch e.Type {
		case ledger.TypeDisconnect:
			c.events = append(c.events, e.Note.Text)
		case ledger.TypeSwitch:
			c.events = append(c.events, fmt.Sprint(e.Switch.To, ":", e.Switch.Trigger))
		}
	})
	c.Machine = machine
	c.Start(c.recorder)
}

// expect lets time pass, and checks where the machine then stands.
func (c *client) expect(after time.Duration, state State, role Role) {
	c.t.Helper()
	for end := time.Now().Add(after); time.Now().Before(end); {
		select {
		case outcome := <-c.Ready():
			outcome()
		case <-time.After(time.Until(end)):
		}
	}
	inUse := c.inUse != nil && c.inUse.role == role
	if c.State() != state || c.Role() != role || inUse != state.HasSession() {
		c.t.Fatalf("%s with server %d and session %v, want %s with %d", c.State(), c.Role(), c.inUse, state, role)
	}
}

func slowStep() fallback.Step {
	return fallback.Step{Figure: func(string) *ledger.Millis { return new(ledger.Millis(2000)) }}
}

func TestMachine(t *testing.T) {
	for name, test := range map[string]struct {
		play   func(*client)
		events string
	}{
		"a cut is retried": {func(c *client) {
			c.start("a")
			c.Fail(errAway)
			c.expect(0, Waiting, Primary)
			c.expect(90*time.Millisecond, Dialing, Primary)
			c.expect(time.Second, Connected, Primary)
		}, "away"},
		"errors switch at once, and the primary is probed after each cool-down": {func(c *client) {
			c.start("a", "b")
			c.set(Primary, errAway)
			c.Fail(errAway)
			c.expect(15*time.Second, Connected, Fallback)
			c.set(Primary, nil)
			c.expect(4*time.Second, Connected, Fallback)
			c.expect(2*time.Second, Leaving, Fallback)
			c.Release()
			c.expect(0, Connected, Primary)
		}, "away away away b:consecutive-errors a:cool-down"},
		"a rule waits for the end of the utterance, and does not judge the fallback": {func(c *client) {
			c.start("a", "b")
			c.Observe(slowStep())
			c.expect(time.Minute, Leaving, Primary)
			c.Release()
			c.expect(time.Second, Connected, Fallback)
			c.Observe(slowStep())
			c.expect(0, Connected, Fallback)
			c.expect(10*time.Second, Leaving, Fallback) // stopping must close both sessions
		}, "b:slow"},
		"a final ends a row of errors": {func(c *client) {
			c.start("a", "b")
			for range 3 {
				c.Fail(errAway)
				c.expect(time.Second, Connected, Primary)
				c.Observe(fallback.Step{Succeeded: true})
			}
		}, "away away away"},
		"a primary that is away at the start": {func(c *client) {
			c.set(Primary, errAway)
			c.start("a", "b")
			c.expect(0, Connected, Fallback)
		}, "away b:consecutive-errors"},
		"a refusal never falls back": {func(c *client) {
			c.start("a", "b")
			c.Fail(errRefused)
			c.expect(time.Minute, Stopped, Primary)
		}, "refused"},
		"a release is no failure, and a dial that is given up leaves nothing open": {func(c *client) {
			c.start("a")
			c.Release()
			c.expect(0, Dialing, Primary)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := &client{t: t}
				test.play(c)
				c.Stop(nil)
				c.recorder.Close(ledger.End{})
				if !slices.Equal(c.events, strings.Fields(test.events)) || c.open != 0 {
					t.Errorf("recorded %q, and left %d sessions open", c.events, c.open)
				}
			})
		})
	}
}

func TestAGreetingDoesNotPutOffGivingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := &client{t: t}, time.Now()
		c.start("a")
		defer c.recorder.Close(ledger.End{})
		for c.State() != Stopped && time.Since(began) < time.Hour {
			if c.State() == Connected {
				c.Fail(errAway)
			} else {
				(<-c.Ready())()
			}
		}
		if took := time.Since(began); !errors.Is(c.Err(), errAway) || took < time.Minute || took > 65*time.Second {
			t.Errorf("stopped with %v after %v", c.Err(), took)
		}
	})
}

func TestAServerIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	busy := &transport.RefusedError{Status: 429, Header: http.Header{"Retry-After": {"7"}}}
	synctest.Test(t, func(t *testing.T) {
		alone := &client{t: t}
		alone.start("primary")
		defer alone.recorder.Close(ledger.End{})
		alone.Fail(fmt.Errorf("post: %w", busy))
		alone.expect(6900*time.Millisecond, Waiting, Primary)
		alone.expect(300*time.Millisecond, Connected, Primary)

		backed := &client{t: t}
		backed.start("primary", "fallback")
		defer backed.recorder.Close(ledger.End{})
		backed.Fail(busy)
		backed.expect(200*time.Millisecond, Connected, Fallback)
	})
}

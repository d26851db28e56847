package connection

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"captions/internal/fallback"
	"captions/internal/finetime"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

const (
	longestRetry = 2 * time.Second
	// SteadyAfter is the life of a session after which its failure starts a new row.
	SteadyAfter = 5 * time.Second
)

// A Session is an open connection.
type Session interface{ Close() }

// Config connects a Machine to its client.
type Config[S Session] struct {
	// Names holds what the ledger calls each Role. A run without a fallback has one.
	Names      []string
	Policy     settings.Policy
	FirstRetry time.Duration

	// Dial opens a session while Starting, Dialing or Probing. It alone runs on another goroutine.
	Dial func(context.Context, Role, State) (S, error)
	// Use starts work on a session. Leave ends that work, and closes the session.
	Use   func(S)
	Leave func()
	// Fatal reports an error that neither a retry nor the other server should hide.
	Fatal func(error) bool
	// GiveUp is asked after any other error. It returns the reason to stop, or nil.
	GiveUp func(Failures) error
}

// Failures is a row of errors with no success between them.
type Failures struct {
	Count int
	// Sessions is how many of the latest, in a row, broke after they had connected.
	Sessions int
	Since    time.Time
	Last     error
}

// A Machine belongs to one goroutine, which must also call what arrives on Ready.
type Machine[S Session] struct {
	cfg      Config[S]
	recorder *ledger.Recorder
	watcher  *fallback.Watcher
	backoff  *backoff.ExponentialBackOff

	state State
	role  Role
	// unused holds a session that has answered and is not yet in use.
	unused            *S
	usedAt, coolUntil time.Time
	// trigger is the reason for the coming switch.
	trigger  string
	failures Failures
	err      error

	// A state has at most one wait or dial under way. ready brings its outcome.
	ready  chan func()
	cancel context.CancelFunc
}

// Connect tries each server once: a mistyped address should fail now, not be retried.
func Connect[S Session](ctx context.Context, cfg Config[S]) (*Machine[S], S, error) {
	m := &Machine[S]{cfg: cfg, state: Starting, watcher: fallback.NewWatcher(cfg.Policy), cancel: func() {}}
	m.backoff = &backoff.ExponentialBackOff{
		InitialInterval: cfg.FirstRetry, Multiplier: 2, MaxInterval: longestRetry,
		RandomizationFactor: backoff.DefaultRandomizationFactor,
	}
	session, err := cfg.Dial(ctx, Primary, Starting)
	if err != nil && !cfg.Fatal(err) && len(cfg.Names) > 1 {
		m.role, m.failures.Last = Fallback, err
		session, err = cfg.Dial(ctx, Fallback, Starting)
	}
	if err != nil {
		return nil, session, errors.Join(m.failures.Last, err)
	}
	m.unused = &session
	return m, session, nil
}

// Start puts the first session to use, and records what happens from here on.
func (m *Machine[S]) Start(recorder *ledger.Recorder) {
	m.recorder = recorder
	if m.role == Fallback {
		m.recordDisconnect(ledger.NoteRetryable, m.failures.Last)
		m.trigger = fallback.TriggerErrors
		m.switchTo(Fallback)
	}
	m.fire(answered)
}

// State returns the current state.
func (m *Machine[S]) State() State { return m.state }

// Role returns the server that is in use, or being dialled.
func (m *Machine[S]) Role() Role { return m.role }

// Err returns the reason that Stop was given.
func (m *Machine[S]) Err() error { return m.err }

// Ready brings the outcome of a wait or a dial. Each state has a channel of its own.
func (m *Machine[S]) Ready() <-chan func() { return m.ready }

// Release gives up a healthy session. Call it between utterances.
func (m *Machine[S]) Release() {
	m.ForgetFailures()
	m.fire(released)
}

// Failures returns the present row of errors.
func (m *Machine[S]) Failures() Failures { return m.failures }

// Observe applies the policy to something that the current server did.
func (m *Machine[S]) Observe(step fallback.Step) {
	if step.Succeeded {
		m.ForgetFailures()
	}
	if len(m.cfg.Names) == 1 || m.state == Leaving || m.role == Fallback && step.Figure != nil {
		return
	}
	m.trigger = m.watcher.Take(step)
	if m.trigger != "" {
		m.fire(triggered)
	}
}

// Fail takes the loss of the session, or a failure to open one.
func (m *Machine[S]) Fail(err error) {
	if m.cfg.Fatal(err) {
		m.recordDisconnect(ledger.NoteFatal, err)
		m.Stop(err)
		return
	}
	m.recordDisconnect(ledger.NoteRetryable, err)
	if m.state.HasSession() && finetime.Since(m.usedAt) > SteadyAfter {
		m.ForgetFailures()
	}
	row := Failures{Count: m.failures.Count + 1, Since: cmp.Or(m.failures.Since, finetime.Now()), Last: err}
	if m.state.HasSession() {
		row.Sessions = m.failures.Sessions + 1
	}
	m.failures = row
	if reason := m.cfg.GiveUp(m.failures); reason != nil {
		m.Stop(reason)
		return
	}
	m.fire(failed)
	if m.state == Waiting {
		m.Observe(fallback.Step{Failed: true})
	}
	// A fallback is sooner than the wait that the primary asks for.
	if m.state == Waiting && len(m.cfg.Names) > 1 && m.role == Primary && askedWait(err) > 0 {
		m.trigger = fallback.TriggerErrors
		m.fire(triggered)
	}
}

// askedWait returns the time that a server's refusal asks for, up to a limit.
func askedWait(err error) time.Duration {
	const longest = time.Minute
	if refusal, ok := errors.AsType[*transport.RefusedError](err); ok {
		return min(refusal.RetryAfter(), longest)
	}
	return 0
}

// Stop closes every session. Only the first call counts.
func (m *Machine[S]) Stop(reason error) {
	if m.state != Stopped {
		m.err = reason
		m.enter(Stopped)
	}
}

func (m *Machine[S]) fire(e event) {
	if next, ok := transitions[m.state][e]; ok {
		m.enter(next)
	}
}

func (m *Machine[S]) enter(next State) {
	hadSession := m.state.HasSession()
	m.cancel()
	m.state, m.ready = next, nil
	if hadSession && !next.HasSession() {
		m.cfg.Leave()
	}
	switch next {
	case Dialing:
		m.dial(m.role, m.Fail)
	case Waiting:
		m.wait(max(m.backoff.NextBackOff(), askedWait(m.failures.Last)))
	case Connected:
		if m.role == Fallback {
			m.wait(finetime.Until(m.coolUntil))
		}
		if !hadSession {
			session := *m.unused
			m.unused, m.usedAt = nil, finetime.Now()
			m.cfg.Use(session)
		}
	case Probing:
		m.dial(Primary, func(error) {
			m.coolUntil = finetime.Now().Add(m.cfg.Policy.Cooldown)
			m.fire(unanswered)
		})
	case Switching:
		m.switchTo(m.role.other())
		if m.unused != nil {
			m.fire(answered)
		} else {
			m.fire(due)
		}
	case Stopped:
		if m.unused != nil {
			(*m.unused).Close()
		}
	}
}

func (m *Machine[S]) wait(d time.Duration) {
	ready := make(chan func(), 1)
	timer := time.AfterFunc(d, func() { ready <- func() { m.fire(due) } })
	m.ready, m.cancel = ready, func() { timer.Stop() }
}

func (m *Machine[S]) dial(role Role, onError func(error)) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done, state := make(chan func()), make(chan struct{}), m.state
	m.ready, m.cancel = ready, func() { cancel(); <-done }
	go func() {
		defer close(done)
		session, err := m.cfg.Dial(ctx, role, state)
		outcome := func() { onError(err) }
		if err == nil {
			outcome = func() {
				m.unused, m.trigger = &session, ""
				m.fire(answered)
			}
		}
		select {
		case ready <- outcome:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
}

// ForgetFailures ends the row of errors.
func (m *Machine[S]) ForgetFailures() {
	m.failures = Failures{}
	m.backoff.Reset()
}

func (m *Machine[S]) switchTo(role Role) {
	move := ledger.Switch{From: m.cfg.Names[role.other()], To: m.cfg.Names[role]}
	move.Trigger = cmp.Or(m.trigger, fallback.TriggerCooldown)
	m.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeSwitch, Switch: &move})
	m.role, m.trigger, m.coolUntil = role, "", finetime.Now().Add(m.cfg.Policy.Cooldown)
	m.watcher.Reset()
}

func (m *Machine[S]) recordDisconnect(kind string, err error) {
	note := &ledger.Note{Kind: kind, Text: err.Error()}
	m.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeDisconnect, Note: note})
}

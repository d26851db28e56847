package engine

import (
	"context"
	"math"
	"sync"
	"time"

	"captions/internal/finetime"
)

// Idle reports whether all the speech that was fed has had its final.
func (s *Stream) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.audio.open == nil && s.audio.run == 0 && len(s.audio.ended) == 0
}

// A Usage says what live speech asks of the cores, and what they have.
type Usage struct {
	// Slots is how many passes run at once.
	Slots int
	// Cost is the share of a slot that a stream needs while its speaker talks. It is 0 before any measurement.
	Cost float64
}

const (
	// loadMemory is the time in which a pass's weight in the Load falls to 1/e.
	loadMemory = 30 * time.Second
	// calibrationWeight is the speech, in seconds, that counts as much as the calibration.
	calibrationWeight = 10
	// passesOverSpeech is how many passes like the calibration's a stream spends on the same running speech.
	passesOverSpeech = 4
)

// A meter follows the cost of speech. Silence teaches it nothing, and in time it returns to its calibration.
type meter struct {
	mu         sync.Mutex
	calibrated float64
	at         time.Time
	// Seconds, the older discounted: of speech, and of the passes over whole utterances and over their tails.
	speech, whole, tails float64
}

func (m *meter) age() {
	kept := math.Exp(-finetime.Since(m.at).Seconds() / loadMemory.Seconds())
	m.at, m.speech, m.whole, m.tails = finetime.Now(), kept*m.speech, kept*m.whole, kept*m.tails
}

func (m *meter) add(kind passKind, compute, newSpeech time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.age()
	m.speech += newSpeech.Seconds()
	if kind < phrasePass {
		m.tails += compute.Seconds()
	} else {
		m.whole += compute.Seconds()
	}
}

func (m *meter) cost() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.age()
	// Partials take more while the cores are free, but give that up to a newcomer.
	spent := m.whole + min(m.tails, crowdedShare*m.speech)
	return (spent + calibrationWeight*m.calibrated) / (m.speech + calibrationWeight)
}

// account adds a pass to the engine's Load. One that was overtaken has used the cores all the same.
func (s *Stream) account(p *pass, began time.Time) {
	if s.unhurried() || s.turns != nil { // files, and streams that yield
		return
	}
	s.gate.meter.add(p.kind, finetime.Since(began), duration(max(0, p.end-max(s.metered, p.heard.Start))))
	s.metered = max(s.metered, p.end)
}

// Load returns the load as recent passes show it.
func (e *Engine) Load() Usage { return Usage{Slots: e.gate.size, Cost: e.gate.meter.cost()} }

// Calibrate times a built-in recording, so that the Load is known before anyone speaks. Call it before any stream.
func (e *Engine) Calibrate(ctx context.Context) error {
	cost, _, err := e.timePasses(ctx, 2)
	// On several threads a pass takes less than its processor time, and other programs lengthen the clock's.
	pass := cost / float64(e.threads(e.info.Model).Usual)
	e.gate.meter.calibrated = passesOverSpeech*pass + crowdedShare
	return err
}

package pipeline

import (
	"sync"
	"time"

	"captions/asr"
	"captions/internal/finetime"
	"captions/ledger"
)

const (
	checkPeriod = 250 * time.Millisecond
	// shortestPause is how late a check must be to show that this process did not run.
	shortestPause = time.Second
	// quietInput and quietServer are the silences that are an outage. They are counted in checks, not
	// in time, so that a pause of this process is never taken for one.
	quietInput, quietServer = int(time.Second / checkPeriod), int(1500 * time.Millisecond / checkPeriod)
	// pauseAftermath is how long after a pause a broken connection is put down to it.
	pauseAftermath = time.Second
)

// A watch finds the outages that no error announces.
type watch struct {
	recorder *ledger.Recorder
	began    time.Time

	mu sync.Mutex
	// awake is when the process was last seen to run, and resumed when it last came out of a pause.
	awake, resumed time.Time
	// listening is when the listener last got a block or went back to the source. It is zero while it is held back.
	listening time.Time

	// The rest belongs to the run's goroutine.
	input, server quiet
	// pongs means that the session in use sends signs of life, so that silence is a fault.
	pongs bool
}

// quiet is the time since a part last gave a sign of life.
type quiet struct {
	since  time.Time
	checks int
	told   bool
}

// lastPause returns when the latest pause ended. Whichever goroutine wakes first
// after one records it, so that it precedes the losses and errors that it caused.
func (w *watch) lastPause() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.awake
	w.awake = finetime.Now()
	if w.awake.Sub(last) >= checkPeriod+shortestPause {
		w.resumed = w.awake
		w.record(ledger.PartProcess, last, "it was stopped or starved, or the machine slept", true)
	}
	return w.resumed
}

// excuse keeps the time that the caller has just spent waiting from counting as a pause.
func (w *watch) excuse() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awake = finetime.Now()
}

func (w *watch) setListening(at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listening = at
}

// checkInput allows a source the time that it takes to fill a block.
func (w *watch) checkInput(block time.Duration) {
	w.mu.Lock()
	listening := w.listening
	w.mu.Unlock()
	if listening.IsZero() || !listening.Equal(w.input.since) {
		w.heard(ledger.PartInput, &w.input, listening)
		return
	}
	w.input.checks++
	if w.input.checks >= quietInput+int((block+checkPeriod-1)/checkPeriod) {
		w.tell(ledger.PartInput, &w.input, "the input stalled")
	}
}

// checkServer reports whether the server has fallen silent. Only one that sends receipts answers while it
// decodes; the silence of any other is told once its connection is given up.
func (w *watch) checkServer(basis asr.Basis) bool {
	w.server.checks++
	if basis == asr.BasisAck {
		w.tellIfServerQuiet()
	}
	return w.server.told
}

// checkDial finds an attempt to connect that keeps speech waiting far longer than the first one took.
func (w *watch) checkDial(speechWaits bool, first time.Duration) {
	if !speechWaits {
		w.server = quiet{since: finetime.Now(), told: w.server.told}
		return
	}
	w.server.checks++
	if w.server.checks > quietServer+int(2*first/checkPeriod) {
		w.tell(ledger.PartServer, &w.server, "it does not answer the attempt to connect")
	}
}

func (w *watch) tellIfServerQuiet() {
	if w.pongs && w.server.checks > quietServer {
		w.tell(ledger.PartServer, &w.server, "it stopped answering")
	}
}

func (w *watch) heard(part ledger.Part, q *quiet, at time.Time) {
	if q.told {
		w.record(part, q.since, "", true)
	}
	*q = quiet{since: at}
}

func (w *watch) tell(part ledger.Part, q *quiet, cause string) {
	if !q.told {
		q.told = true
		w.record(part, q.since, cause, false)
	}
}

func (w *watch) record(part ledger.Part, since time.Time, cause string, over bool) {
	absence := &ledger.Absence{Part: part, Since: ledger.ToMicros(since.Sub(w.began)), Cause: cause, Over: over}
	w.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeAbsence, Absence: absence})
}

// Package speaker tells voices apart as they speak, and cuts finals where the voice changes.
//
//	audio -> listener -> timeline of prints -> evidence for each word -> voices -> finals
//
// Prints are made as the audio arrives, so a final finds them ready. A label is given once and never taken back.
package speaker

import (
	"cmp"
	"strconv"
	"sync"
	"time"

	"captions/capture"
	"captions/ledger"
)

const (
	// patience is the longest that a live final waits for prints, before it makes do with those there are.
	patience = 40 * time.Millisecond
	// queuedChunks is over a minute of chunks of the usual length.
	queuedChunks = 4096
)

// Config describes a Labeller.
type Config struct {
	Models
	// Count is the number of speakers, or 0 if that is unknown.
	Count int
	// Wait makes audio and text wait for the prints, as suits a file that is not live.
	Wait bool
	// Failed is told once if a model fails. Later words go to the last speaker.
	Failed func(error)
}

// A Labeller labels the speakers of one input, as "1", "2" and so on.
type Labeller struct {
	cfg      Config
	chunks   chan capture.Chunk
	requests chan request
	stop     chan struct{}
	stopped  chan struct{}

	mu       sync.Mutex
	timeline timeline

	// The rest belongs to the caller of Label. covered is the audio of the last final, which had that number.
	voices    voices
	covered   span
	utterance int
	lastWord  word
}

// A request asks for the prints up to a position.
type request struct {
	until ledger.Micros
	done  chan struct{}
}

// Start returns a Labeller, which must be closed.
func Start(cfg Config) *Labeller {
	l := &Labeller{
		cfg: cfg, chunks: make(chan capture.Chunk, queuedChunks), requests: make(chan request, 1),
		stop: make(chan struct{}), stopped: make(chan struct{}), voices: voices{count: cfg.Count}, utterance: -1,
	}
	go func() {
		defer close(l.stopped)
		if err := l.listen(); err != nil {
			cfg.Failed(err)
		}
	}()
	return l
}

// Close returns once the models are no longer in use.
func (l *Labeller) Close() {
	close(l.stop)
	<-l.stopped
}

// Hear takes the next chunk. Unless the Config says to wait, it never blocks.
func (l *Labeller) Hear(c capture.Chunk) {
	if !l.cfg.Wait && len(l.chunks) == cap(l.chunks) {
		return
	}
	select {
	case l.chunks <- c:
	case <-l.stopped:
	}
}

func (l *Labeller) listen() (err error) {
	ears := listener{Models: l.cfg.Models, found: func(p voiceprint, stretch ledger.Micros) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.timeline.addPrint(p, stretch)
	}}
	for err == nil {
		select {
		case <-l.stop:
			return nil
		case c := <-l.chunks:
			err = ears.hear(c)
		case r := <-l.requests:
			err = l.catchUp(&ears, r.until)
			close(r.done)
		}
	}
	return err
}

// catchUp makes every print that bears on the audio up to a position, as far as that audio has come.
func (l *Labeller) catchUp(ears *listener, until ledger.Micros) error {
	for ledger.ToMicros(ears.heard) < until+(printFrames+printStep)*frameLength {
		if len(l.chunks) == 0 {
			if ears.at(ears.printed) >= until {
				return nil
			}
			return ears.printRest()
		}
		if err := ears.hear(<-l.chunks); err != nil {
			return err
		}
	}
	return nil
}

func (l *Labeller) awaitPrints(until ledger.Micros) {
	var late <-chan time.Time
	if !l.cfg.Wait {
		late = time.After(patience)
	}
	r := request{until, make(chan struct{})}
	for requests := l.requests; ; requests = nil {
		select {
		case requests <- r:
			continue
		case <-r.done:
		case <-late:
		case <-l.stopped:
		}
		return
	}
}

// Label cuts a final that has text into one for each change of speaker, and labels
// them. end is where its audio ends, as far as is known. One goroutine may call it.
func (l *Labeller) Label(final ledger.Text, end ledger.Micros) []ledger.Text {
	if final.Utterance != l.utterance {
		l.covered.start = l.covered.end
	}
	l.utterance, l.covered = final.Utterance, span{min(*cmp.Or(final.Start, &l.covered.start), end), end}
	words := timedWords(&final)
	timed := words != nil
	if timed {
		end = words[len(words)-1].end
	}
	l.awaitPrints(end)

	l.mu.Lock()
	if !timed {
		words = divide(final.Text)
		l.timeline.spread(words, l.covered)
	}
	heard := l.timeline.weigh(l.lastWord, words)
	l.mu.Unlock()
	l.lastWord = words[len(words)-1]

	if heard == nil {
		final.Speaker = strconv.Itoa(cmp.Or(l.voices.last, &voice{number: 1}).number)
		return []ledger.Text{final}
	}
	if !timed { // a guessed place does not tell on which side of a pause a word lies; its marks do
		for i := range heard {
			heard[i].afterPause = heard[i].afterSentence
		}
	}
	for i, number := range l.voices.assign(heard) {
		words[i].speaker = strconv.Itoa(number)
	}
	finals := cut(final, words)
	if len(finals) > 1 { // a reopened final has only the last one's words, and its number
		l.utterance, l.covered.start = l.utterance+len(finals)-1, *finals[len(finals)-1].Start
	}
	return finals
}

package speaker

import (
	"slices"
	"time"

	"captions/capture"
	"captions/ledger"
)

// Frame is the number of samples in which speech is detected at a time: 32 ms.
const Frame = 512

const frameLength = ledger.Micros(Frame * 1e6 / capture.Rate)

// Lengths in frames.
const (
	printFrames = 50 // what the encoder was trained on
	printStep   = 16
	// pauseFrames end a stretch of speech. No print spans a pause, where the voice most often changes.
	pauseFrames = 6
	// leastFrames is the shortest stretch worth a print, and the least that a further print must add.
	leastFrames = 4
	// Probabilities at which speech starts, and goes on.
	speechStarts, speechLasts = 0.5, 0.35
)

// Models are the networks that a Labeller needs. It calls them from one goroutine.
type Models struct {
	// Speech returns the probability that the next Frame is speech.
	Speech func(frame []float32) (float32, error)
	// Print returns a unit vector that is alike for the same voice.
	Print func(pcm []float32) ([]float32, error)
}

// A listener makes prints of speech as it arrives: overlapping ones of a long stretch, and one of a short.
type listener struct {
	Models
	// found is given each print, and the start of its stretch of speech.
	found func(p voiceprint, stretch ledger.Micros)

	// pcm is the recent audio, from frame base on. Frames count from origin, since the last gap in the input.
	pcm          []float32
	origin       ledger.Micros
	base, judged int
	heard        time.Duration
	// While speaking, the stretch lasts from start to end, and its prints reach to printed.
	speaking            bool
	start, end, printed int
}

func (l *listener) hear(c capture.Chunk) error {
	if (c.Pos - l.heard).Abs() > time.Millisecond {
		if err := l.printRest(); err != nil {
			return err
		}
		*l = listener{Models: l.Models, found: l.found, origin: ledger.ToMicros(c.Pos)}
	}
	l.pcm, l.heard = append(l.pcm, c.PCM...), c.Pos+c.Length
	for len(l.pcm) >= (l.judged+1-l.base)*Frame {
		if err := l.judge(); err != nil {
			return err
		}
	}
	const needed = printFrames + pauseFrames
	if old := l.judged - l.base - needed; old > needed {
		l.pcm, l.base = slices.Delete(l.pcm, 0, old*Frame), l.base+old
	}
	return nil
}

func (l *listener) at(frame int) ledger.Micros { return l.origin + ledger.Micros(frame)*frameLength }

func (l *listener) frames(from, to int) []float32 {
	return l.pcm[(from-l.base)*Frame : (to-l.base)*Frame]
}

func (l *listener) judge() error {
	probability, err := l.Speech(l.frames(l.judged, l.judged+1))
	if err != nil {
		return err
	}
	l.judged++
	if !l.speaking && probability >= speechStarts {
		l.speaking, l.start = true, max(0, l.judged-2) // the detector is a frame late
		l.printed = l.start
	}
	switch {
	case l.speaking && probability >= speechLasts:
		l.end = l.judged
		whole := l.printed >= l.start+printFrames
		if whole && l.end >= l.printed+printStep || !whole && l.end >= l.start+printFrames {
			return l.printRest()
		}
	case l.speaking && l.judged-l.end >= pauseFrames:
		err = l.printRest()
		l.speaking = false
	}
	return err
}

// printRest makes a print that reaches to the end of the speech so far.
func (l *listener) printRest() error {
	if !l.speaking || l.end-l.printed < leastFrames {
		return nil
	}
	from := max(l.start, l.end-printFrames)
	// A short answer is told much better when it is repeated to the usual length.
	speech := slices.Repeat(l.frames(from, l.end), printFrames/(l.end-from)+1)
	vector, err := l.Print(speech[:printFrames*Frame])
	if err != nil {
		return err
	}
	l.printed = l.end
	l.found(voiceprint{span{l.at(from), l.at(l.end)}, vector}, l.at(l.start))
	return nil
}

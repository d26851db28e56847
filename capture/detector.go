package capture

import (
	"math"
	"slices"
	"time"
)

// DetectorDelay bounds how late an edge is reported: one at position p comes
// out of the Push that reaches p+DetectorDelay, at the latest.
const DetectorDelay = 400 * time.Millisecond

// Lengths are in frames, and ratios are of power.
const (
	lookAhead    = int(DetectorDelay/frameTime) - 1
	pauseFrames  = 19 // whole frames in any pause of 200 ms
	endingFrames = 10 // quiet that shows, when the audio stops, that speech had too
	onsetGap     = 8  // a stop consonant's closure, between a start and its vowel
	vowelFrames  = 4  // voiced frames in a row that make a vowel
	maxUnvoiced  = 50 // how far consonants may trail a vowel
	leadInGap    = 4  // how long a sound in a pause may break off and still be leading to a vowel

	speechRange = 1e-3 // sound 30 dB under the peak is breath or echo
	leadInRange = 3e-3 // a word begins within 25 dB of the peak, and most breaths do not
	audibleOver = 2.6  // mean over the bands, against the background
	burstOver   = 20.0
	vowelOver   = 4.0 // in the bands that carry pitch
	onsetRise   = 2.5 // against the 100 ms before
	speechSwing = 2.5 // speech varies at least this much; hum does not

	fadePerFrame = 2.0 // dB by which a voice dies away

	peakDecaySpeech = 0.9954 // 2 dB a second
	peakDecayPause  = 0.977  // 10 dB a second, to make way for a quieter speaker
)

// audibleInBand is how far one band alone must stand over the background. Noise
// varies less in a wider band, so less is needed there.
var audibleInBand = spectrum{7, 5, 3.6, 2.8, 2.3}

// An Edge is a start or an end of speech, on the audio clock.
type Edge struct {
	Pos    time.Duration
	Speech bool // true at a start
}

// A Detector finds spans of speech in 16 kHz mono audio.
//
// A span starts at a sound that stands out from the background and leads to a
// vowel, which clicks, breath and hiss do not, and whose level then varies,
// which hum's does not. It ends at the last such sound before a pause. Edges are
// backdated to where they happened, and alternate.
type Detector struct {
	analyzer *analyzer
	noise    noiseFloor
	partial  []float32     // less than a frame
	next     time.Duration // position of partial[0]
	history  []frame
	waiting  int // newest frames of history that are not yet judged

	speaking   bool
	peak       float64
	lastSpeech time.Duration // end of the last frame of speech
	quiet      int           // frames since then
	unvoiced   int           // frames since the last vowel
}

// NewDetector returns a detector at position 0, as the zero value is.
func NewDetector() *Detector { return new(Detector) }

// Push takes the audio at pos and returns the edges that are now certain.
// Audio that pos skips counts as silence.
func (d *Detector) Push(pos time.Duration, pcm []float32) []Edge {
	if d.analyzer == nil {
		d.analyzer = newAnalyzer()
	}
	var edges []Edge
	if gap := pos - d.next - durationOf(int64(len(d.partial)), Rate); gap > 0 {
		// Whole frames beyond those that settle every edge need no analysis.
		skipped := max(0, gap-2*DetectorDelay).Truncate(frameTime)
		edges = d.feed(edges, make([]float32, framesIn(gap-skipped, Rate)))
		d.next += skipped
	}
	return d.feed(edges, pcm)
}

func (d *Detector) feed(edges []Edge, pcm []float32) []Edge {
	for len(pcm) > 0 {
		n := min(len(pcm), frameSamples-len(d.partial))
		d.partial, pcm = append(d.partial, pcm[:n]...), pcm[n:]
		if len(d.partial) < frameSamples {
			break
		}
		d.history = newest(append(d.history, d.analyzer.analyze(d.next, d.partial)), steadyHum+2)
		d.partial = d.partial[:0]
		d.next += frameTime
		d.waiting++
		d.noise.update(d.history)
		edges = d.judge(edges, lookAhead)
	}
	return edges
}

// Flush returns the last edges when the audio has ended. A span that the end
// cut short stays open.
func (d *Detector) Flush() []Edge {
	edges := d.judge(nil, 1)
	if d.speaking && d.quiet >= endingFrames {
		edges = append(edges, d.end())
	}
	return edges
}

// Silence returns how long ago speech was last heard, or 0 during speech. It
// does not wait for edges: it grows from the first quiet frame, and a vowel
// resets it before the start of its span is certain.
func (d *Detector) Silence() time.Duration {
	last := d.lastSpeech
	ahead := newest(d.history, d.waiting)
	if vowel := d.firstVowel(ahead, len(ahead)); vowel >= 0 && d.rises(len(d.history)-d.waiting) {
		for i := vowel; i < len(ahead); i++ {
			if d.audible(&ahead[i], loudest(ahead)) {
				last = ahead[i].pos + frameTime
			}
		}
	}
	return d.next - last
}

// MayBeStarting reports whether a pause has been broken by a sound that has not yet
// led to a vowel. Silence still grows, but the next start may be dated back to this sound.
func (d *Detector) MayBeStarting() bool {
	gated := d.noise.sounding < steadyNoise // after digital silence there is no background to stand out from
	return slices.ContainsFunc(newest(d.history, min(d.waiting, leadInGap)), func(f frame) bool {
		return !f.silent() && f.power > leadInRange*d.peak && (gated || d.audible(&f, d.peak))
	})
}

// judge settles waiting frames. In speech each is settled at once; a start
// needs the given number of frames in view.
func (d *Detector) judge(edges []Edge, view int) []Edge {
	for ; d.waiting >= view || d.speaking && d.waiting > 0; d.waiting-- {
		i := len(d.history) - d.waiting
		if !d.speaking && d.startsAt(i) {
			d.speaking, d.quiet, d.unvoiced = true, 0, 0
			d.lastSpeech = d.history[i].pos + frameTime
			d.peak = max(d.peak, loudest(d.history[i:]))
			edges = append(edges, Edge{Pos: d.history[i].pos, Speech: true})
			continue
		}
		if !d.speaking {
			d.peak *= peakDecayPause
		} else if d.follow(i); d.quiet >= pauseFrames {
			edges = append(edges, d.end())
		}
	}
	return edges
}

func (d *Detector) startsAt(i int) bool {
	ahead := d.history[i:]
	if len(ahead) < 2 || !d.audible(&ahead[0], d.peak) {
		return false
	}
	peak := max(d.peak, loudest(ahead))
	// One frame alone may be chance, unless it is the sharp burst of a p, t or k.
	burst := ahead[0].bands.total() > burstOver*d.noise.level.total()
	if !d.audible(&ahead[0], peak) || !burst && !d.audible(&ahead[1], peak) {
		return false
	}
	vowel := d.firstVowel(ahead, onsetGap)
	return vowel >= 0 && d.rises(i) && swing(ahead[vowel+1:]) > speechSwing
}

// firstVowel returns where the first vowel in frames begins, or -1 if there is
// none before a gap longer than maxGap.
func (d *Detector) firstVowel(frames []frame, maxGap int) int {
	if len(frames) == 0 {
		return -1
	}
	peak := max(d.peak, loudest(frames))
	gap, run := 0, 0
	for i := 0; i < len(frames) && gap <= maxGap; i++ {
		gap++
		run++
		if d.audible(&frames[i], peak) {
			gap = 0
		}
		if gap > 0 || !d.vowelLike(&frames[i]) {
			run = 0
		}
		if run == vowelFrames {
			return i + 1 - run
		}
	}
	return -1
}

// rises reports whether the audio from frame i on gets louder than that before.
func (d *Detector) rises(i int) bool {
	before := meanSpectrum(newest(d.history[:i], longAverage)).total()
	for ; i+swingAverage <= len(d.history); i++ {
		if meanSpectrum(d.history[i:i+swingAverage]).total() > onsetRise*before {
			return true
		}
	}
	return false
}

// follow carries the open span on to frame i, if that is speech.
func (d *Detector) follow(i int) {
	f := &d.history[i]
	d.peak *= peakDecaySpeech
	d.quiet++
	d.unvoiced++
	// One audible frame alone is a click, or chance.
	if !d.audible(f, d.peak) || !d.audible(&d.history[i-1], d.peak) {
		return
	}
	if d.vowelLike(f) {
		d.unvoiced = 0
		d.peak = max(d.peak, f.power)
	}
	if d.unvoiced <= maxUnvoiced {
		d.lastSpeech, d.quiet = f.pos+frameTime, 0
	}
}

// end closes the span. Where noise covers part of speechRange, the voice sank
// into it before it stopped, so the time it takes to fade that far is added.
func (d *Detector) end() Edge {
	d.speaking = false
	pause := meanSpectrum(newest(d.history[:len(d.history)-d.waiting], endingFrames/2))
	hidden := 10 * math.Log10(min(pause.total(), d.noise.level.total())/(speechRange*d.peak))
	fade := int(min(max(hidden, 0)/fadePerFrame, endingFrames-1))
	return Edge{Pos: d.lastSpeech + time.Duration(fade)*frameTime}
}

// audible reports whether f stands out from the background and is not lost
// under peak. Bands count alike, so that a weak sound in a quiet band is heard.
func (d *Detector) audible(f *frame, peak float64) bool {
	if f.silent() || f.power < speechRange*peak {
		return false
	}
	var over float64
	for b, power := range f.bands {
		ratio := power / (d.noise.level[b] + silentPower/bands)
		if ratio > audibleInBand[b] {
			return true
		}
		over += ratio / bands
	}
	return over > audibleOver
}

func (d *Detector) vowelLike(f *frame) bool {
	floor := &d.noise.level
	return f.voiced && (f.bands[0] > vowelOver*floor[0] || f.bands[1] > vowelOver*floor[1])
}

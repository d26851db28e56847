package engine

import (
	"math"
	"slices"
	"time"

	"captions/internal/engine/model"
	"captions/internal/finetime"
)

// A frame is what the detector made of frameSize samples.
type frame struct {
	speech   bool
	presence float32 // the probability of speech
	level    float32 // root mean square
	arrived  time.Time
}

// A recording is a stretch of the stream with its frames. Both only grow, so a
// copy stays valid without the stream's lock.
type recording struct {
	model.Clip
	firstFrame int64 // the position of frames[0]
	frames     []frame
}

// from copies the part that begins at a position.
func (r recording) from(start int64) recording {
	skip := max(0, (start-r.firstFrame+frameSize-1)/frameSize)
	skip = min(skip, int64(len(r.frames)))
	return recording{
		Clip:       model.Clip{Start: start, PCM: slices.Clone(r.PCM[start-r.Start:])},
		firstFrame: r.firstFrame + skip*frameSize,
		frames:     slices.Clone(r.frames[skip:]),
	}
}

// arrival returns when the audio up to a position had come, or newest if its
// frame is not yet complete.
func (r recording) arrival(position int64, newest time.Time) time.Time {
	if i := int((position - 1 - r.firstFrame) / frameSize); i < len(r.frames) {
		return r.frames[i].arrived
	}
	return newest
}

// An utterance is speech from its onset to its endpoint.
type utterance struct {
	recording
	speechStart, speechEnd int64
	longestGap             int64 // of the pauses that speech has resumed after
	earlier                int64 // speech before speechStart, in phrases that were closed
	continues              bool  // it was cut from the one before in mid-speech
	announced              bool  // to the watcher

	// Set when it ends. After a cut for length, the recording runs on past end.
	reason   string
	end      int64
	endpoint int64
	endedAt  time.Time
}

// A segmenter cuts a stream into utterances. Lengths are in samples.
type segmenter struct {
	threshold                       float32
	minSpeech, lead, tail, endpoint int64
	longest                         int64 // the stream lowers it when decoding is slow

	position int64     // of the next sample
	judged   int64     // the end of the last frame
	run      int64     // speech in a row, while no utterance is open
	recent   recording // what the next utterance may begin with
	resumed  bool      // the stream begins in mid-speech; see Resume
	open     *utterance
	ended    []*utterance // awaiting their finals, oldest first
}

const (
	longestUtterance = 12 * time.Second
	// Speech goes on until its probability is this share of the threshold.
	hysteresis = 0.7
)

func newSegmenter(cfg StreamConfig) segmenter {
	soonest := cfg.EndpointSilence
	if cfg.EndpointAuto {
		soonest = shortestWait
	}
	return segmenter{
		threshold: float32(cfg.VADThreshold),
		minSpeech: samples(cfg.MinSpeech),
		lead:      samples(cfg.SpeechPad),
		tail:      samples(min(max(cfg.SpeechPad/2, frameLength), soonest)),
		endpoint:  samples(cfg.EndpointSilence),
		longest:   samples(longestUtterance),
	}
}

func (g *segmenter) current() *recording {
	if g.open != nil {
		return &g.open.recording
	}
	return &g.recent
}

// oldest returns the first utterance that still needs its final, or nil.
func (g *segmenter) oldest() *utterance {
	if len(g.ended) > 0 {
		return g.ended[0]
	}
	return g.open
}

// record takes samples, none beyond the end of the next frame.
func (g *segmenter) record(pcm []float32) {
	r := g.current()
	r.PCM = append(r.PCM, pcm...)
	g.position += int64(len(pcm))
}

// judge takes the detector's verdict on the frame just recorded.
func (g *segmenter) judge(presence, level float32, arrived time.Time) {
	g.judged = g.position
	threshold := g.threshold
	if g.run > 0 || (g.open != nil && g.open.speechEnd == g.judged-frameSize) {
		threshold *= hysteresis
	}
	speech := presence >= threshold
	r := g.current()
	r.frames = append(r.frames, frame{speech, presence, level, arrived})

	switch u := g.open; {
	case u == nil && speech:
		g.run += frameSize
		if g.run >= g.minSpeech {
			g.begin()
		}
	case u == nil:
		g.run = 0
		if keep := g.lead + model.Step; g.position-r.Start > keep+samples(time.Second) {
			g.recent = r.from(alignDown(g.position - keep))
		}
	case speech:
		u.longestGap = max(u.longestGap, g.judged-frameSize-u.speechEnd)
		u.speechEnd = g.judged
		if g.position-u.Start >= g.longest {
			g.cut()
		}
	case g.judged-u.speechEnd >= g.endpoint:
		g.finish(ReasonSilence)
	}
}

func alignDown(position int64) int64 { return position - position%model.Step }

func (g *segmenter) begin() {
	onset := max(g.judged-g.run, g.recent.Start)
	g.open = &utterance{
		recording:   g.recent.from(max(alignDown(max(0, onset-g.lead)), g.recent.Start)),
		speechStart: onset,
		speechEnd:   g.judged,
		continues:   g.resumed && duration(onset) < resumeWithin,
	}
	g.run = 0
}

// lulled reports whether the open utterance's last frame was not speech.
func (g *segmenter) lulled() bool { return g.judged > g.open.speechEnd }

// paused reports whether the open utterance's speech has stopped for so long
// that, unless it resumes, its final will need no further audio.
func (g *segmenter) paused() bool { return g.judged-g.open.speechEnd >= g.tail }

// extent is where the open utterance would end if it ended now.
func (g *segmenter) extent() int64 {
	if g.paused() {
		return g.open.speechEnd + g.tail
	}
	return g.position
}

func (g *segmenter) finish(reason string) {
	end := g.extent()
	g.recent = g.open.from(alignDown(end))
	g.close(reason, end)
}

func (g *segmenter) close(reason string, end int64) {
	u := g.open
	u.reason, u.end, u.endpoint, u.endedAt = reason, end, g.position, finetime.Now()
	g.ended, g.open = append(g.ended, u), nil
}

// flush ends the open utterance, or speech too short as yet to have opened one.
func (g *segmenter) flush() {
	if g.open == nil && g.run > 0 {
		g.begin()
	}
	if g.open != nil {
		g.finish(ReasonFlush)
	}
}

// drop forgets the open utterance's audio before a position, as it has had its final.
func (g *segmenter) drop(position int64) {
	u := g.open
	u.recording, u.continues = u.from(position), true
	u.earlier += max(0, position-u.speechStart)
	u.speechStart = max(u.speechStart, position)
}

// cut ends the open utterance at the best pause in its second half, and opens
// the next there. Some speech is left beyond the cut, so that the words on
// either side of it can be told apart.
func (g *segmenter) cut() {
	const reach = 2 // frames on either side that make a pause
	u := g.open
	loudest := float32(1e-9)
	for _, f := range u.frames {
		loudest = max(loudest, f.level)
	}
	count := len(u.frames)
	best, least := count/2, float32(math.MaxFloat32)
	for i := count / 2; i < count-max(reach, count/12); i++ {
		var sound float32
		for _, f := range u.frames[max(0, i-reach) : i+reach+1] {
			sound += f.presence + f.level/loudest
		}
		if sound <= least {
			best, least = i, sound
		}
	}
	at := alignDown(u.firstFrame + int64(best)*frameSize + frameSize/2)
	next := &utterance{recording: u.from(at), speechStart: at, speechEnd: u.speechEnd, continues: true}
	// A long pause may lie at the cut, and the next utterance needs none of it.
	if first := slices.IndexFunc(next.frames, func(f frame) bool { return f.speech }); first > 0 {
		next.speechStart = next.firstFrame + int64(first)*frameSize
	}
	u.speechEnd = at
	g.close(ReasonLength, at)
	g.open = next
}

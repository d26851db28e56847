package asr

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// overshoot is how far past the audio sent a position may lie, as models pad
	// their input. Anything further is absurd.
	overshoot = time.Second
	// remembered bounds each list that a session keeps.
	remembered = 256
)

// A clock turns a server's positions into the caller's. They differ by the
// silence that an adapter has added.
type clock struct {
	rate int
	// given counts the caller's samples, and padded those added.
	given, padded int64
	pads          []padding
	// forgotten is the server's position before which pads are no longer known.
	forgotten time.Duration

	// forceSilence is how long after speech the caller forces a final.
	forceSilence time.Duration
	speaking     bool
	forces       []force
}

// padding lies from start to end on the server's clock, and at one position on the caller's.
type padding struct{ start, end, at time.Duration }

// A force is a request for a final.
type force struct {
	at time.Duration
	// flush means that End made it.
	flush bool
	// stale means that new speech has been sent since.
	stale bool
}

func (c *clock) samples(d time.Duration) int { return int(d * time.Duration(c.rate) / time.Second) }

func (c *clock) duration(samples int64) time.Duration {
	rate := int64(cmp.Or(c.rate, usualRate))
	return time.Duration(samples/rate)*time.Second + time.Duration(samples%rate)*time.Second/time.Duration(rate)
}

// Position returns the end of the caller's audio so far.
func (c *clock) Position() time.Duration { return c.duration(c.given) }

func (c *clock) advance(a Audio) {
	c.given += int64(len(a.PCM))
	if a.InUtterance && !c.speaking && len(c.forces) > 0 {
		c.forces[len(c.forces)-1].stale = true
	}
	c.speaking = a.InUtterance
}

func (c *clock) pad(samples int) {
	start := c.duration(c.given + c.padded)
	c.padded += int64(samples)
	end := c.duration(c.given + c.padded)
	if n := len(c.pads); n > 0 && c.pads[n-1].end == start {
		c.pads[n-1].end = end
		return
	}
	if len(c.pads) == remembered {
		c.forgotten, c.pads = c.pads[1].start, c.pads[1:]
	}
	c.pads = append(c.pads, padding{start, end, c.Position()})
}

// lengthen pads pcm to a server's least chunk.
func (c *clock) lengthen(pcm []float32, least time.Duration) []float32 {
	short := c.samples(least) - len(pcm)
	if short <= 0 {
		return pcm
	}
	c.pad(short)
	return slices.Concat(pcm, make([]float32, short))
}

// locate converts a server's position; one that cannot be true becomes nil.
func (c *clock) locate(server *time.Duration) *time.Duration {
	if server == nil || *server < c.forgotten || *server > c.duration(c.given+c.padded)+overshoot {
		return nil
	}
	at := *server
	for _, p := range slices.Backward(c.pads) {
		if at >= p.start {
			at = p.at + max(0, at-p.end)
			break
		}
	}
	return new(min(at, c.Position()))
}

// Locate converts a position that the server gives as a count of units, such as
// time.Second. It returns nil for one that cannot be true.
func (c *clock) Locate(count float64, unit time.Duration) *time.Duration {
	const year = float64(365 * 24 * time.Hour)
	if nanos := count * float64(unit); nanos >= 0 && nanos < year {
		return c.locate(new(time.Duration(math.Round(nanos))))
	}
	return nil
}

func (c *clock) seconds(s float64) *time.Duration { return c.Locate(s, time.Second) }
func (c *clock) millis(ms float64) *time.Duration { return c.Locate(ms, time.Millisecond) }

func (c *clock) noteForce(flush bool) {
	c.forces = append(c.forces[max(0, len(c.forces)-remembered):], force{at: c.Position(), flush: flush})
	c.speaking = false
}

// Credit gives a final the position of the force that evidently caused it, for
// servers that do not say. With word times, that is the first force shortly
// after them; without, it is the only force since the last speech.
func (c *clock) Credit(r Result) Result {
	const slack = 500 * time.Millisecond // between two detectors' ideas of where speech ends
	if r.End != nil {
		c.forces = slices.DeleteFunc(c.forces, func(f force) bool { return f.at < *r.End-slack })
		if len(c.forces) == 0 || c.forces[0].at > *r.End+c.forceSilence+2*slack {
			return r
		}
	} else if len(c.forces) != 1 || c.forces[0].stale {
		c.forces = nil
		return r
	}
	f := c.forces[0]
	c.forces = c.forces[1:]
	return f.answeredBy(r)
}

func (f force) answeredBy(r Result) Result {
	r.Endpoint = &f.at
	if f.flush {
		r.Reason = reasonFlush
	}
	return r
}

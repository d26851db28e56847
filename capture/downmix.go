package capture

import "math"

const (
	polarityMemory = 0.5 // seconds over which channels are compared
	// A weaker correlation with the other channels leaves the polarity as it is.
	polarityEvidence = 0.5
)

// A mixer averages channels. One that is wired in opposite phase would cancel
// the others, so it is turned over first.
type mixer struct {
	format   Format
	channels []polarity
	mono     []float32
}

// polarity compares a channel with the sum of those before it.
type polarity struct {
	inverted           bool
	cross, own, others float64 // decaying sums of products
}

func newMixer(f Format) *mixer {
	return &mixer{format: f, channels: make([]polarity, f.Channels)}
}

// mix returns mono samples, valid until the next call.
func (m *mixer) mix(interleaved []float32) []float32 {
	n := m.format.Channels
	if n == 1 {
		return interleaved
	}
	m.mono = append(m.mono[:0], make([]float32, len(interleaved)/n)...)
	keep := math.Exp(-float64(len(m.mono)) / float64(m.format.Rate) / polarityMemory)
	for c := range m.channels {
		p := &m.channels[c]
		p.cross, p.own, p.others = p.cross*keep, p.own*keep, p.others*keep
		for i, sum := range m.mono {
			x, y := float64(interleaved[i*n+c]), float64(sum)
			p.cross += x * y
			p.own += x * x
			p.others += y * y
		}
		if math.Abs(p.cross) > polarityEvidence*math.Sqrt(p.own*p.others) {
			p.inverted = p.cross < 0
		}
		gain := 1 / float32(n)
		if p.inverted {
			gain = -gain
		}
		for i := range m.mono {
			m.mono[i] += gain * interleaved[i*n+c]
		}
	}
	return m.mono
}

// pickChannel keeps, in place, the channel with the given number from 1, or all for 0.
func pickChannel(interleaved []float32, channels, number int) []float32 {
	if number <= 0 {
		return interleaved
	}
	mono := interleaved[:len(interleaved)/channels]
	for i := range mono {
		mono[i] = interleaved[i*channels+number-1]
	}
	return mono
}

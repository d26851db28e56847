package capture

import (
	"math"
	"time"
)

const (
	// The filter reaches 32 periods of the lower rate to each side: 2 ms at
	// 16 kHz. With this Kaiser window that buys 70 dB of rejection and a
	// transition band 14% of the lower Nyquist frequency wide.
	filterReach  = 32
	kaiserBeta   = 6.76
	filterCutoff = 0.93 // of the lower Nyquist frequency; mid-transition
	// Rates with no large common divisor share this many filter phases.
	maxPhases = 1024
)

// A Resampler converts a stream of mono samples to another rate. Output sample
// n stands at time n/to.
//
// It is a windowed-sinc polyphase filter, written here because the ledger needs
// a delay that is exact to the sample, and because the maintained Go library,
// go-audio-resampler, is under the LGPL.
type Resampler struct {
	from, to int64
	lag      int64       // output samples held back
	reach    int64       // input samples to each side of an output sample
	phases   [][]float32 // nil if the rates are equal
	history  []float32   // the newest input
	in, out  int64       // samples taken and given so far
}

// NewResampler returns a resampler between two rates. Unless both are
// positive, it leaves samples as they are.
func NewResampler(from, to int) *Resampler {
	r := &Resampler{from: int64(from), to: int64(to)}
	if from == to || min(from, to) <= 0 {
		return r
	}
	lower := min(r.from, r.to)
	r.lag = (filterReach*r.to + lower - 1) / lower
	r.reach = filterReach * r.from / lower
	r.phases = make([][]float32, min(r.to/gcd(r.from, r.to), maxPhases))
	for p := range r.phases {
		r.phases[p] = lowPass(int(r.reach), float64(p)/float64(len(r.phases)), filterCutoff*float64(lower)/float64(from))
	}
	r.history = make([]float32, r.reach)
	return r
}

// Delay is how far the output trails the input. It never changes.
func (r *Resampler) Delay() time.Duration { return durationOf(r.lag, int(r.to)) }

// Process takes the next samples and returns, in a new slice, those now known.
func (r *Resampler) Process(samples []float32) []float32 {
	if r.phases == nil {
		return append([]float32(nil), samples...)
	}
	r.take(samples)
	return r.emit(r.in*r.to/r.from - r.lag)
}

// Flush returns the samples held back, and readies r for a new stream.
func (r *Resampler) Flush() []float32 {
	if r.phases == nil {
		return nil
	}
	total := (r.in*r.to + r.from - 1) / r.from
	r.take(make([]float32, r.reach))
	tail := r.emit(total)
	r.history, r.in, r.out = make([]float32, r.reach), 0, 0
	return tail
}

func (r *Resampler) take(samples []float32) {
	r.history = append(r.history, samples...)
	r.in += int64(len(samples))
}

// emit computes output until total samples have been given.
func (r *Resampler) emit(total int64) []float32 {
	out := make([]float32, max(0, total-r.out))
	oldest := r.in - int64(len(r.history))
	firstTap := func() int64 { return r.out*r.from/r.to - r.reach + 1 - oldest }
	for i := range out {
		phase := r.out * r.from % r.to * int64(len(r.phases)) / r.to
		out[i] = dot(r.phases[phase], r.history[firstTap():])
		r.out++
	}
	r.history = append(r.history[:0], r.history[firstTap():]...)
	return out
}

// lowPass returns the taps for a point that lies offset samples after input
// sample reach-1. Their sum is 1.
func lowPass(reach int, offset, cutoff float64) []float32 {
	weights := make([]float64, 2*reach)
	var sum float64
	for i := range weights {
		x := float64(i-reach+1) - offset
		edge := x / float64(reach)
		weights[i] = besselI0(kaiserBeta * math.Sqrt(1-edge*edge))
		if angle := math.Pi * cutoff * x; angle != 0 {
			weights[i] *= math.Sin(angle) / angle
		}
		sum += weights[i]
	}
	taps := make([]float32, len(weights))
	for i, w := range weights {
		taps[i] = float32(w / sum)
	}
	return taps
}

func besselI0(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > 1e-9; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// dot multiplies a with the start of b. Four sums keep the adder busy.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}

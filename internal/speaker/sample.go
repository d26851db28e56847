package speaker

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"captions/ledger"
)

// A sample is some speech: the sum of its prints, each weighted by its seconds.
type sample struct {
	sum     []float64
	seconds float64
	// at is where it starts in the input.
	at ledger.Micros
}

func total(samples []sample) sample {
	all := sample{sum: make([]float64, len(samples[0].sum)), at: samples[0].at}
	for _, s := range samples {
		floats.Add(all.sum, s.sum)
		all.seconds += s.seconds
	}
	return all
}

func unit(v []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(v)), 1/max(floats.Norm(v, 2), 1e-12), v)
}

// reliability is the cosine to be expected between some seconds of a voice and the whole
// of it, when the noise in the mean is as large as the voice after settle seconds.
func reliability(seconds, settle float64) float64 { return math.Sqrt(seconds / (seconds + settle)) }

// direction returns a vector whose product with another is their cosine, corrected for
// the shortness of the sample: about 1 for the same voice, however little there is of it.
func (s sample) direction(settle float64) []float64 {
	v := unit(s.sum)
	floats.Scale(1/reliability(s.seconds, settle), v)
	return v
}

func alike(a, b []sample, settle float64) float64 {
	return floats.Dot(total(a).direction(settle), total(b).direction(settle))
}

// halve parts samples into the two groups that differ most: it cuts across their
// principal axis, and then lets each move to the nearer group. first has the first sample.
func halve(samples []sample) (first, second []sample) {
	const rounds = 8
	units, mean := make([][]float64, len(samples)), make([]float64, len(samples[0].sum))
	seconds := total(samples).seconds
	for i, s := range samples {
		units[i] = unit(s.sum)
		floats.AddScaled(mean, s.seconds/seconds, units[i])
	}
	var axis []float64
	centred, widest := make([][]float64, len(samples)), -1.0
	for i, s := range samples {
		centred[i] = floats.SubTo(make([]float64, len(mean)), units[i], mean)
		if width := s.seconds * floats.Dot(centred[i], centred[i]); width > widest {
			axis, widest = centred[i], width
		}
	}
	for range rounds {
		next := make([]float64, len(mean))
		for i, s := range samples {
			floats.AddScaled(next, s.seconds*floats.Dot(centred[i], axis), centred[i])
		}
		axis = unit(next)
	}
	for points, round := centred, 0; round < rounds/2; points, round = units, round+1 {
		first, second = nil, nil
		for i, s := range samples {
			if (floats.Dot(points[i], axis) > 0) == (floats.Dot(points[0], axis) > 0) {
				first = append(first, s)
			} else {
				second = append(second, s)
			}
		}
		if second == nil {
			break
		}
		floats.SubTo(axis, unit(total(first).sum), unit(total(second).sum))
	}
	return first, second
}

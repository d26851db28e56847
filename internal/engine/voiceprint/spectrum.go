package voiceprint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// spectrumShare is the part of two prints' cosine that comes from their mean spectra. The network was
	// trained to ignore the microphone and the line, which within one talk help to tell similar voices apart.
	spectrumShare = 0.2
	// radiansPerDB turns a band's level into an angle, so that no one band can count for much.
	radiansPerDB = 0.13
	// Against the mean power of a frame: quieter frames are left out, and quieter bands raised.
	quietFrame, quietBand = 0.05, 1e-6
)

// appendSpectrum appends the shape of the frames' mean spectrum, with a squared length of spectrumShare.
func appendSpectrum(vector, frames []float32) []float32 {
	power := func(values []float32) (sum float64) {
		for _, v := range values {
			sum += float64(v)
		}
		return sum
	}
	usual := power(frames)*bands/float64(len(frames)) + 1e-12
	decibels, count := make([]float64, bands), 0
	for frame := range slices.Chunk(frames, bands) {
		if power(frame) > quietFrame*usual {
			count++
			for band, v := range frame {
				decibels[band] += 10 * math.Log10(float64(v)/usual+quietBand)
			}
		}
	}
	mean, scale := floats.Sum(decibels)/bands, math.Sqrt(spectrumShare/bands)
	for _, sum := range decibels {
		sin, cos := math.Sincos(radiansPerDB * (sum - mean) / float64(max(1, count)))
		vector = append(vector, float32(scale*sin), float32(scale*cos))
	}
	return vector
}

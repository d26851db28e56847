// Package mel measures the power of 25 ms of sound in bands, as librosa does by default.
package mel

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"captions/internal/engine/model"
)

// Size is the number of 16 kHz samples in a frame.
const Size = 400

// A Bank is a set of mel filters. One goroutine may use it at a time.
type Bank struct {
	filters  []filter
	fft      *fourier.FFT
	hann     [Size]float64
	samples  [Size]float64
	spectrum [Size/2 + 1]complex128
	power    []float64
}

type filter struct {
	first   int
	weights []float64
}

// NewBank returns triangles of equal area on Slaney's mel scale, which is
// linear up to 1 kHz (15 mel) and logarithmic above.
func NewBank(bands int) *Bank {
	b := &Bank{fft: fourier.NewFFT(Size), power: make([]float64, bands)}
	for i := range b.hann {
		b.hann[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/Size)
	}
	perMel := math.Log(6.4) / 27
	top := 15 + math.Log(model.SampleRate/2/1000)/perMel
	edge := func(i int) float64 {
		mel := top * float64(i) / float64(bands+1)
		if mel < 15 {
			return mel * 1000 / 15
		}
		return 1000 * math.Exp(perMel*(mel-15))
	}
	const binWidth = model.SampleRate / Size
	for i := range bands {
		low, centre, high := edge(i), edge(i+1), edge(i+2)
		f := filter{first: int(low/binWidth) + 1}
		for hz := float64(f.first * binWidth); hz < high; hz += binWidth {
			f.weights = append(f.weights, min((hz-low)/(centre-low), (high-hz)/(high-centre))*2/(high-low))
		}
		b.filters = append(b.filters, f)
	}
	return b
}

// Power returns each band's power in the frame around pcm[centre], taking what
// lies outside pcm for silence. The next call overwrites it.
func (b *Bank) Power(pcm []float32, centre int) []float64 {
	for i := range b.samples {
		b.samples[i] = 0
		if at := centre - Size/2 + i; at >= 0 && at < len(pcm) {
			b.samples[i] = b.hann[i] * float64(pcm[at])
		}
	}
	b.fft.Coefficients(b.spectrum[:], b.samples[:])
	clear(b.power)
	for band, f := range b.filters {
		for i, w := range f.weights {
			c := b.spectrum[f.first+i]
			b.power[band] += w * (real(c)*real(c) + imag(c)*imag(c))
		}
	}
	return b.power
}

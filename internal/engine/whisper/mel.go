package whisper

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"captions/internal/engine/model"
)

const (
	hop     = model.Step / 2 // an encoder frame is made of two mel frames
	fftSize = 400

	cachedFrames = 2048 // 20 s, more than any window
)

// framesOf is the length of clips in encoder frames, each rounded up.
func framesOf(clips ...model.Clip) (frames int) {
	for _, clip := range clips {
		frames += (len(clip.PCM) + model.Step - 1) / model.Step
	}
	return frames
}

// A Spectrogram computes one stream's log-mel frames and remembers the recent
// ones, since successive windows overlap. Its zero value is ready to use.
type Spectrogram struct {
	filters  []melFilter
	fft      *fourier.FFT
	hann     [fftSize]float64
	samples  [fftSize]float64
	spectrum [fftSize/2 + 1]complex128

	frames  []float32           // a ring of cachedFrames frames
	centres [cachedFrames]int64 // each one's position plus 1; 0 if it may yet change
}

type melFilter struct {
	first   int
	weights []float64
}

// melFilters are triangles of equal area on Slaney's mel scale, which is
// linear up to 1 kHz (15 mel) and logarithmic above.
func melFilters(bins int) []melFilter {
	perMel := math.Log(6.4) / 27
	top := 15 + math.Log(model.SampleRate/2/1000)/perMel
	edge := func(i int) float64 {
		mel := top * float64(i) / float64(bins+1)
		if mel < 15 {
			return mel * 1000 / 15
		}
		return 1000 * math.Exp(perMel*(mel-15))
	}
	const binWidth = model.SampleRate / fftSize
	filters := make([]melFilter, bins)
	for i := range filters {
		low, centre, high := edge(i), edge(i+1), edge(i+2)
		f := melFilter{first: int(low/binWidth) + 1}
		for hz := float64(f.first * binWidth); hz < high; hz += binWidth {
			f.weights = append(f.weights, min((hz-low)/(centre-low), (high-hz)/(high-centre))*2/(high-low))
		}
		filters[i] = f
	}
	return filters
}

// frame returns the log10 mel power around the clip's sample number centre.
func (s *Spectrogram) frame(clip model.Clip, centre, bins int) []float32 {
	if len(s.filters) != bins {
		*s = Spectrogram{
			filters: melFilters(bins), fft: fourier.NewFFT(fftSize), frames: make([]float32, cachedFrames*bins),
		}
		for i := range s.hann {
			s.hann[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/fftSize)
		}
	}
	position := clip.Start + int64(centre)
	slot := uint64(position/hop) % cachedFrames // audio from before the stream has negative positions
	frame := s.frames[int(slot)*bins:][:bins]
	if s.centres[slot] == position+1 {
		return frame
	}

	s.centres[slot] = position + 1
	for i := range s.samples {
		if at := centre - fftSize/2 + i; at >= 0 && at < len(clip.PCM) {
			s.samples[i] = s.hann[i] * float64(clip.PCM[at])
		} else {
			s.samples[i], s.centres[slot] = 0, 0
		}
	}
	s.fft.Coefficients(s.spectrum[:], s.samples[:])
	for bin, f := range s.filters {
		power := 0.0
		for i, w := range f.weights {
			c := s.spectrum[f.first+i]
			power += w * (real(c)*real(c) + imag(c)*imag(c))
		}
		frame[bin] = float32(math.Log10(max(power, 1e-14)))
	}
	return frame
}

// quietestPeak is the log10 mel power to which a quieter window's peak is raised.
const quietestPeak = 1.3

// features fills mel, laid out [bins, time], with the clips and then silence,
// scaled as Whisper was trained.
func (s *Spectrogram) features(mel []float32, bins int, clips []model.Clip) {
	length := len(mel) / bins
	t, peak := 0, float32(-10)
	for _, clip := range clips {
		for i := range 2 * framesOf(clip) {
			for bin, v := range s.frame(clip, i*hop, bins) {
				mel[bin*length+t] = v
				peak = max(peak, v)
			}
			t++
		}
	}
	floor, gain := peak-8, max(0, quietestPeak-peak)
	for bin := range bins {
		row := mel[bin*length:][:length]
		for i, v := range row {
			if i >= t || v < floor {
				v = floor
			}
			row[i] = (v + gain + 4) / 4
		}
	}
}

package whisper

import (
	"math"

	"captions/internal/engine/mel"
	"captions/internal/engine/model"
)

const (
	hop = model.Step / 2 // an encoder frame is made of two mel frames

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
	bank *mel.Bank

	frames  []float32           // a ring of cachedFrames frames
	centres [cachedFrames]int64 // each one's position plus 1; 0 if it may yet change
}

// frame returns the log10 mel power around the clip's sample number centre.
func (s *Spectrogram) frame(clip model.Clip, centre, bins int) []float32 {
	if len(s.frames) != cachedFrames*bins {
		*s = Spectrogram{bank: mel.NewBank(bins), frames: make([]float32, cachedFrames*bins)}
	}
	position := clip.Start + int64(centre)
	slot := uint64(position/hop) % cachedFrames // audio from before the stream has negative positions
	frame := s.frames[int(slot)*bins:][:bins]
	if s.centres[slot] == position+1 {
		return frame
	}

	s.centres[slot] = position + 1
	if centre < mel.Size/2 || centre+mel.Size/2 > len(clip.PCM) {
		s.centres[slot] = 0
	}
	for bin, power := range s.bank.Power(clip.PCM, centre) {
		frame[bin] = float32(math.Log10(max(power, 1e-14)))
	}
	return frame
}

// quietestPeak is the log10 mel power to which a quieter window's peak is raised.
const quietestPeak = 1.3

// features fills out, laid out [bins, time], with the clips and then silence,
// scaled as Whisper was trained.
func (s *Spectrogram) features(out []float32, bins int, clips []model.Clip) {
	length := len(out) / bins
	t, peak := 0, float32(-10)
	for _, clip := range clips {
		for i := range 2 * framesOf(clip) {
			for bin, v := range s.frame(clip, i*hop, bins) {
				out[bin*length+t] = v
				peak = max(peak, v)
			}
			t++
		}
	}
	floor, gain := peak-8, max(0, quietestPeak-peak)
	for bin := range bins {
		row := out[bin*length:][:length]
		for i, v := range row {
			if i >= t || v < floor {
				v = floor
			}
			row[i] = (v + gain + 4) / 4
		}
	}
}

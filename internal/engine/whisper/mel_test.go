package whisper

import (
	"math"
	"slices"
	"testing"

	"captions/internal/engine/model"
)

func tone(hz, amplitude float64, samples int) []float32 {
	pcm := make([]float32, samples)
	for i := range pcm {
		pcm[i] = float32(amplitude * math.Sin(2*math.Pi*hz*float64(i)/model.SampleRate))
	}
	return pcm
}

func features(s *Spectrogram, bins int, clip model.Clip) []float32 {
	mel := make([]float32, bins*2*(framesOf(clip)+4))
	s.features(mel, bins, []model.Clip{clip})
	return mel
}

func TestAToneLandsInItsMelBin(t *testing.T) {
	// 1 kHz is 15 of the 45.25 mel that the filters' centres divide evenly.
	for bins, want := range map[int]int{80: 26, 128: 42} {
		frame := new(Spectrogram).frame(model.Clip{PCM: tone(1000, 0.5, 1600)}, 800, bins)
		if got := slices.Index(frame, slices.Max(frame)); got != want {
			t.Errorf("of %d bins the loudest is %d, want %d", bins, got, want)
		}
	}
}

func TestRememberedFramesEqualFreshOnes(t *testing.T) {
	s, pcm := new(Spectrogram), tone(440, 0.5, 20*model.Step)
	features(s, 80, model.Clip{PCM: pcm[:7*model.Step+50]})
	later := model.Clip{Start: cachedFrames * hop, PCM: tone(900, 0.5, 20*model.Step)}
	for _, clip := range []model.Clip{{PCM: pcm}, later} {
		if !slices.Equal(features(s, 80, clip), features(new(Spectrogram), 80, clip)) {
			t.Errorf("the clip at %d depends on earlier windows", clip.Start)
		}
	}
}

func TestQuietAudioIsRaised(t *testing.T) {
	loud := features(new(Spectrogram), 80, model.Clip{PCM: tone(440, 0.05, 20*model.Step)})
	for i, v := range features(new(Spectrogram), 80, model.Clip{PCM: tone(440, 0.001, 20*model.Step)}) {
		if math.Abs(float64(v-loud[i])) > 1e-3 {
			t.Fatalf("feature %d is %v, and %v for the louder tone", i, v, loud[i])
		}
	}
}

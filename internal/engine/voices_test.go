package engine

import (
	"math"
	"testing"
)

func TestPrintsAreThoseOfTheMakersCode(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real model")
	}
	voices, err := LoadVoices(t.Context(), Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer voices.Close()
	// The largest values that Resemblyzer 0.1.4 gives for this sound at -30 dBFS, with PyTorch and librosa.
	want := map[int]float64{
		122: 0.1471, 138: 0.1734, 182: 0.1731, 189: 0.1517, 203: 0.1706, 206: 0.1595, 246: 0.2452, 251: 0.1903,
	}
	for _, level := range []float64{0.1, 0.001} {
		pcm := make([]float32, 25600)
		for i := range pcm {
			at := float64(i) / 16000
			for k := 1.0; k < 30; k++ {
				pcm[i] += float32(level * math.Sin(2*math.Pi*k*(120*at+20*at*at)) / k * (1.2 + math.Sin(2*math.Pi*3*at)))
			}
		}
		got, err := voices.Embed(pcm, 1e-3)
		if err != nil {
			t.Fatal(err)
		}
		for i, value := range want {
			if math.Abs(float64(got[i])-value) > 5e-4 {
				t.Errorf("at level %v, value %d is %v, want %v", level, i, got[i], value)
			}
		}
	}
}

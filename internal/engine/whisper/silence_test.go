package whisper

import (
	"math"
	"testing"
)

func TestWeightedFramesAddUpToTheFullWindow(t *testing.T) {
	c := config{SourcePositions: 1500}
	for _, encoded := range []int{1, 82, 700, 1483, 1500} {
		bias := make([]float32, encoded+rememberedFrames)
		c.weigh(bias)
		var frames float64
		for _, b := range bias {
			frames += math.Exp(float64(b))
		}
		if math.Abs(frames-1500) > 0.01 {
			t.Errorf("%d encoded frames and the remembered ones count as %v", encoded, frames)
		}
	}
}

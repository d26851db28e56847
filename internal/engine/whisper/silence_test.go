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

func TestOnlyDeepEncodersGetLongPaddingAndItFitsTheWindow(t *testing.T) {
	for _, c := range []struct{ layers, frames, want int }{{12, 100, padFrames}, {32, 100, 300}, {32, 1400, 100}} {
		sizes := config{EncoderLayers: c.layers, SourcePositions: 1500}
		if got := sizes.padding(c.frames, padFrames); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

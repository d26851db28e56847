package live_test

import (
	"slices"
	"testing"

	"captions/capture"
	"captions/live"
)

func TestTheRealModelTellsTwoVoicesApart(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	file, err := capture.OpenFile("../audio-fixtures/a.wav", capture.FileConfig{})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var high []float32
	for block := make([]float32, capture.Rate); err == nil; {
		var n int
		n, err = file.Read(block)
		high = append(high, block[:n]...)
	}
	low := capture.NewResampler(capture.Rate*3/4, capture.Rate).Process(high) // slower, and so a deeper voice
	audio := samples(slices.Concat(high, low, high))

	var shown, stored []string
	run, err := live.Run(t.Context(), live.Options{
		Source: capture.Unpaced(&audio, capture.Blocksize{}), Unpaced: true, Discard: true,
		Settings: map[string]string{"speakers": "auto", "model": "base", "language": "en"},
		OnCaption: func(c live.Caption) {
			if c.Final && c.Text != "" {
				shown = append(shown, c.Speaker)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range run.Utterances {
		stored = append(stored, u.Speaker)
	}
	if !slices.Equal(shown, stored) || !slices.Equal(slices.Compact(stored), []string{"1", "2", "1"}) {
		t.Errorf("shown %q of %+v", shown, run.Utterances)
	}
}

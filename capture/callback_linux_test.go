package capture

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gordonklaus/portaudio"
)

func nativeRing(tb testing.TB, f Format) (*ring, *ringWriter) {
	r := newRing(f, 0)
	w, err := newRingWriter(r)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := w.close(); err != nil {
			tb.Error(err)
		}
	})
	return r, w
}

func TestCallbacksInCAndGoAgree(t *testing.T) {
	// Short callbacks use up the stamps first, and long ones the samples.
	for _, longest := range []int{4, 900} {
		random, f := rand.New(rand.NewPCG(1, uint64(longest))), Format{Rate, 2}
		native, w := nativeRing(t, f)
		portable, losses := newRing(f, 0), 0
		for i := range 4 * ringStamps {
			in := make([]float32, 2*random.IntN(longest))
			for j := range in {
				in[j] = random.Float32()
			}
			times := portaudio.StreamCallbackTimeInfo{InputBufferAdcTime: time.Duration(random.IntN(3)) * time.Second, CurrentTime: 5 * time.Second}
			flags := portaudio.StreamCallbackFlags(random.IntN(4))
			w.push(in, times, flags)
			portable.push(in, times, flags)
			for more := i > 2*ringStamps; more; {
				got, gotSamples, gotOne := native.pop(nil)
				want, wantSamples, wantOne := portable.pop(nil)
				got.at, want.at, more = 0, 0, wantOne
				if got != want || gotOne != wantOne || !slices.Equal(gotSamples, wantSamples) {
					t.Fatalf("after callback %d: %+v in C, %+v in Go", i, got, want)
				}
				losses += min(1, got.dropped)
			}
		}
		if losses == 0 {
			t.Errorf("callbacks under %d frames never filled the ring", longest)
		}
	}
}

func TestNativeCallbackStampsOnGosClockAndWakesTheReader(t *testing.T) {
	r, w := nativeRing(t, Format{Rate, 1})
	for i := range 200 {
		before := time.Since(r.origin)
		w.push([]float32{1}, portaudio.StreamCallbackTimeInfo{}, 0)
		after := time.Since(r.origin)
		select {
		case <-r.ready:
		case <-time.After(time.Minute):
			t.Fatalf("callback %d woke nobody", i)
		}
		const tolerance = 20 * time.Microsecond
		if s, _, _ := r.pop(nil); s.at < before-tolerance || s.at > after+tolerance {
			t.Fatalf("stamped %v, not between %v and %v", s.at, before, after)
		}
	}
}

// BenchmarkCallbackInC is BenchmarkCallback with the callback that Linux uses.
func BenchmarkCallbackInC(b *testing.B) {
	b.ReportAllocs()
	r, w := nativeRing(b, Format{48000, 2})
	in, out := make([]float32, 1920), make([]float32, 1920)
	for b.Loop() {
		w.push(in, portaudio.StreamCallbackTimeInfo{}, 0)
		r.pop(out)
	}
}

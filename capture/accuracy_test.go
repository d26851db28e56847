package capture

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkDetectorAccuracy reports the detector's errors on the 16 kHz mono
// WAV files in $CAPTIONS_SPEECH_DIR. docs/audio-input.md gives the method.
func BenchmarkDetectorAccuracy(b *testing.B) {
	dir := os.Getenv("CAPTIONS_SPEECH_DIR")
	if dir == "" {
		b.Skip("set CAPTIONS_SPEECH_DIR to a folder of spoken clips")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.wav"))
	if len(paths) == 0 {
		b.Fatalf("no WAV files in %s", dir)
	}
	for _, c := range []struct {
		name     string
		gain     float64
		lowPass  float64 // pole of the filter that colours the noise
		noise    float64 // RMS against the clip's
		targetMS float64
	}{
		{"clean", 1, 0, 0, 40},
		{"quiet", 0.03, 0, 0, 40},
		{"white-10dB", 1, 0, math.Sqrt(0.1), 100},
		{"rumble-10dB", 1, 0.9, math.Sqrt(0.1), 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			var starts, ends []float64
			for i, path := range paths {
				clip := loadClip(b, path)
				start, end := referenceSpan(clip)
				audio := slices.Concat(silence(time.Second), clip, silence(time.Second))
				hiss := colouredNoise(uint64(i), len(audio), c.lowPass, c.noise*Measure(clip).RMS)
				for j := range audio {
					audio[j] = float32(math.Round(float64(audio[j]+hiss[j])*c.gain*(1<<15)) / (1 << 15))
				}
				edges := detect(audio, 320)
				early, late := end-start, end-start // a missed clip is wrong by all its length
				if len(edges) >= 2 {
					early, late = edges[0].Pos-time.Second-start, edges[len(edges)-1].Pos-time.Second-end
				}
				starts = append(starts, float64(early.Abs().Milliseconds()))
				ends = append(ends, float64(late.Abs().Milliseconds()))
				if testing.Verbose() {
					b.Logf("%s: start %v, end %v, %d spans", filepath.Base(path), early, late, len(edges)/2)
				}
			}
			for name, errs := range map[string][]float64{"start": starts, "end": ends} {
				b.ReportMetric(quantile(errs, 0.5), name+"-p50-ms")
				b.ReportMetric(quantile(errs, 0.9), name+"-p90-ms")
				if median := quantile(errs, 0.5); median > c.targetMS {
					b.Errorf("median error of the %s is %v ms, over the target of %v", name, median, c.targetMS)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// referenceSpan runs from the first to the last 10 ms frame above both the peak
// frame less 30 dB and three times the 5th percentile.
func referenceSpan(clip []float32) (start, end time.Duration) {
	var levels []float64
	for ; len(clip) >= frameSamples; clip = clip[frameSamples:] {
		levels = append(levels, Measure(clip[:frameSamples]).RMS)
	}
	limit := max(slices.Max(levels)*math.Pow(10, -30.0/20), 3*quantile(levels, 0.05))
	for i, level := range levels {
		if level > limit {
			if end == 0 {
				start = time.Duration(i) * frameTime
			}
			end = time.Duration(i+1) * frameTime
		}
	}
	return start, end
}

func quantile(values []float64, p float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := p * float64(len(sorted)-1)
	below := sorted[int(at)]
	return below + (at-math.Floor(at))*(sorted[int(math.Ceil(at))]-below)
}

func loadClip(tb testing.TB, path string) []float32 {
	tb.Helper()
	f, err := OpenFile(path, FileConfig{})
	if err != nil {
		tb.Fatal(err)
	}
	if f.Format() != (Format{Rate, 1}) {
		tb.Fatalf("%s is %v, want 16 kHz mono", path, f.Format())
	}
	return readAll(tb, f)
}

// readAll reads a to its end and closes it.
func readAll(tb testing.TB, a Audio) []float32 {
	tb.Helper()
	var all []float32
	buf := make([]float32, 1001)
	for {
		n, err := a.Read(buf)
		all = append(all, buf[:n]...)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			tb.Fatal(err)
		}
	}
	if err := a.Close(); err != nil {
		tb.Fatal(err)
	}
	return all
}

func silence(d time.Duration) []float32 { return make([]float32, framesIn(d, Rate)) }

func colouredNoise(seed uint64, n int, pole, rms float64) []float32 {
	random := rand.New(rand.NewPCG(seed, 1))
	out := make([]float32, n)
	var y float64
	for i := range out {
		y = pole*y + random.NormFloat64()*math.Sqrt(1-pole*pole)
		out[i] = float32(y * rms)
	}
	return out
}

// detect pushes audio in pieces of the given size.
func detect(audio []float32, size int) []Edge {
	d := NewDetector()
	var edges []Edge
	for at := 0; at < len(audio); at += size {
		edges = append(edges, d.Push(durationOf(int64(at), Rate), audio[at:min(at+size, len(audio))])...)
	}
	return append(edges, d.Flush()...)
}

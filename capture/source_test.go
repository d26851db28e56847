package capture

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// expectBlock reads a block and compares its stamps, as offsets from origin.
func expectBlock(t *testing.T, s Source, origin time.Time, start, at, slip time.Duration) {
	t.Helper()
	b, err := s.Read(t.Context())
	if err != nil || b.Start.Sub(origin) != start || b.At.Sub(origin) != at || b.Slip != slip {
		t.Fatalf("start %v, at %v, slip %v, %v; want %v, %v, %v", b.Start.Sub(origin), b.At.Sub(origin), b.Slip, err, start, at, slip)
	}
}

func TestFilesArePacedByDeadlines(t *testing.T) {
	for name, open := range map[string]func(Audio, Blocksize) Source{"paced": Paced, "piped": Piped} {
		synctest.Test(t, func(t *testing.T) {
			s := open(audioOf(Format{Rate, 1}, silence(40010*ms)), Blocksize{})
			time.Sleep(time.Second)
			origin := time.Now()
			expectBlock(t, s, origin, 0, 20*ms, 0)
			time.Sleep(25 * ms)
			if name == "paced" {
				expectBlock(t, s, origin, 20*ms, 45*ms, 5*ms)
			} else if _, err := s.Read(t.Context()); err != nil {
				t.Fatal(err)
			}
			for start := 40 * ms; start < 40*time.Second; start += 20 * ms {
				expectBlock(t, s, origin, start, start+20*ms, 0)
			}
			expectBlock(t, s, origin, 40000*ms, 40010*ms, 0)
			if _, err := s.Read(t.Context()); !errors.Is(err, io.EOF) || s.Info().Blocksize != 320 {
				t.Errorf("%s ended with %v, %+v", name, err, s.Info())
			}
		})
	}
}

// livePipe returns a source fed by a recorder that has backlog waiting and then
// writes a burst at a time.
func livePipe(t *testing.T, backlog, burst time.Duration) Source {
	t.Helper()
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, err := w.Write(append(riff("RIFF", fmtChunk(le, tagPCM, 16, Format{Rate, 1}), []byte("data\xFF\xFF\xFF\xFF")), s16(silence(backlog))...))
		for err == nil {
			time.Sleep(burst)
			_, err = w.Write(s16(silence(burst)))
		}
	}()
	f, err := Decode(r, "stdin", FileConfig{})
	if err != nil || !f.IsPipe() {
		t.Fatal(f, err)
	}
	s := Piped(f, Blocksize{Duration: 20 * ms})
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), r.Close()); err != nil {
			t.Error(err)
		}
		<-done
	})
	return s
}

func TestLiveInputIsStampedOnArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, origin := livePipe(t, 0, 100*ms), time.Now()
		for start := time.Duration(0); start < 3*time.Second; start += 20 * ms {
			expectBlock(t, s, origin, start, start.Truncate(100*ms)+100*ms, 0)
		}
	})
}

func TestBacklogOfALivePipeDoesNotBecomeLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, origin := livePipe(t, 2*time.Second, 20*ms), time.Now()
		for range 4 * 50 {
			if _, err := s.Read(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		expectBlock(t, s, origin, 2000*ms, 2020*ms, 0)
	})
}

func TestCancelledReadReturnsAtOnceAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, s := range []Source{livePipe(t, 0, time.Second), Paced(audioOf(mono, make([]float32, 160)), Blocksize{})} {
			origin := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), 5*ms)
			_, err := s.Read(ctx)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(origin) != 5*ms {
				t.Errorf("%v after %v", err, time.Since(origin))
			}
			if b, err := s.Read(t.Context()); err != nil || b.Frames != s.Info().Blocksize {
				t.Errorf("then %d frames, %v", b.Frames, err)
			}
		}
	})
}

func TestUnpacedDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expectBlock(t, Unpaced(audioOf(mono, make([]float32, 8000)), Blocksize{Frames: 4000}), time.Now(), 0, 0, 0)
	})
}

func TestExcerptPadAndLoop(t *testing.T) {
	open := func() (Audio, error) { return audioOf(Format{1000, 2}, []float32{1, 2, 3, 4, 5, 6}), nil }
	whole := func() Audio { a, _ := open(); return a }
	looped, _ := Loop(open, 4*ms)
	nothing, _ := Loop(func() (Audio, error) { return audioOf(mono, nil), nil }, time.Hour)
	for i, c := range []struct {
		audio Audio
		want  []float32
	}{
		{Excerpt(whole(), ms, 2*ms), []float32{3, 4}},
		{Excerpt(whole(), 2*ms, 0), []float32{5, 6}},
		{Excerpt(whole(), time.Hour, 0), nil},
		{Pad(whole(), ms, 2*ms), []float32{0, 0, 1, 2, 3, 4, 5, 6, 0, 0, 0, 0}},
		{looped, []float32{1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}},
		{nothing, nil},
	} {
		if got := readAll(t, c.audio); !slices.Equal(got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, got, c.want)
		}
	}
}

func TestMeasure(t *testing.T) {
	if got := Measure([]float32{-1, 0, 0, 0}); got != (Level{Peak: 1, RMS: 0.5, Clipped: 1}) || !Measure(silence(ms)).Zero {
		t.Errorf("got %+v", got)
	}
}

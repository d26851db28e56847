package asr_test

import (
	"io"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/ledger"
)

type recording struct{ pcm []float32 }

func (r *recording) Format() capture.Format { return capture.Format{Rate: capture.Rate, Channels: 1} }
func (r *recording) Close() error           { return nil }

func (r *recording) Read(into []float32) (int, error) {
	n := copy(into, r.pcm)
	if r.pcm = r.pcm[n:]; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// measure runs the whole pipeline over two sentences, and returns the waits for the first.
func measure(t *testing.T, s asrtest.StandIn, roundTrip, textDelay time.Duration) (first, final ledger.Wait) {
	synctest.Test(t, func(t *testing.T) {
		pcm := asrtest.Silence(capture.Rate, 700*ms)
		for _, words := range [][]int{{1, 2}, {3}} {
			pcm = append(append(pcm, asrtest.Speak(capture.Rate, words...)...), asrtest.Silence(capture.Rate, 2200*ms)...)
		}
		server := pipeline.Server{Name: s.Name, Dialect: s.Dialect, Target: s.Start(t, asrtest.Options{TextDelay: textDelay}).Target(), Options: usual}
		server.Target.Link.Delay, server.Options.MaxLag = roundTrip, 5*time.Second
		conn, err := pipeline.Connect(t.Context(), pipeline.Config{
			Source: capture.Paced(&recording{pcm}, capture.Blocksize{}), Chunk: 60 * ms, Primary: server, Buffer: time.Minute,
		})
		if err != nil {
			t.Fatal(err)
		}
		run, err := conn.Run(t.Context(), ledger.Header{RealTime: true})
		time.Sleep(2 * time.Second) // for the link to close
		if err != nil || len(run.Utterances) != 2 {
			t.Fatalf("got %+v, %v", run.Utterances, err)
		}
		u := run.Utterances[0]
		if u.Text != "w1 w2" || !u.Valid || u.First == nil || u.Final == nil {
			t.Fatalf("got %+v", u)
		}
		first, final = u.First.Wait, u.Final.Wait
	})
	return first, final
}

func TestTransportMovesWithTheLinkAndNotWithTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for _, s := range asrtest.StandIns {
		if s.Dialect.Batch {
			continue // its basis includes the server's work
		}
		t.Run(s.Name, func(t *testing.T) {
			var base, far, slow [2]ledger.Wait
			base[0], base[1] = measure(t, s, 20*ms, 50*ms)
			far[0], far[1] = measure(t, s, 120*ms, 50*ms)
			slow[0], slow[1] = measure(t, s, 20*ms, 350*ms)
			for i, wait := range []string{"first", "final"} {
				moved := func(w ledger.Wait) float64 {
					return float64(w.Queue + w.SendToFirstResp - base[i].Queue - base[i].SendToFirstResp)
				}
				if by := moved(far[i]); math.Abs(by-100) > 10 {
					t.Errorf("100 ms more round trip moved the %s wait's transport by %v ms", wait, by)
				}
				if by, total := moved(slow[i]), float64(slow[i].Total-base[i].Total); math.Abs(by) > 1 || math.Abs(total-300) > 10 {
					t.Errorf("a server 300 ms slower moved the %s wait's transport by %v ms, and its total by %v ms", wait, by, total)
				}
			}
		})
	}
}

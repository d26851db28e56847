package asr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/ledger"
)

// Audio is resent from wherever a dialect says that its last final ended.
func TestEveryDialectSurvivesTwentyCuts(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	var said []string
	pcm := asrtest.Silence(capture.Rate, 700*ms)
	for sentence := range 14 {
		first := 1 + 2*(sentence/2) // each is said twice; a longer run of tones would pass for hum
		pcm = append(append(pcm, asrtest.Speak(capture.Rate, first, first+1)...), asrtest.Silence(capture.Rate, 2200*ms)...)
		said = append(said, fmt.Sprintf("w%d w%d", first, first+1))
	}
	for seed, s := range asrtest.StandIns {
		t.Run(s.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host := s.Start(t, asrtest.Options{TextDelay: 80 * ms})
				server := pipeline.Server{Name: s.Name, Dialect: s.Dialect, Target: host.Target(), Options: usual}
				server.Options.MaxLag, server.Options.ClientEndpoint = 5*time.Second, s.Dialect.Batch
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				for cut := range 20 {
					time.AfterFunc(time.Duration(cut)*1900*ms+time.Duration(random.Int64N(int64(1500*ms))), host.Cut)
				}
				conn, err := pipeline.Connect(t.Context(), pipeline.Config{
					Source: capture.Paced(&recording{pcm}, capture.Blocksize{}), Chunk: 60 * ms, Primary: server, Buffer: time.Minute,
				})
				if err != nil {
					t.Fatal(err)
				}
				run, err := conn.Run(t.Context(), ledger.Header{RealTime: true})
				if time.Sleep(2 * time.Second); err != nil {
					t.Fatal(err)
				}
				var heard []string
				for _, u := range run.Utterances {
					heard = append(heard, u.Text)
				}
				if got, want := strings.Join(heard, " "), strings.Join(said, " "); got != want {
					t.Errorf("heard %s\nwant  %s", got, want)
				}
				if run.Summary.Disconnects < 18 && !s.Dialect.Batch {
					t.Errorf("only %d cuts were noticed", run.Summary.Disconnects)
				}
			})
		})
	}
}

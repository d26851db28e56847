package pipeline_test

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"captions/capture"
	"captions/ledger"
)

// runWithHiss captions a script by the client's endpoint, with a hiss like an s in one of its pauses.
// The fake reads the hiss as "?".
func runWithHiss(t *testing.T, s *script, from, to time.Duration, level float32) *ledger.Run {
	t.Helper()
	pcm, audio := make([]float32, s.length/samplePeriod), scriptAudio{pieces: s.pieces}
	for at := 0; at < len(pcm); {
		n, _ := audio.Read(pcm[at:])
		at += n
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := from / samplePeriod; i < to/samplePeriod; i++ {
		pcm[i] = level * (0.5 + random.Float32()) * float32(1-2*random.IntN(2))
	}
	r := newRig(s, newHost(t, fake{}).as("primary"))
	r.Primary.Options.ClientEndpoint = true
	r.Source = capture.Paced(&recording{pcm}, capture.Blocksize{Duration: r.block})
	return r.run(t)
}

func TestClientEndpointDoesNotCutIntoTheNextWord(t *testing.T) {
	const firstEnds = time.Second + wordLength
	// The endpoint falls due 500 ms into the pause, when only the consonant has been heard.
	for _, c := range []struct{ pause, consonant time.Duration }{
		{480 * ms, 60 * ms}, {400 * ms, 150 * ms}, {250 * ms, 280 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := new(script).pause(time.Second).say(1).pause(c.pause+c.consonant+10*ms).say(2, 3).pause(1500 * ms)
			run := runWithHiss(t, s, firstEnds+c.pause, firstEnds+c.pause+c.consonant, 0.04)
			if len(run.Utterances) != 1 || transcript(run) != "w1 ? w2 w3" {
				t.Fatalf("%v: %d utterances read %q", c, len(run.Utterances), transcript(run))
			}
			if wait := median(t, run, "final.silence_wait"); wait < 500 || wait > 520 {
				t.Errorf("%v: silence wait %v ms", c, wait)
			}
		})
	}
}

func TestClientEndpointWaitsOnlyWhileAWordMayBeStarting(t *testing.T) {
	for name, c := range map[string]struct {
		from, to time.Duration // in the pause
		level    float32
		want     ledger.Millis
	}{
		"a sound that is over": {300 * ms, 400 * ms, 0.04, 500},
		"a faint breath":       {400 * ms, 700 * ms, 0.002, 500},
		"a sound that stops":   {400 * ms, 560 * ms, 0.04, 600},
		"a sound that stays":   {400 * ms, 1400 * ms, 0.04, 700},
	} {
		synctest.Test(t, func(t *testing.T) {
			const ends = time.Second + wordLength
			s := new(script).pause(time.Second).say(1).pause(3 * time.Second)
			run := runWithHiss(t, s, ends+c.from, ends+c.to, c.level)
			wait := run.Utterances[0].Final
			if wait == nil || *wait.SilenceWait < c.want || *wait.SilenceWait > c.want+20 {
				t.Errorf("%s: final wait %+v, want %v ms of silence", name, wait, c.want)
			}
		})
	}
}

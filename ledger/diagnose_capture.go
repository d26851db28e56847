package ledger

import (
	"fmt"
	"math"
)

// enoughCallbacks is how long callbacks are watched before their rhythm is judged.
const enoughCallbacks = 3 * second

// driverRhythm returns the recent callbacks of a real driver with a fixed block.
func driverRhythm(a *Analysis) (counts callbackCounts, period Micros, ok bool) {
	counts, period = callbacksOf(a.vitals.recent), a.header.Input.blockPeriod()
	ok = a.header.Input.Kind == "microphone" && period > 0 && counts.elapsed >= max(enoughCallbacks, 20*period)
	return counts, period, ok
}

func fewCallbacks(a *Analysis) *Diagnosis {
	c, period, ok := driverRhythm(a)
	if !ok || Micros(c.callbacks)*period*10 >= c.elapsed*9 {
		return nil
	}
	return &Diagnosis{
		Name: "few-callbacks", Segment: Capture,
		Evidence: fmt.Sprintf("%.1f callbacks a second came where rate ÷ blocksize gives %.1f", perSecond(c.callbacks, c.elapsed), perSecond(1, period)),
		Cause:    "the driver ignores this block size, or skips blocks when the machine is busy",
		Try:      "a larger --blocksize, or --blocksize 0",
	}
}

func gapsInMultiples(a *Analysis) *Diagnosis {
	c, period, ok := driverRhythm(a)
	if !ok || c.multiples < 3 || c.multiples*20 < c.callbacks || inPairs(c) {
		return nil
	}
	return &Diagnosis{
		Name: "gaps-in-multiples", Segment: Capture,
		Evidence: fmt.Sprintf("%d of %d callback gaps were a multiple of the %.0f ms block, up to %.0f ms", c.multiples, c.callbacks, period.Millis(), c.longest.Millis()),
		Cause:    "the audio thread misses its turn, because the machine is busy or saving power",
		Try:      "a larger --blocksize, --host-latency high, or fewer --threads",
	}
}

func inPairs(c callbackCounts) bool { return c.short*10 >= c.callbacks*3 }

func callbacksInPairs(a *Analysis) *Diagnosis {
	c, period, ok := driverRhythm(a)
	if !ok || !inPairs(c) {
		return nil
	}
	burst := (c.elapsed / Micros(max(1, c.callbacks-c.short))).Millis()
	return &Diagnosis{
		Name: "callbacks-in-pairs", Segment: Capture,
		Evidence: fmt.Sprintf("%d of %d callbacks came right after the one before: audio arrives every %.0f ms, not every %.0f", c.short, c.callbacks, burst, period.Millis()),
		Cause:    "the host's own buffer is larger than the block, so the small block gains nothing",
		Try:      fmt.Sprintf("--host-latency low, or --blocksize %.0fms", burst),
	}
}

func overflows(a *Analysis) *Diagnosis {
	c := callbacksOf(a.vitals.recent)
	if c.overflows == 0 {
		return nil
	}
	return &Diagnosis{
		Name: "overflows", Segment: Capture,
		Evidence: fmt.Sprintf("The input overflowed in %d of the last %d callbacks, and audio was lost", c.overflows, c.callbacks),
		Cause:    "the driver's buffer filled before it was read",
		Try:      "--host-latency high, a larger --blocksize, or fewer --threads",
	}
}

func wrongRate(a *Analysis) *Diagnosis {
	c, in := callbacksOf(a.vitals.recent), a.header.Input
	// One late callback at the window's edge must not pass for a slow clock.
	if in.Simulated() || in.Rate <= 0 || c.elapsed < window*8/10 || c.overflows > 0 || c.multiples > 0 && !inPairs(c) {
		return nil
	}
	measured, nominal := perSecond(c.frames, c.elapsed), float64(in.Rate)
	tolerance := 0.015 + 2*float64(c.longest)/float64(c.elapsed)
	// A pipe that runs fast is paced, or is working off its backlog.
	if math.Abs(measured/nominal-1) <= tolerance || in.Kind == "stdin" && measured > nominal {
		return nil
	}
	return &Diagnosis{
		Name: "wrong-rate", Segment: Capture,
		Evidence: fmt.Sprintf("%.0f frames a second arrived from an input that says %d Hz", measured, in.Rate),
		Cause:    "the input runs at another rate than it reports, which changes the pitch and speed of speech",
		Try:      "--samplerate with the input's own rate",
	}
}

func digitalSilence(a *Analysis) *Diagnosis {
	recent := a.vitals.since(4 * second)
	c := callbacksOf(recent)
	if a.header.Input.Kind != "microphone" || c.elapsed < enoughCallbacks {
		return nil
	}
	if a.header.Input.Monitor && a.totals.sounded {
		return nil // an output is silent whenever the far end is
	}
	for _, v := range recent {
		if v.peak > 0 {
			return nil
		}
	}
	return &Diagnosis{
		Name: "all-zero", Segment: Capture,
		Evidence: fmt.Sprintf("Every sample has been zero for %.0f s", c.elapsed.Millis()/1000),
		Cause:    "the input is muted or has nothing playing, or this program has no permission to use the microphone",
		Try:      "unmuting it, the system's privacy settings, or another --device",
	}
}

func clipping(a *Analysis) *Diagnosis {
	clipped, frames := 0, 0
	for _, v := range a.vitals.since(3 * second) {
		clipped, frames = clipped+v.clipped, frames+v.frames
	}
	if clipped < 20 || clipped*1000 < frames {
		return nil
	}
	return &Diagnosis{
		Name: "clipping", Segment: Capture,
		Evidence: fmt.Sprintf("%d samples were at full scale within 3 s", clipped),
		Cause:    "the input's gain is too high, and the distortion costs words",
		Try:      "turning the gain down, or another --device",
	}
}

func perSecond(count int, elapsed Micros) float64 {
	return float64(count) * float64(second) / float64(elapsed)
}

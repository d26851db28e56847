// Package silero tells speech from other sound with the Silero VAD model.
package silero

import (
	"context"

	"captions/internal/engine/onnx"
)

// Frame is the number of 16 kHz samples judged at a time: 32 ms.
const Frame = 512

const (
	overlap   = 64 // samples of the previous frame that the model sees again
	stateSize = 128

	// The model misses quiet speech, so input is raised towards targetPeak.
	targetPeak = 0.25
	maxGain    = 30
	peakDecay  = 0.993 // per frame: the remembered peak halves in 3 s

	// Rumble hides speech from the model, so what lies below about 80 Hz is taken out.
	rumble = 0.03
	tiny   = 1e-20 // keeps the filters off subnormal numbers, which are slow

	// An empty room is not worth the model's time. After restAfter frames
	// without speech, those no louder than usual are only sampled.
	restAfter = 32
	restEvery = 4
	restBelow = 0.1 // probability of speech
	louder    = 1.5 // times the usual energy
)

// A Model is the loaded network, shared by its detectors.
type Model struct{ session *onnx.Session }

// Open loads the model. ONNX Runtime must have been started.
func Open(path string) (*Model, error) {
	session, err := onnx.Open(path, []string{"input", "state", "sr"}, []string{"output", "stateN"}, 1)
	if err != nil {
		return nil, err
	}
	return &Model{session}, nil
}

// Close frees the model.
func (m *Model) Close() error { return m.session.Close() }

// A Detector follows one stream of audio.
type Detector struct {
	session            *onnx.Session
	input, state, next []float32
	probability        []float32
	peak               float32
	low                [2]float32 // what each of two filters takes for rumble
	usual              float32    // energy of recent frames
	idle               int        // frames since the last that might have been speech
}

// NewDetector starts a stream.
func (m *Model) NewDetector() *Detector {
	return &Detector{
		session:     m.session,
		input:       make([]float32, overlap+Frame),
		state:       make([]float32, 2*stateSize),
		next:        make([]float32, 2*stateSize),
		probability: make([]float32, 1),
	}
}

// Speech returns the probability that the next Frame samples are speech.
func (d *Detector) Speech(frame []float32) (float32, error) {
	d.peak = max(d.peak*peakDecay, targetPeak/maxGain)
	var energy float32
	copy(d.input, d.input[Frame:])
	heard := d.input[overlap:]
	for i, v := range frame {
		for j := range d.low {
			d.low[j] += rumble*(v-d.low[j]) + tiny
			v -= d.low[j]
		}
		heard[i], d.peak, energy = v, max(d.peak, v, -v), energy+v*v
	}
	gain := max(1, targetPeak/d.peak)
	for i := range heard {
		heard[i] *= gain
	}
	steady := energy <= louder*d.usual
	d.usual += (energy - d.usual) / restAfter
	d.idle++
	if d.idle > restAfter && d.idle%restEvery != 0 && steady {
		return 0, nil
	}
	err := d.session.Run(context.Background(),
		[]onnx.Tensor{onnx.View(d.input, 1, len(d.input)), onnx.View(d.state, 2, 1, stateSize), onnx.Scalar(16000)},
		[]onnx.Tensor{onnx.View(d.probability, 1, 1), onnx.View(d.next, 2, 1, stateSize)})
	d.state, d.next = d.next, d.state
	if d.probability[0] >= restBelow {
		d.idle = 0
	}
	return d.probability[0], err
}

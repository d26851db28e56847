// Package voiceprint turns speech into a vector that is alike for the same
// voice, with Resemblyzer's encoder: three LSTM layers over mel frames, trained
// as in Wan et al., "Generalized End-to-End Loss for Speaker Verification" (2018).
package voiceprint

import (
	"context"
	"math"

	"captions/internal/engine/mel"
	"captions/internal/engine/onnx"
)

const (
	// size is the length of the network's vector, and of its layers.
	size  = 256
	bands = 40
	hop   = 160
	// level is the mean square to which speech is brought, -22 dBFS. The network takes power without a
	// logarithm, so another level is another voice. At its makers' least, -30, similar voices come out more alike.
	level = 0.0063
)

// A Model is the loaded network, shared by its encoders.
type Model struct{ session *onnx.Session }

// Open loads what Prepare wrote. ONNX Runtime must have been started.
func Open(path string) (*Model, error) {
	session, err := onnx.Open(path, []string{"mel"}, []string{"print"}, 1)
	if err != nil {
		return nil, err
	}
	return &Model{session}, nil
}

// Close frees the model.
func (m *Model) Close() error { return m.session.Close() }

// An Encoder serves one goroutine.
type Encoder struct {
	session *onnx.Session
	bank    *mel.Bank
	frames  []float32
}

// NewEncoder returns an encoder.
func (m *Model) NewEncoder() *Encoder { return &Encoder{session: m.session, bank: mel.NewBank(bands)} }

// Print returns the unit vector for 16 kHz speech, of any level and at best 1.6 s long.
func (e *Encoder) Print(pcm []float32) ([]float32, error) {
	vector, err := e.Embed(pcm, level)
	for i := range vector {
		vector[i] *= float32(math.Sqrt(1 - spectrumShare))
	}
	return appendSpectrum(vector, e.frames), err
}

// Embed returns the network's own unit vector for speech that is brought to a mean square.
func (e *Encoder) Embed(pcm []float32, meanSquare float64) ([]float32, error) {
	energy := 1e-12
	for _, v := range pcm {
		energy += float64(v * v)
	}
	gain := meanSquare * float64(len(pcm)) / energy
	e.frames = e.frames[:0]
	for centre := 0; centre < len(pcm); centre += hop {
		for _, power := range e.bank.Power(pcm, centre) {
			e.frames = append(e.frames, float32(gain*power))
		}
	}
	vector := make([]float32, size)
	return vector, e.session.Run(context.Background(),
		[]onnx.Tensor{onnx.View(e.frames, len(e.frames)/bands, 1, bands)}, []onnx.Tensor{onnx.View(vector, 1, size)})
}

// Package voiceprint turns speech into a vector that is alike for the same
// voice, with Resemblyzer's encoder: three LSTM layers over mel frames, trained
// as in Wan et al., "Generalized End-to-End Loss for Speaker Verification" (2018).
package voiceprint

import (
	"context"

	"captions/internal/engine/mel"
	"captions/internal/engine/onnx"
)

// Size is the length of a print.
const Size = 256

const (
	bands = 40
	hop   = 160
	// trainedPower is the mean square of the training audio, -30 dBFS. The
	// network takes power without a logarithm, so another level is another voice.
	trainedPower = 1e-3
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
	energy := 1e-12
	for _, v := range pcm {
		energy += float64(v * v)
	}
	gain := trainedPower * float64(len(pcm)) / energy
	e.frames = e.frames[:0]
	for centre := 0; centre < len(pcm); centre += hop {
		for _, power := range e.bank.Power(pcm, centre) {
			e.frames = append(e.frames, float32(gain*power))
		}
	}
	vector := make([]float32, Size)
	return vector, e.session.Run(context.Background(),
		[]onnx.Tensor{onnx.View(e.frames, len(e.frames)/bands, 1, bands)}, []onnx.Tensor{onnx.View(vector, 1, Size)})
}

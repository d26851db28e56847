// Package reply speaks to the servers that answer: a chat model, a speech
// synthesizer, or a Realtime server that is both. It stamps nothing but arrivals.
package reply

import (
	"bytes"
	"encoding/binary"
)

// An s16Decoder decodes a stream whose reads may split a sample.
type s16Decoder struct{ odd []byte }

func (d *s16Decoder) decode(data []byte) []float32 {
	data = append(d.odd, data...)
	pcm := make([]float32, len(data)/2)
	for i := range pcm {
		pcm[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / 32768
	}
	d.odd = bytes.Clone(data[2*len(pcm):])
	return pcm
}

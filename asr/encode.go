package asr

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"captions/asr/wire"
	"captions/transport"
)

// Decode reports whether m is JSON, and reads it. A field of an unexpected type
// is left unset, since servers reuse names across their kinds of message.
func Decode(m transport.Message, into any) bool {
	err := json.Unmarshal(m.Data, into)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// S16 encodes samples as little-endian 16-bit integers.
func S16(pcm []float32) []byte { return wire.AppendS16(make([]byte, 0, 2*len(pcm)), pcm) }

// F32 encodes samples as little-endian 32-bit floats from -1 to 1.
func F32(pcm []float32) []byte {
	data := make([]byte, 0, 4*len(pcm))
	for _, sample := range pcm {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(max(-1, min(1, sample))))
	}
	return data
}

// encodeJSON is for text and collections of it, which cannot fail to encode.
func encodeJSON[T string | []string | map[string]int](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

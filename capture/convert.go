package capture

import (
	"cmp"
	"math"
	"strings"
)

// A Converter turns audio that the caller pushes into mono at Rate. Unlike a Chunker, it keeps no times.
// The zero value takes mono s16le at Rate.
type Converter struct {
	codec     codec
	rest      []byte // of a frame that is not yet whole
	mixer     *mixer
	resampler *Resampler
}

// NewConverter returns a converter for a format. The encoding, which only Decode needs, is one of
// RawEncodings, or empty for s16le.
func NewConverter(format Format, encoding string) (*Converter, error) {
	if err := format.check(); err != nil {
		return nil, err
	}
	codec, err := pcmCodec(cmp.Or(strings.ToLower(encoding), defaultEncoding), format.Channels)
	if err != nil {
		return nil, err
	}
	return &Converter{codec: codec, mixer: newMixer(format), resampler: NewResampler(format.Rate, Rate)}, nil
}

func (c *Converter) prepare() {
	if c.mixer == nil {
		usual, _ := NewConverter(Format{Rate: Rate, Channels: 1}, "") // a format that cannot fail
		*c = *usual
	}
}

// Convert takes whole frames, and returns a new slice.
func (c *Converter) Convert(interleaved []float32) []float32 {
	c.prepare()
	return c.resampler.Process(c.mixer.mix(interleaved))
}

// Decode is Convert for encoded samples, which may be cut anywhere.
func (c *Converter) Decode(data []byte) []float32 {
	c.prepare()
	c.rest = append(c.rest, data...)
	whole := len(c.rest) - len(c.rest)%c.codec.bytes
	samples := c.codec.decode(nil, c.rest[:whole])
	c.rest = append(c.rest[:0], c.rest[whole:]...)
	for i, s := range samples {
		if !(math.Abs(float64(s)) <= maxFloat) { // true of NaN too
			samples[i] = 0
		}
	}
	return c.Convert(samples)
}

// Flush returns the few samples that resampling has held back.
func (c *Converter) Flush() []float32 {
	c.prepare()
	return c.resampler.Flush()
}

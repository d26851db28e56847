package engine

import (
	"cmp"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/engine/silero"
	"captions/settings"
)

const defaultMaxLag = 3 * time.Second

// StreamConfig holds one stream's settings; the options that concern a connection are ignored.
// Durations are rounded to the voice detector's frames. Under EndpointAuto, see endpoint.go.
type StreamConfig = asr.Options

// StreamConfigOf returns the speech settings.
func StreamConfigOf(set settings.Set) StreamConfig {
	return StreamConfig{
		Language: set.Language, Prompt: set.Prompt, EndpointSilence: set.EndpointSilence, EndpointAuto: set.EndpointAuto,
		MinSpeech: set.MinSpeech, SpeechPad: set.SpeechPad, VADThreshold: set.VADThreshold, MaxLag: set.MaxLag,
	}
}

const (
	frameSize   = silero.Frame
	frameLength = frameSize * time.Second / model.SampleRate
)

func samples(d time.Duration) int64 { return int64(d / (time.Second / model.SampleRate)) }
func duration(samples int64) time.Duration {
	return time.Duration(samples) * (time.Second / model.SampleRate)
}

func inEffect(c StreamConfig) StreamConfig {
	frames := func(d, least, most time.Duration) time.Duration { return min(max(d, least), most).Round(frameLength) }
	c.Language = cmp.Or(c.Language, "auto")
	c.EndpointSilence = frames(cmp.Or(c.EndpointSilence, settings.DefaultEndpointSilence),
		frameLength, settings.LongestEndpointSilence)
	if c.EndpointAuto { // it reads the early passes, which FinalsOnly does not make
		c.EndpointSilence, c.EndpointAuto = longestWait, !c.FinalsOnly
	}
	c.MinSpeech = frames(c.MinSpeech, frameLength, settings.LongestMinSpeech)
	c.SpeechPad = frames(c.SpeechPad, 0, settings.LongestSpeechPad)
	if !(c.VADThreshold > 0) {
		c.VADThreshold = settings.DefaultVADThreshold
	}
	c.VADThreshold = min(max(c.VADThreshold, 0.01), 0.99)
	c.MaxLag = max(cmp.Or(c.MaxLag, defaultMaxLag), 100*time.Millisecond)
	return c
}

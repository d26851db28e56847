package compat

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/capture"
	"captions/internal/deepgramapi"
	"captions/internal/engine"
)

// listenEncodings gives the raw encodings their names in package capture. The others carry a header.
var listenEncodings = map[string]string{
	"linear16": "s16le", "linear32": "f32le", "mulaw": "mulaw", "alaw": "alaw", "flac": "", "ogg-opus": "",
}

// lacking has the options that are refused if they are on: a client that went on without them would show what
// it meant to hide, or wait for what never comes.
var lacking = []string{
	"callback", "detect_entities", "diarize", "diarize_model", "multichannel", "profanity_filter", "redact",
	"replace", "search",
}

var keywordBoost = regexp.MustCompile(`:[-+]?[\d.]+$`)

// listenOptions are what the query of /v1/listen asks for.
type listenOptions struct {
	cfg engine.StreamConfig
	// encoding is empty for audio with a header.
	encoding                                   string
	format                                     capture.Format
	interim, punctuate, vadEvents, noEndpoints bool
	utteranceGap                               time.Duration
	warnings                                   []deepgramapi.Warning
}

func parseListenOptions(query url.Values, defaults engine.StreamConfig) (listenOptions, error) {
	o := listenOptions{format: capture.Format{Channels: 1}}
	spellings := slices.Clone(query["keyterm"])
	for _, keyword := range query["keywords"] {
		spellings = append(spellings, keywordBoost.ReplaceAllString(keyword, ""))
	}
	if slices.ContainsFunc(query["keywords"], keywordBoost.MatchString) {
		o.warn("keywords", "the words are used, but their boosts have no effect on this server")
	}
	languages := query["language"]
	if query.Get("language") == "multi" {
		languages, defaults.Language = nil, "auto"
	}
	o.cfg = hinted(defaults, slices.Concat(languages, query["language_hint"]), spellings)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if err := o.set(name, strings.ToLower(query.Get(name))); err != nil {
			return o, err
		}
	}
	if o.encoding != "" && o.format.Rate == 0 {
		return o, invalid("sample_rate", "audio without a header needs sample_rate, such as 16000")
	}
	return o, nil
}

func (o *listenOptions) warn(name, text string) {
	const most = 32 // they are repeated in every result
	if len(o.warnings) < most {
		o.warnings = append(o.warnings, deepgramapi.Warning{Parameter: name[:min(len(name), 64)], Message: text})
	}
}

func (o *listenOptions) set(name, value string) (err error) {
	number := func() int {
		n, bad := strconv.ParseUint(value, 10, 24)
		if bad != nil {
			err = invalid(name, "%s is %+.64q; give a whole number", name, value)
		}
		return int(n)
	}
	on := func() bool {
		if value != "true" && value != "false" {
			err = invalid(name, "%s is %+.64q; give true or false", name, value)
		}
		return value == "true"
	}
	switch name {
	case "model", "token", "language", "language_hint", "keyterm", "keywords":
	case "mip_opt_out": // no audio is kept either way
	case "encoding":
		var known bool
		if o.encoding, known = listenEncodings[value]; !known {
			return invalid(name, "encoding %+.64q is not offered; use one of %s, or none for audio in a container",
				value, strings.Join(slices.Sorted(maps.Keys(listenEncodings)), ", "))
		}
	case "sample_rate":
		o.format.Rate = number()
	case "channels":
		o.format.Channels = number()
	case "interim_results":
		o.interim = on()
	case "vad_events":
		o.vadEvents = on()
	case "punctuate":
		o.punctuate = on() || o.punctuate
	case "smart_format":
		if on() {
			o.punctuate = true
			o.warn(name, "the text has capitals and marks, but numbers and dates are as the model writes them")
		}
	case "utterance_end_ms":
		o.utteranceGap = time.Duration(number()) * time.Millisecond
	case "endpointing":
		if value == "true" || value == "false" {
			o.noEndpoints = !on()
		} else {
			o.cfg.EndpointSilence, o.cfg.EndpointAuto = time.Duration(max(1, number()))*time.Millisecond, false
		}
	default:
		if value == "false" || value == "" {
			return nil
		} else if slices.Contains(lacking, name) {
			return invalid(name, "this server cannot do %s; leave it out", name)
		}
		o.warn(name, noEffect(name))
	}
	return err
}

package asr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// CustomName is the name of the dialect that a Custom makes.
const CustomName = "custom"

// Custom describes a server's protocol: the config file's [custom] table.
//
// A path is in gjson's syntax. A condition is a path, which holds if its value
// is present and not false, null, 0 or "", or else "path == value". Messages
// may hold the placeholders {rate}, {language}, {model}, {prompt},
// {endpoint-silence-ms} and {key}.
type Custom struct {
	// Encoding is s16le (the default) or f32le, and Rate defaults to 16000.
	Encoding string `toml:"encoding"`
	Rate     int    `toml:"rate"`
	// Audio is a text message in which {audio} stands for base64. Empty means binary frames.
	Audio string `toml:"audio"`
	// MinChunk and MaxChunk are durations, such as "50ms".
	MinChunk string `toml:"min-chunk"`
	MaxChunk string `toml:"max-chunk"`
	// KeyHeader defaults to "Authorization: Bearer {key}", unless a message holds {key}.
	KeyHeader string `toml:"key-header"`

	// The messages to send: at the start, to force a final, at the end, and when idle.
	Open      string `toml:"open"`
	Flush     string `toml:"flush"`
	Close     string `toml:"close"`
	KeepAlive string `toml:"keep-alive"`
	// KeepAliveEvery defaults to "5s".
	KeepAliveEvery string `toml:"keep-alive-every"`
	// FlushSilence is a duration of silence to send to force a final, and at the end.
	FlushSilence string `toml:"flush-silence"`

	// Conditions: the server is ready for audio, a message is a partial (by
	// default any with text), is a final, or completes the answer to Close.
	Ready   string `toml:"ready"`
	Partial string `toml:"partial"`
	Final   string `toml:"final"`
	Done    string `toml:"done"`

	// Text is the path of the text, and FinalText of a final's whole text where it differs.
	Text      string `toml:"text"`
	FinalText string `toml:"final-text"`
	// TextMode is cumulative (the default) or delta.
	TextMode string `toml:"text-mode"`
	// Position is the path of a position in the audio, in PositionUnit: s (the
	// default), ms or samples. PositionMeans is word-end (the default) or consumed.
	Position      string `toml:"position"`
	PositionUnit  string `toml:"position-unit"`
	PositionMeans string `toml:"position-means"`
	// Words is the path of an array of timed words. WordText, WordStart and WordEnd are
	// paths within one, by default word, start and end. The times are in PositionUnit.
	Words     string `toml:"words"`
	WordText  string `toml:"word-text"`
	WordStart string `toml:"word-start"`
	WordEnd   string `toml:"word-end"`
	// Speaker is the path of a result's label for the voice, and WordSpeaker that within a word, by default speaker.
	Speaker     string `toml:"speaker"`
	WordSpeaker string `toml:"word-speaker"`
	// Sequence is the path of a number that rises by one with each result.
	Sequence string `toml:"sequence"`
	// Error is the path of an error's text. It is fatal unless the condition Retry holds.
	Error string `toml:"error"`
	Retry string `toml:"retry"`
}

var (
	placeholder  = regexp.MustCompile(`\{[a-z][a-z_-]*\}`)
	placeholders = []string{"{rate}", "{language}", "{model}", "{prompt}", "{endpoint-silence-ms}", "{key}"}
	headerLine   = regexp.MustCompile(`^([\w-]+): *([ -~]*)\{key\}$`)
)

// customProtocol is a Custom that has been checked, with its defaults filled in.
type customProtocol struct {
	Custom
	minChunk, maxChunk, keepAliveEvery, flushSilence time.Duration
}

// Dialect checks the description, and reports every mistake in it.
func (c Custom) Dialect() (Dialect, error) {
	p, err := c.check()
	if err != nil {
		return Dialect{}, err
	}
	d := Dialect{Name: CustomName, Rate: p.Rate, MinChunk: p.minChunk, MaxChunk: p.maxChunk}
	d.CanForce = p.Flush != "" || p.flushSilence > 0
	return Streaming(d, func() Adapter { return &custom{p: p} }), nil
}

// mistakes collects what is wrong with a Custom.
type mistakes []error

func (m *mistakes) add(key, format string, args ...any) {
	*m = append(*m, fmt.Errorf("[custom] %s %s", key, fmt.Sprintf(format, args...)))
}

// choice returns value in lower case, or the first choice if it is empty.
func (m *mistakes) choice(key, value string, choices ...string) string {
	chosen := cmp.Or(strings.ToLower(value), choices[0])
	if !slices.Contains(choices, chosen) {
		m.add(key, "is %q; use one of %s", value, strings.Join(choices, ", "))
	}
	return chosen
}

func (m *mistakes) duration(key, value string) time.Duration {
	d, err := time.ParseDuration(cmp.Or(value, "0"))
	if err != nil || d < 0 || d > time.Minute {
		m.add(key, `is %q; use a duration of at most a minute, such as "500ms"`, value)
	}
	return d
}

func (m *mistakes) message(key, text string, extra ...string) {
	known := append(extra, placeholders...)
	for _, name := range placeholder.FindAllString(text, -1) {
		if !slices.Contains(known, name) {
			m.add(key, "holds %s; the placeholders are %s", name, strings.Join(known, ", "))
		}
	}
}

func (m *mistakes) path(key, path string) {
	if strings.HasPrefix(path, "$") || strings.HasPrefix(path, ".") || strings.Contains(path, "[0]") {
		m.add(key, `is %q; write a path with dots alone, such as "results.0.text"`, path)
	}
}

func (m *mistakes) condition(key, condition string) {
	path, _, _ := splitCondition(condition)
	m.path(key, path)
	if condition != "" && (path == "" || strings.Contains(path, "=") && !strings.Contains(path, "(")) {
		m.add(key, `is %q; write a path, or a comparison such as "type == final"`, condition)
	}
}

func (c Custom) check() (customProtocol, error) {
	var m mistakes
	c.Encoding = m.choice("encoding", c.Encoding, "s16le", "f32le")
	c.TextMode = m.choice("text-mode", c.TextMode, "cumulative", "delta")
	c.PositionUnit = m.choice("position-unit", c.PositionUnit, "s", "ms", "samples")
	c.PositionMeans = m.choice("position-means", c.PositionMeans, "word-end", "consumed")
	c.Rate = cmp.Or(c.Rate, usualRate)
	if c.Rate < 8000 || c.Rate > 48000 {
		m.add("rate", "is %d; use 8000 to 48000 (Hz)", c.Rate)
	}
	if c.Text == "" {
		m.add("text", `is missing; give the path of the text in the server's messages, `+
			`such as "result.text" (--dump-wire shows them)`)
	}
	if c.Final == "" {
		m.add("final", `is missing; give the condition that marks a final, such as "is_final" or "type == final"`)
	}
	if c.Words == "" && c.WordText+c.WordStart+c.WordEnd+c.WordSpeaker != "" {
		m.add("words", `is missing; give the path of the array of words, such as "result.words"`)
	}
	c.WordText, c.WordStart, c.WordEnd = cmp.Or(c.WordText, "word"), cmp.Or(c.WordStart, "start"), cmp.Or(c.WordEnd, "end")
	c.WordSpeaker = cmp.Or(c.WordSpeaker, "speaker")
	if c.Audio != "" && strings.Count(c.Audio, "{audio}") != 1 {
		m.add("audio", "must hold {audio} once; leave it out to send binary frames")
	}
	if c.KeyHeader == "" && !c.uses("{key}") {
		c.KeyHeader = "Authorization: Bearer {key}"
	}
	if c.KeyHeader != "" && !headerLine.MatchString(c.KeyHeader) {
		m.add("key-header", `must end in {key}, as in "X-Api-Key: {key}"; the key itself does not belong here`)
	}
	m.message("audio", c.Audio, "{audio}")
	m.message("open", c.Open)
	m.message("flush", c.Flush)
	m.message("close", c.Close)
	m.message("keep-alive", c.KeepAlive)
	m.condition("ready", c.Ready)
	m.condition("partial", c.Partial)
	m.condition("final", c.Final)
	m.condition("done", c.Done)
	m.condition("retry", c.Retry)
	m.path("text", c.Text)
	m.path("final-text", c.FinalText)
	m.path("position", c.Position)
	m.path("words", c.Words)
	m.path("word-text", c.WordText)
	m.path("word-start", c.WordStart)
	m.path("word-end", c.WordEnd)
	m.path("speaker", c.Speaker)
	m.path("word-speaker", c.WordSpeaker)
	m.path("sequence", c.Sequence)
	m.path("error", c.Error)
	p := customProtocol{
		Custom: c, minChunk: m.duration("min-chunk", c.MinChunk), maxChunk: m.duration("max-chunk", c.MaxChunk),
		keepAliveEvery: cmp.Or(m.duration("keep-alive-every", c.KeepAliveEvery), 5*time.Second),
		flushSilence:   m.duration("flush-silence", c.FlushSilence),
	}
	if p.maxChunk > 0 && p.minChunk > p.maxChunk {
		m.add("min-chunk", "is above max-chunk; swap them")
	}
	return p, errors.Join(m...)
}

// uses reports whether any message holds a placeholder.
func (c Custom) uses(name string) bool {
	return strings.Contains(c.Audio+c.Open+c.Flush+c.Close+c.KeepAlive, name)
}

package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/internal/suggest"
	"captions/transport"
)

// A kind reads and describes one sort of value.
type kind struct {
	unit, limits string
	choices      []string
	// repeats means that it holds one value a line.
	repeats bool
	// parse stores a value and returns it in its one canonical spelling.
	parse func(v *Values, text string) (string, error)
	// public removes what must not be stored or shown.
	public func(text string) string
}

// orZero also accepts 0, which leaves the choice to the program.
func (k kind) orZero() kind {
	parse := k.parse
	k.limits = "0, or " + k.limits
	k.parse = func(v *Values, text string) (string, error) {
		canonical, err := parse(v, text)
		if errors.Is(err, errZero) {
			err = nil
		}
		return canonical, err
	}
	return k
}

var errZero = errors.New("0 is too small")

// ranged builds a kind for values between low and high.
func ranged[T cmp.Ordered](unit string, low, high T, read func(string) (T, error), format func(T) string, field func(*Values) *T) kind {
	limits := format(low) + " to " + format(high)
	return kind{unit: unit, limits: limits, parse: func(v *Values, text string) (string, error) {
		value, err := read(text)
		if err != nil {
			return "", err
		}
		*field(v) = value
		var zero T
		switch {
		case value >= low && value <= high:
			return format(value), nil
		case value == zero:
			return format(value), fmt.Errorf("%w; give %s", errZero, limits)
		}
		return "", fmt.Errorf("out of range; give %s", limits)
	}}
}

func integer(unit string, low, high int, field func(*Values) *int) kind {
	return ranged(unit, low, high, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, fmt.Errorf("not a whole number; give %d to %d", low, high)
		}
		return n, nil
	}, strconv.Itoa, field)
}

func number(low, high float64, field func(*Values) *float64) kind {
	return ranged("number", low, high, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return 0, errors.New("not a number; write it like 0.5")
		}
		return x, nil
	}, formatFloat, field)
}

func formatFloat(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

func duration(low, high time.Duration, field func(*Values) *time.Duration) kind {
	return ranged("duration", low, high, ParseDuration, time.Duration.String, field)
}

// ParseDuration is time.ParseDuration in any case, with or without a space before the unit.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err == nil {
		return d, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return 0, fmt.Errorf("the unit is missing; write %sms or %ss", text, text)
	}
	return 0, errors.New("not a duration; write it like 500ms or 1.5s")
}

// A Blocksize is given in frames or as a duration. With neither, the host chooses.
type Blocksize struct {
	Frames   int
	Duration time.Duration
}

func blocksize(field func(*Values) *Blocksize) kind {
	frames := integer("", 16, 192000, func(v *Values) *int { return &field(v).Frames }).orZero()
	length := duration(ms, 2*time.Second, func(v *Values) *time.Duration { return &field(v).Duration }).orZero()
	return kind{unit: "frames or duration", limits: "0, 16 to 192000 frames, or 1ms to 2s", parse: func(v *Values, text string) (string, error) {
		*field(v) = Blocksize{}
		if _, err := strconv.Atoi(text); err == nil {
			return frames.parse(v, text)
		}
		return length.parse(v, text)
	}}
}

var ratePattern = regexp.MustCompile(`(?i)^([0-9]+(?:\.[0-9]+)?) ?([kmg]?)(?:bit(?:/s)?|(?-i:b)ps)?$`)

func bitRate(field func(*Values) *int64) kind {
	read := func(text string) (int64, error) {
		match := ratePattern.FindStringSubmatch(text)
		if match == nil {
			return 0, errors.New("not a rate; write it like 500kbit or 2Mbit")
		}
		value, err := strconv.ParseFloat(match[1], 64)
		return int64(value * map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[strings.ToLower(match[2])]), err
	}
	return ranged("bit/s", 8000, 10e9, read, FormatRate, field).orZero()
}

// FormatRate spells a bit rate as --net-rate reads it.
func FormatRate(rate int64) string {
	switch {
	case rate == 0:
		return "0"
	case rate >= 1e6:
		return formatFloat(float64(rate)/1e6) + "Mbit"
	}
	return formatFloat(float64(rate)/1e3) + "kbit"
}

func text(field func(*Values) *string) kind {
	return kind{unit: "text", parse: func(v *Values, text string) (string, error) {
		*field(v) = text
		return text, nil
	}}
}

func path(field func(*Values) *string) kind {
	k := text(field)
	k.unit = "path"
	return k
}

var fileEnding = regexp.MustCompile(`\.[a-z]{3,5}$`)

// MayBeKey reports whether what was given as the name of a key's file may be
// the key itself: there is no such file, and it does not end like one.
func MayBeKey(path string) bool {
	_, err := os.Stat(path)
	return path != "" && err != nil && !fileEnding.MatchString(path)
}

func keyFile(field func(*Values) *string) kind {
	k := path(field)
	k.public = func(text string) string {
		if MayBeKey(text) {
			return "(hidden)"
		}
		return text
	}
	return k
}

var variablePattern = regexp.MustCompile(`^([A-Z_][A-Z0-9_]*)?$`)

// variable is strict so that a key given by mistake is not kept as a name.
func variable(field func(*Values) *string) kind {
	return kind{unit: "name", parse: func(v *Values, text string) (string, error) {
		if !variablePattern.MatchString(text) {
			return "", errors.New("give the name of a variable in capitals, not its value")
		}
		*field(v) = text
		return text, nil
	}, public: func(text string) string {
		if !variablePattern.MatchString(text) {
			return "(hidden)"
		}
		return text
	}}
}

func server(field func(*Values) *string) kind {
	k := text(field)
	k.unit = "address"
	k.public = func(text string) string {
		if u, err := transport.ParseURL(text); err == nil {
			return transport.Redact(u)
		}
		// A command's arguments, or the rest of a broken address, may hold a key.
		if end := strings.IndexAny(text, " ?#"); end >= 0 {
			text = text[:end] + " …"
		}
		return text[strings.LastIndex(text, "@")+1:]
	}
	return k
}

func choice(field func(*Values) *string, choices ...string) kind {
	return kind{unit: "choice", limits: strings.Join(choices, ", "), choices: choices, parse: func(v *Values, text string) (string, error) {
		text = strings.ToLower(text)
		if !slices.Contains(choices, text) {
			return "", errors.New(suggest.Hint(text, choices))
		}
		*field(v) = text
		return text, nil
	}}
}

func boolean(field func(*Values) *bool) kind {
	return kind{unit: UnitSwitch, choices: []string{"false", "true"}, parse: func(v *Values, text string) (string, error) {
		switch strings.ToLower(text) {
		case "true", "on", "yes", "1":
			*field(v) = true
		case "false", "off", "no", "0":
			*field(v) = false
		default:
			return "", errors.New("give true or false")
		}
		return strconv.FormatBool(*field(v)), nil
	}}
}

// The units of settings whose flags behave specially.
const (
	UnitSwitch  = "switch"
	UnitHeaders = "header"
)

var headerPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]+ *:[^\x00-\x1f]*$`)

// headers holds one header a line.
func headers(field func(*Values) *string) kind {
	return kind{unit: UnitHeaders, repeats: true, parse: func(v *Values, text string) (string, error) {
		for line := range strings.Lines(text) {
			if !headerPattern.MatchString(strings.TrimSpace(line)) {
				return "", errors.New("write each header as 'Name: value'")
			}
		}
		*field(v) = text
		return text, nil
	}, public: func(text string) string {
		if text == "" {
			return ""
		}
		return "(hidden)"
	}}
}

// HTTPHeader returns the headers of --header.
func (v Values) HTTPHeader() http.Header {
	header := http.Header{}
	for line := range strings.Lines(v.Header) {
		name, value, _ := strings.Cut(line, ":")
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header
}

package settings

import (
	"fmt"
	"strconv"
	"strings"
)

// Speakers says who tells voices apart. With neither field set, labels that a server gives unasked are still kept.
type Speakers struct {
	// Local means this program does. Count is then the number of speakers, or 0 if that is to be found.
	Local bool
	Count int
	// Server means the server is asked to.
	Server bool
}

// MostSpeakers is the largest Speakers.Count, and the most voices that are told apart.
const MostSpeakers = 32

func speakers(field func(*Values) *Speakers) kind {
	limits := fmt.Sprintf("off, auto, server, or 1 to %d", MostSpeakers)
	return kind{unit: "text", limits: limits, parse: func(v *Values, text string) (string, error) {
		text = strings.ToLower(text)
		count, err := strconv.Atoi(text)
		switch {
		case text == "off", text == "auto", text == "server":
			*field(v) = Speakers{Local: text == "auto", Server: text == "server"}
			return text, nil
		case err != nil || count < 1 || count > MostSpeakers:
			return "", fmt.Errorf("give %s", limits)
		}
		*field(v) = Speakers{Local: true, Count: count}
		return strconv.Itoa(count), nil
	}}
}

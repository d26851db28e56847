package transport

import (
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const hidden = "REDACTED"

// A key can go by any name, so only these parameters and headers are ever shown.
var (
	harmlessParameters = strings.Fields(`api-version channels deployment diarize encoding endpointing format
		format_turns intent interim_results keyterm keyterms_prompt keywords lang language max_turn_silence
		min_turn_silence model no_delay numerals profanity_filter punctuate region sample_rate smart_format
		speech_model tier utterance_end_ms vad_events version`)
	harmlessHeaders = strings.Fields(`accept accept-encoding accept-language content-type openai-beta user-agent`)
)

var parameterName = regexp.MustCompile(`^[\w.%-]+$`)

// readParameter returns one part of a query as it may be shown, and the text that this hides.
func readParameter(part string) (shown, secret string) {
	name, value, _ := strings.Cut(part, "=")
	switch {
	// Some servers also split at a semicolon, and a second question mark is a common slip.
	case slices.Contains(harmlessParameters, strings.ToLower(name)) && !strings.ContainsAny(unescape(value), ";?=&"):
		return name + "=" + url.QueryEscape(unescape(value)), ""
	case strings.Trim(value, "=") == "" || !parameterName.MatchString(name):
		return hidden, part // a bare key, perhaps with base64's padding
	}
	return name + "=" + hidden, value
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func splitAt(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// Redact returns u without its user and fragment, and with only those values
// of its query that are known to be harmless.
func Redact(u *url.URL) string {
	clean := *u
	clean.User, clean.Fragment = nil, ""
	parts := splitAt(u.RawQuery, "&")
	for i, part := range parts {
		parts[i], _ = readParameter(part)
	}
	slices.SortStableFunc(parts, func(a, b string) int {
		nameA, _, _ := strings.Cut(a, "=")
		nameB, _, _ := strings.Cut(b, "=")
		return strings.Compare(nameA, nameB)
	})
	clean.RawQuery = strings.Join(parts, "&")
	return clean.String()
}

// WithoutURL strips the URL that net/http puts into its errors.
func WithoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// Scrubber returns a function that removes the target's credentials, and any
// others given, from text: a server may quote a key when it refuses it.
func (t Target) Scrubber(secrets ...string) func(string) string {
	var spellings []string
	for _, secret := range slices.Concat(secrets, t.headerSecrets(), t.addressSecrets()) {
		// Anything shorter, or a switch's value, would garble ordinary words.
		if len(secret) < 4 || secret == "true" || secret == "false" {
			continue
		}
		quoted, _ := json.Marshal(secret) // a string always has a JSON form
		spellings = append(spellings,
			secret, url.QueryEscape(secret), string(quoted[1:len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`))
	}
	// Longest first, in case one holds another.
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, hidden)
	}
	return strings.NewReplacer(pairs...).Replace
}

func (t Target) headerSecrets() (secrets []string) {
	for name, values := range t.Header {
		if slices.Contains(harmlessHeaders, strings.ToLower(name)) {
			continue
		}
		for _, item := range splitAt(strings.Join(values, ","), ";,") {
			// The words before the last name a scheme, such as Bearer.
			if words := strings.Fields(item); len(words) > 0 {
				last := words[len(words)-1]
				_, value, _ := strings.Cut(last, "=")
				secrets = append(secrets, last, strings.Trim(value, `"`))
			}
		}
	}
	return secrets
}

func (t Target) addressSecrets() (secrets []string) {
	if t.URL == nil {
		return nil
	}
	if user := t.URL.User; user != nil {
		password, _ := user.Password()
		if password == "" {
			password = user.Username()
		}
		secrets = append(secrets, password, strings.TrimPrefix(t.header().Get("Authorization"), "Basic "))
	}
	query := t.URL.RawQuery + "&" + t.URL.Fragment
	for _, part := range slices.Concat(splitAt(query, "&"), splitAt(query, "&;?")) {
		_, secret := readParameter(part)
		// A dialect that adds parameters gives a bare key an equals sign.
		secrets = append(secrets, secret, unescape(secret), unescape(strings.TrimRight(secret, "=")))
	}
	return secrets
}

package asr

import (
	"maps"
	"net/http"
	"net/url"

	"captions/transport"
)

// setKey adds an Authorization header, if there is a key.
func setKey(target *transport.Target, scheme, key string) {
	setHeader(target, "Authorization", scheme, key)
}

func setHeader(target *transport.Target, name, prefix, key string) {
	if key != "" {
		header := http.Header{}
		maps.Copy(header, target.Header) // other sessions share the caller's
		header.Set(name, prefix+key)
		target.Header = header
	}
}

// setDefaults gives the address a path and parameters, where the user's has
// none of its own. It returns the parameters in effect.
func setDefaults(target *transport.Target, path string, defaults url.Values) url.Values {
	if target.URL == nil {
		return defaults
	}
	u := *target.URL
	if u.Path == "" || u.Path == "/" {
		u.Path = path
	}
	query := u.Query()
	for name, values := range defaults {
		if !query.Has(name) && len(values) > 0 && values[0] != "" {
			query[name] = values
		}
	}
	u.RawQuery = query.Encode()
	target.URL = &u
	return query
}

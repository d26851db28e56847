package servers

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"captions/settings"
	"captions/transport"
)

// vendorKeys are the variables that hosted services document. Each goes to its own host only.
var vendorKeys = map[string]string{
	"api.deepgram.com":            "DEEPGRAM_API_KEY",
	"api.openai.com":              "OPENAI_API_KEY",
	"streaming.assemblyai.com":    "ASSEMBLYAI_API_KEY",
	"streaming.eu.assemblyai.com": "ASSEMBLYAI_API_KEY",
}

func key(set settings.Set, target transport.Target, variable string) (string, error) {
	switch {
	case set.KeyFile != "":
		return ReadKey(set.KeyFile)
	case set.KeyEnv != "" && os.Getenv(set.KeyEnv) == "":
		return "", errors.New("the variable that --key-env names is not set; export it, or use --key-file")
	case set.KeyEnv != "":
		variable = set.KeyEnv
	case target.URL != nil && os.Getenv(variable) == "":
		variable = vendorKeys[target.URL.Hostname()]
	}
	return strings.TrimSpace(os.Getenv(variable)), nil
}

// assignedKey matches NAME=key, but not the padding that ends a key in base64.
var assignedKey = regexp.MustCompile(`^(export\s+)?[A-Za-z_]\w*\s*=\s*[^=\s]`)

// ReadKey reads a file that holds one key or token. Its errors quote neither
// the file's text nor a path that may be the key itself.
func ReadKey(path string) (string, error) {
	text, err := readKeyFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && settings.MayBeKey(path) {
		return "", fmt.Errorf("cannot read the key's file: %w; give the name of a file that holds the key, "+
			"not the key itself", failure.Err)
	}
	const quotes = "\"'`“”‘’"
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read the key: %w", err)
	case assignedKey.MatchString(text):
		return "", fmt.Errorf("%s has NAME= before the key; leave only the key in it", path)
	case strings.Trim(text, quotes) != text:
		return "", fmt.Errorf("%s has quotes around the key; leave only the key in it", path)
	case len(strings.Fields(text)) != 1:
		return "", fmt.Errorf("%s must hold the key and nothing else", path)
	}
	return text, nil
}

func readKeyFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), 16<<10))
	return strings.TrimSpace(string(data)), err
}

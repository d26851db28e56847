package servers

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"captions/settings"
	"captions/transport"
)

// vendorKeys are the variables that hosted services document. Each goes to its own host only.
var vendorKeys = map[string]string{
	"api.deepgram.com":         "DEEPGRAM_API_KEY",
	"api.openai.com":           "OPENAI_API_KEY",
	"streaming.assemblyai.com": "ASSEMBLYAI_API_KEY",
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

// ReadKey reads a file that holds one key or token.
func ReadKey(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the key: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), 16<<10))
	if err != nil {
		return "", fmt.Errorf("cannot read the key: %w", err)
	}
	words := strings.Fields(string(data))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold the key and nothing else", path)
	}
	return words[0], nil
}

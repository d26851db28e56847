package servers

import (
	"strings"

	"github.com/mattn/go-shellwords"
)

// splitCommand splits as a Unix shell does, except that on Windows a backslash belongs to a path and escapes nothing.
func splitCommand(line, goos string) ([]string, error) {
	if goos != "windows" {
		return shellwords.Parse(line)
	}
	words, err := shellwords.Parse(strings.ReplaceAll(line, `\`, "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", `\`)
	}
	return words, err
}

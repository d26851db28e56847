package released_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var commands = []string{
	"", "completion bash", "completion fish", "completion powershell", "completion zsh", "demo", "devices", "doctor",
	"live", "probe", "replay", "report", "runs", "runs compare", "runs export", "runs list", "runs prune", "runs rm",
	"runs rules", "runs show", "serve", "settings", "setup", "transcribe", "tune", "turns", "turns budget",
	"turns live", "turns replay", "turns report",
}

// flagLine matches a flag in the help: its letter, name, type, and the mark of a value that may be left out.
var flagLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(?: ([^\s\[]+))?(\[=\S+\])?  `)

func TestCommandsKeepTheirFlags(t *testing.T) {
	t.Parallel()
	var facts []string
	asked := map[string]bool{}
	for _, name := range commands {
		words := strings.Fields(name)
		title := strings.TrimSpace("captions " + name)
		help := output(t, append(words, "--help")...)
		if !strings.Contains(help, "\n  "+title) {
			t.Errorf("there is no command %q", title)
		}
		for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
			letter, flag, kind, optional := match[1], match[2], match[3], match[4] != ""
			subject := title + " " + flag
			facts = append(facts, subject+" = "+describeValue(kind, optional))
			if letter != "" {
				facts = append(facts, subject+" is also "+letter)
			}
			// A setting has the same choices everywhere, but each command has its own formats.
			if kind == "choice" && (flag == "--format" || !asked[flag]) {
				asked[flag] = true
				for _, choice := range choices(t, words, flag) {
					facts = append(facts, choiceFact(subject, flag, choice))
				}
			}
		}
	}
	checkPins(t, "flags", facts)
}

func describeValue(kind string, optional bool) string {
	switch {
	case kind == "":
		return "no value"
	case optional:
		return "optional " + kind
	}
	return kind
}

func choiceFact(subject, flag, choice string) string {
	if flag != "--format" {
		subject = flag
	}
	return fmt.Sprintf("%s takes %s", subject, choice)
}

// choices asks for a flag's values as a shell would.
func choices(t *testing.T, words []string, flag string) (values []string) {
	for line := range strings.Lines(output(t, slices.Concat([]string{"__complete"}, words, []string{flag, ""})...)) {
		if !strings.HasPrefix(line, ":") {
			values = append(values, strings.Fields(line)[0])
		}
	}
	return values
}

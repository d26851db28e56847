package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"captions/internal/cli"
)

func TestDoctorTakesEveryFlagOfLive(t *testing.T) {
	flagsOf := func(command string) []string {
		var help strings.Builder
		if code := cli.Main([]string{command, "--help"}, nil, &help, &help); code != 0 {
			t.Fatalf("%s --help exited with %d", command, code)
		}
		return regexp.MustCompile(`(?m)^ +(-\w, )?--[\w-]+`).FindAllString(help.String(), -1)
	}
	if live, doctor := flagsOf("live"), flagsOf("doctor"); len(live) < 40 || !slices.Equal(live, doctor) {
		t.Errorf("live has\n%q and doctor\n%q", live, doctor)
	}
}

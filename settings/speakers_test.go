package settings

import (
	"strings"
	"testing"
)

func TestSpeakers(t *testing.T) {
	for text, want := range map[string]Speakers{
		"off": {}, "Auto": {Local: true}, "2": {Local: true, Count: 2}, "server": {Server: true},
	} {
		if set, err := Default().With("speakers", text); err != nil || set.Speakers != want {
			t.Errorf("%s: got %+v, %v", text, set.Speakers, err)
		}
	}
	for _, text := range []string{"0", "33", "two", "1.5"} {
		if _, err := Default().With("speakers", text); err == nil || !strings.Contains(err.Error(), "1 to 32") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

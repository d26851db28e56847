package settings

import (
	"slices"
	"testing"
)

func TestDevices(t *testing.T) {
	for text, want := range map[string][]NamedDevice{
		"":                                {{}},
		"CARD=USB, left":                  {{Device: "CARD=USB, left"}},
		"hw:CARD=USB,DEV=0\r\n\r\nsystem": {{Device: "hw:CARD=USB,DEV=0"}, {Device: "system"}},
		"Lee, Ann = hw:CARD=A\n主持人=2":     {{"Lee, Ann", "hw:CARD=A"}, {"主持人", "2"}},
	} {
		set, err := Default().With("device", text)
		if got := set.Devices(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"usb\nUSB", "A=1\na=2", "A\x1b[2J=1\n2", "1\n2\n3\n4\n5\n6\n7\n8\n9"} {
		if _, err := Default().With("device", text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestConfigFileListsDevices(t *testing.T) {
	set := mustLoad(t, t.TempDir(), `device = ["Host=USB, left", "system"]`)
	if got := set.Devices(); !slices.Equal(got, []NamedDevice{{"Host", "USB, left"}, {"", "system"}}) {
		t.Errorf("%q", got)
	}
}

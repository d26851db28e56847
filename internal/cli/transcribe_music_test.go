package cli

import (
	"testing"

	"captions/ledger"
	"captions/settings"
)

func TestMusicAloneIsNoFailureOfOurOwnRecognizer(t *testing.T) {
	for server, fails := range map[string]bool{settings.Builtin: false, "ws://example.org": true} {
		run := &ledger.Run{Header: ledger.Header{Server: server}}
		run.Summary.UncaptionedSpeech = 8000
		if err := leftOut(run); (err != nil) != fails {
			t.Errorf("%s: %v", server, err)
		}
	}
}

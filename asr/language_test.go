package asr_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"captions/asr"
	"captions/asr/asrtest"
)

// The stand-ins fail the test on a language, prompt or model in a form that the real server does not take.
func TestALanguageIsPutInTheServersOwnForm(t *testing.T) {
	// For each setting, what is in effect at Deepgram, at AssemblyAI, with OpenAI's present models, and with Whisper.
	for setting, want := range map[string][5]string{
		"en-US":     {"en", "en-US", "en", "en", "en"},
		"zh-Hant":   {"zh", "zh-Hant", "auto", "zh", "zh"},
		"DE":        {"de", "de", "auto", "de", "de"},
		"zh,en":     {"zh", "auto", "auto", "zh,en", "auto"},
		"auto-Hant": {"de", "auto", "auto", "auto", "auto"},
	} {
		column := map[string]int{
			"deepgram": 1, "assemblyai": 2, "openai-realtime": 3, "openai-http": 3,
			"whisperlive": 4, "whisperlivekit": 4, "whisperlivekit-http": 4, "whisper.cpp": 4, "speech-to-speech": 4,
		}
		t.Run(setting, func(t *testing.T) {
			eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
				options := usual
				options.Language, options.Prompt = setting, "Ada Lovelace, 通义"
				r := open(t, s.Dialect, s.Start(t, asrtest.Options{Speaks: want[0]}).Target(), options)
				r.say(1, 2)
				wantFinals(t, r.finish(), "w1 w2")
				if got := r.Info().Effective["language"]; column[s.Name] > 0 && got != want[column[s.Name]] {
					t.Errorf("%q is recorded as in effect, want %q", got, want[column[s.Name]])
				}
			})
		})
	}
}

func standIn(name string) asrtest.StandIn {
	return asrtest.StandIns[slices.IndexFunc(asrtest.StandIns, func(s asrtest.StandIn) bool { return s.Name == name })]
}

func TestEachModelGetsWhatItTakes(t *testing.T) {
	for _, c := range []struct {
		server, model, language, sent string
		prompted                      bool
	}{
		{"openai-http", "", "en", "gpt-transcribe", true},
		{"openai-http", "gpt-4o-transcribe-diarize", "en", "gpt-4o-transcribe-diarize", false},
		{"openai-realtime", "", "en", "gpt-transcribe", true},
		{"openai-realtime", "whisper-1", "en", "whisper-1", true},
		{"openai-realtime", "gpt-live-transcribe", "en", "gpt-live-transcribe", true},
		{"openai-realtime", "gpt-realtime-whisper", "en", "gpt-realtime-whisper", false},
		{"assemblyai", "", "ja", "whisper-rt", false},
		{"assemblyai", "", "pt-BR", "universal-streaming-multilingual", true},
		{"deepgram", "nova-3-medical", "auto", "nova-3-medical", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, options := standIn(c.server), usual
			options.Model, options.Language, options.Prompt = c.model, c.language, "Ada"
			r := open(t, s.Dialect, s.Start(t, asrtest.Options{}).Target(), options)
			r.say(1)
			r.pause(1500 * ms)
			r.say(2)
			wantFinals(t, r.finish(), "w1", "w2")
			if _, prompted := r.Info().Effective["prompt"]; r.Info().Model != c.sent || prompted != c.prompted {
				t.Errorf("%+v: in effect are %v", c, r.Info().Effective)
			}
		})
	}
}

func TestALanguageThatTheModelLacksIsRefusedWithTheReason(t *testing.T) {
	for _, c := range [][4]string{
		{"assemblyai", "universal-streaming-multilingual", "zh", "has no zh; drop --model"},
		{"deepgram", "", "xx", "No such model/language/tier"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := standIn(c[0])
			_, err := s.Dialect.Open(t.Context(), s.Start(t, asrtest.Options{}).Target(), asr.Options{Model: c[1], Language: c[2]})
			if !asr.Fatal(err) || !strings.Contains(err.Error(), c[3]) {
				t.Errorf("%s gave %v", c[0], err)
			}
		})
	}
}

func TestATurnThatIsNeverFormattedStillEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := asrtest.AssemblyAI.Start(t, asrtest.Options{Tamper: func(message string) []string {
			if strings.Contains(message, `"turn_is_formatted":true`) {
				return nil
			}
			return []string{message}
		}})
		r := open(t, asr.AssemblyAI, server.Target(), usual)
		r.say(1)
		r.say(2)
		r.pause(3000 * ms)
		r.say(3)
		events := r.finish()
		got := wantFinals(t, events, "w1", "w2", "w3")
		if len(ofKind(events, asr.Notice)) > 0 || got[0].Result.Error != "" || got[2].At.Sub(got[1].At) < 1500*ms {
			t.Errorf("got %+v", got)
		}
	})
}

func TestVoskInCppAtItsDefaultRateIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := standIn("vosk-cpp").Start(t, asrtest.Options{Tamper: func(message string) []string {
			if strings.Contains(message, "w5") && strings.Contains(message, "alternatives") { // at 8 kHz, times double
				message = `{"result":[{"word":"noise","start":1,"end":4}],"text":"noise"}`
			}
			return []string{message}
		}})
		r := open(t, asr.Vosk, server.Target(), usual)
		r.say(1, 2, 3, 4, 5)
		r.pause(500 * ms)
		r.wait()
		if err := r.Err(); !asr.Fatal(err) || !strings.Contains(err.Error(), "VOSK_SAMPLE_RATE=16000") {
			t.Errorf("got %v", err)
		}
	})
}

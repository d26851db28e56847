package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"captions/internal/finetime"
	"captions/internal/glossary"
	"captions/internal/input"
	"captions/internal/report"
	"captions/internal/translate"
	"captions/live"
)

const (
	off            = "off"
	sampleSentence = "The morning train was late again."
	// A line that takes slowTranslation falls behind running speech.
	slowTranslation, translationTimeout = 3 * time.Second, 30 * time.Second
)

// Judge returns the finding of a check that either works or says why not.
func Judge(check string, err error, evidence, remedy string) Finding {
	if err != nil {
		return Finding{check, Fail, err.Error(), remedy}
	}
	return Finding{Check: check, Verdict: OK, Evidence: evidence}
}

// examineFile stands in for the checks of the microphone.
func examineFile(o live.Options) Finding {
	if o.Input == "-" {
		return skipped("stdin is not read", "input")[0]
	}
	fixture, err := input.FindFixture(o.Input)
	if err != nil {
		return Judge("input", err, "", "name another file with --input")
	}
	file, err := fixture.Open(input.FileConfig(o.Config))
	if err != nil {
		return Judge("input", err, "", "name another file with --input")
	}
	defer file.Close()
	format := file.Format()
	return Judge("input", nil, fmt.Sprintf("%s, %d Hz, %d-channel", o.Input, format.Rate, format.Channels), "")
}

// features run beside the recognizer. Each is checked alone, so that its fault does not pass for the server's.
var features = []struct {
	setting string
	examine func(context.Context, *live.Client, live.Options) []Finding
}{{"speakers", examineSpeakers}, {"translate", examineTranslation}}

// examineFeatures also returns o without the features that failed. The others count in the headroom.
func examineFeatures(ctx context.Context, client *live.Client, o live.Options) (findings []Finding, _ live.Options) {
	for _, feature := range features {
		if o.Config.Text(feature.setting) == off {
			continue
		}
		alone := o
		for _, other := range features {
			if other.setting != feature.setting {
				alone.Config, _ = alone.Config.With(other.setting, off)
			}
		}
		found := feature.examine(ctx, client, alone)
		if slices.ContainsFunc(found, func(f Finding) bool { return f.Verdict == Fail }) {
			o.Config, _ = o.Config.With(feature.setting, off)
		}
		findings = append(findings, found...)
	}
	return findings, o
}

func examineSpeakers(ctx context.Context, client *live.Client, o live.Options) []Finding {
	if !o.Config.Speakers.Local {
		return skipped("the server labels them", "speakers")
	}
	return examineModel(ctx, client, o, "speakers", "speakers")
}

// examineModel loads the model that a setting adds to the recognizer's.
func examineModel(ctx context.Context, client *live.Client, o live.Options, check, setting string) []Finding {
	without := o
	without.Config, _ = o.Config.With(setting, off)
	if client.Prepare(ctx, without) != nil {
		return skipped("no recognizer", check)
	}
	return []Finding{Judge(check, client.Prepare(ctx, o), "its model loads", "mend that, or drop --"+setting)}
}

func examineGlossary(path string) Finding {
	g, err := (&glossary.File{Path: path}).Load()
	if err != nil {
		return Judge("glossary", err, "", "mend the file, or name another with --glossary")
	}
	names := 0
	for _, e := range g.Entries() {
		if e.Heard == "" {
			names++
		}
	}
	f := Judge("glossary", nil, fmt.Sprintf("%s and %s in %s",
		report.Count(names, "name"), report.Count(len(g.Entries())-names, "pair"), path), "")
	if len(g.Entries()) == 0 {
		f.Verdict, f.Remedy = Warn, `give it a name, or "heard => written", on each line`
	}
	return f
}

func examineTranslation(ctx context.Context, client *live.Client, o live.Options) (findings []Finding) {
	const check = "translation"
	if err := translate.Check(o.Config); err != nil {
		return []Finding{Judge(check, err, "", "mend that, or drop --translate")}
	}
	if o.Config.Translation.Builtin() {
		return examineModel(ctx, client, o, check, "translate")
	}
	chat, _ := translate.OpenChat(o.Config) // checked above
	defer chat.Close()
	for _, track := range o.Config.Translation.Tracks() {
		f := tryChat(ctx, chat, track)
		if findings = append(findings, f); f.Verdict == Fail {
			break
		}
	}
	return findings
}

func tryChat(ctx context.Context, chat translate.Chat, track string) Finding {
	ctx, cancel := context.WithTimeout(ctx, translationTimeout)
	defer cancel()
	began := finetime.Now()
	text, err := chat.Translate(ctx, translate.Request{Track: track, Language: "en", Text: sampleSentence})
	took := finetime.Since(began)
	if err == nil && text == "" {
		err = fmt.Errorf("the answer for %s was empty", track)
	}
	f := Judge("translation", err, fmt.Sprintf("%s: %q after %d ms", track, text, took.Milliseconds()),
		"start the chat server, or check --translate-server, --translate-model and its key")
	if err == nil && took > slowTranslation {
		f.Verdict, f.Remedy = Warn, "if it is as slow a second time, use a smaller --translate-model or fewer languages"
	}
	return f
}

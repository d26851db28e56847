package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"captions/internal/health"
	"captions/ledger"
)

// TalkSummary is Summary for a run with Others: the inputs side by side, since no figure mixes them.
func TalkSummary(w io.Writer, talk *ledger.Run) error {
	var out strings.Builder
	runs, h := talk.Inputs(), &talk.Header
	label := ""
	if h.Label != "" {
		label = " (" + h.Label + ")"
	}
	out.WriteString(Paragraph(fmt.Sprintf("Run %s%s: %s.", h.ID, label, Count(len(runs), "input"))))
	say := func(run *ledger.Run, mark, text string) {
		out.WriteString(Paragraph(mark + ledger.OfInput(run.Header.InputName(), text)))
	}
	var rows [][]string
	for _, run := range runs {
		s := &run.Summary
		say(run, "", fmt.Sprintf("%s in %v of %s, by %s.", Count(s.Utterances, "utterance"),
			s.Audio.Duration().Round(100*time.Millisecond), run.Header.Input.Name, run.Header.Server))
		rows = append(rows, viewersWaits(run)...)
	}
	for _, fault := range talkFaults(runs) {
		out.WriteString(Paragraph("! " + fault))
	}
	if h.RealTime {
		if err := Table(&out, []string{"input", "wait (ms)", "p50", "p90", "p95", "n"}, rows, 2); err != nil {
			return err
		}
	}
	for _, run := range runs {
		sentences := slices.Concat(Reading(run), Remarks(run))
		if verdict := run.Summary.Verdict; verdict != nil {
			sentences = append(sentences, verdict.Sentence)
		}
		if len(sentences) > 0 {
			say(run, "", strings.Join(sentences, " "))
		}
		for _, d := range run.Summary.Diagnoses {
			d.Input = ""
			say(run, "! ", diagnosisLine(d))
		}
	}
	if h.RealTime {
		out.WriteString(Paragraph("--details shows every part of every wait, for each input."))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// FullTalkSummary is the FullSummary of each input.
func FullTalkSummary(w io.Writer, talk *ledger.Run) error {
	for _, run := range talk.Inputs() {
		if _, err := io.WriteString(w, "\n"+Paragraph("== "+run.Header.InputName()+" ==")); err != nil {
			return err
		}
		if err := FullSummary(w, run); err != nil {
			return err
		}
	}
	return nil
}

// talkFaults returns the Faults of each input under its name, but only once that all were interrupted.
func talkFaults(runs []*ledger.Run) []string {
	var faults []string
	interrupted := !slices.ContainsFunc(runs, func(run *ledger.Run) bool {
		return health.EndingOf(&run.Summary).Status != health.Interrupted
	})
	if interrupted {
		faults = append(faults, health.EndingOf(&runs[0].Summary).Sentence)
	}
	for _, run := range runs {
		own, name := Faults(&run.Summary), run.Header.InputName()
		if interrupted {
			own = own[1:]
		}
		for _, fault := range own {
			faults = append(faults, ledger.OfInput(name, strings.TrimPrefix(fault, ledger.OfInput(name, ""))))
		}
	}
	return faults
}

// viewersWaits returns an input's rows of the table.
func viewersWaits(run *ledger.Run) [][]string {
	waits := summaryRows{summary: &run.Summary}
	metrics := []string{"speech_to_first_text", "speech_end_to_final"}
	if run.Summary.TimedWords > 0 {
		metrics = slices.Insert(metrics, 0, ledger.WordToShown, ledger.WordToFinal)
	}
	if len(run.Summary.Tracks) > 0 {
		metrics = append(metrics, ledger.TranslationTotal)
	}
	name := run.Header.InputName()
	for i, metric := range metrics {
		waits.add(name, "", metric, run.Summary.Metrics[metric])
		waits.cells[i], name = slices.Delete(waits.cells[i], 1, 2), "" // it has no segments
	}
	return waits.cells
}

// Package export writes ledgers in the formats of other programs.
package export

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"captions/internal/plain"
	"captions/ledger"
)

// A CSV has a row for each utterance, or for each word. What was not observed is an empty cell.
type CSV struct {
	out *csv.Writer
	// rows returns what follows the columns that name the run and the utterance.
	rows func(*ledger.Utterance) [][]string
}

// NewCSV starts a table of utterances, which Close finishes. A figure of words is their median.
func NewCSV(w io.Writer) *CSV {
	header := []string{
		"text", "language", "valid", "reason", "marks", "server", "basis", "silence_wait_estimated",
		"audio_start_ms", "audio_end_ms",
	}
	for _, metric := range ledger.Metrics {
		header = append(header, column(metric))
	}
	return newCSV(w, append(header, "words", "erased_words"), utteranceRows)
}

// NewWordCSV starts a table of words, which Close finishes.
func NewWordCSV(w io.Writer) *CSV {
	header := []string{"word", "text", "replaced", "valid", "word_times", "audio_start_ms", "audio_end_ms"}
	for _, metric := range ledger.Metrics {
		if metric.OfWord != nil {
			header = append(header, column(metric))
		}
	}
	return newCSV(w, header, wordRows)
}

func newCSV(w io.Writer, header []string, rows func(*ledger.Utterance) [][]string) *CSV {
	c := &CSV{csv.NewWriter(w), rows}
	names := []string{"run", "label", "experiment", "setting", "value", "input", "utterance"}
	_ = c.out.Write(slices.Concat(names, header, []string{"speaker"})) // it is buffered, and Close reports any error
	return c
}

// Close finishes the table.
func (c *CSV) Close() error { return c.out.WriteAll(nil) }

// Add writes a run's rows. Setting and value name its place in an experiment, if it has one.
func (c *CSV) Add(run *ledger.Run, setting, value string) error {
	run = run.Relabelled()
	h := &run.Header
	for i := range run.Utterances {
		u := &run.Utterances[i]
		names := cells(h.ID, h.Label, h.Experiment, setting, value, h.Input.Name, strconv.Itoa(u.Number))
		speaker := cells(cmp.Or(run.Names[u.Speaker], u.Speaker))
		for _, row := range c.rows(u) {
			if err := c.out.Write(slices.Concat(names, row, speaker)); err != nil {
				return err
			}
		}
	}
	return nil
}

func utteranceRows(u *ledger.Utterance) [][]string {
	row := cells(u.Text, u.Language, strconv.FormatBool(u.Valid), u.Reason, strings.Join(u.Marks, " "), u.Server,
		string(u.Basis), strconv.FormatBool(u.Final != nil && u.Final.SilenceEstimated))
	row = append(row, figure(&u.Audio.Start), figure(&u.Audio.End))
	for _, metric := range ledger.Metrics {
		row = append(row, figure(metric.Of(u)))
	}
	return [][]string{append(row, strconv.Itoa(len(u.Words)), strconv.Itoa(u.Erased))}
}

func wordRows(u *ledger.Utterance) (rows [][]string) {
	for i := range u.Words {
		w := &u.Words[i]
		row := cells(strconv.Itoa(i), w.Text, w.Replaced, strconv.FormatBool(u.Valid), string(u.WordTimes))
		if w.Audio == nil {
			row = append(row, "", "")
		} else {
			row = append(row, figure(&w.Audio.Start), figure(&w.Audio.End))
		}
		for _, metric := range ledger.Metrics {
			if metric.OfWord != nil {
				row = append(row, figure(metric.OfWord(w)))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func column(metric ledger.Metric) string { return strings.ReplaceAll(metric.Name, ".", "_") + "_ms" }

func cells(texts ...string) []string {
	for i, text := range texts {
		texts[i] = plain.Cell(text)
	}
	return texts
}

func figure(value *ledger.Millis) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*value), 'f', 3, 64)
}

package score

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WordsEnding takes the place of a recording's ending in the name of its word table.
const WordsEnding = ".words.tsv"

// formulaMarks make a spreadsheet run the cell that they begin, unless an apostrophe comes first.
const formulaMarks = "=+-@"

// WriteWords writes the table that ReadWords reads, to the millisecond.
func WriteWords(w io.Writer, words []Word) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "start_s\tend_s\tword")
	for _, word := range words {
		text := strings.Trim(strings.Join(strings.Fields(word.Text), " "), `" `)
		if strings.IndexAny(text, formulaMarks) == 0 {
			text = "'" + text
		}
		fmt.Fprintf(out, "%.3f\t%.3f\t%s\n", word.Start.Seconds(), word.End.Seconds(), text)
	}
	return out.Flush()
}

// ReadWords reads a word table, encoded like a transcript: a header naming the
// columns start_s, end_s and word, then the words in order of time. Tabs, commas
// or semicolons separate the columns, and a time may have a decimal comma.
// Lines above the header, other columns, and rows without a word are ignored.
func ReadWords(r io.Reader) ([]Word, error) {
	lines, err := readLines(r)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	layout, rows, err := findHeader(lines)
	if err != nil {
		return nil, err
	}
	var words []Word
	for _, l := range rows {
		word, err := layout.parse(l.text)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", l.number, err)
		case word.Text == "":
		case len(words) > 0 && word.Start < words[len(words)-1].Start:
			return nil, fmt.Errorf("line %d: %.40q starts before the word above it; sort the rows by start_s",
				l.number, word.Text)
		default:
			words = append(words, word)
		}
	}
	return words, nil
}

// A layout is what a table's header says of its rows.
type layout struct {
	separator        rune
	columns          int
	start, end, word int
}

// findHeader returns the layout, and the lines below the header.
func findHeader(lines []line) (layout, []line, error) {
	const mostTitleLines = 10
	for i, l := range lines[:min(len(lines), mostTitleLines+1)] {
		for _, separator := range "\t;," {
			names := cells(strings.ToLower(l.text), separator)
			found := layout{
				separator: separator, columns: len(names),
				start: slices.Index(names, "start_s"), end: slices.Index(names, "end_s"),
				word: slices.Index(names, "word"),
			}
			if min(found.start, found.end, found.word) >= 0 {
				return found, lines[i+1:], nil
			}
		}
	}
	return layout{}, nil, fmt.Errorf(
		"line %d: the header is %.60q; it must name start_s, end_s and word, separated by tabs, commas or semicolons",
		lines[0].number, lines[0].text)
}

func (l layout) parse(text string) (word Word, err error) {
	row := cells(text, l.separator)
	if strings.Join(row, "") == "" {
		return word, nil
	}
	if want := max(l.start, l.end, l.word) + 1; len(row) < want {
		return word, fmt.Errorf("found %d of %d columns; separate them with %q, as the header does",
			len(row), want, l.separator)
	}
	// A bare comma in a number or a word would shift the columns after it.
	if l.separator != '\t' && len(row) > l.columns && strings.Join(row[l.columns:], "") != "" {
		return word, fmt.Errorf("found %d columns under a header of %d; put quotes around a cell that holds %q",
			len(row), l.columns, l.separator)
	}
	word.Text = row[l.word]
	if rest, marked := strings.CutPrefix(word.Text, "'"); marked && strings.IndexAny(rest, formulaMarks) == 0 {
		word.Text = rest
	}
	if word.Start, err = parseSeconds("start_s", row[l.start]); err != nil {
		return word, err
	}
	if word.End, err = parseSeconds("end_s", row[l.end]); err != nil {
		return word, err
	}
	if word.End < word.Start {
		return word, fmt.Errorf("end_s %v is before start_s %v; give both from the start of the recording",
			word.End, word.Start)
	}
	return word, nil
}

func parseSeconds(column, cell string) (time.Duration, error) {
	const longest = 1e9 // seconds, well inside a Duration
	seconds, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > longest {
		return 0, fmt.Errorf("%s is %.40q; write seconds from the start of the recording, such as 1.25", column, cell)
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
}

// cells splits a row, dropping the quotes that spreadsheets put around text.
func cells(row string, separator rune) []string {
	split := strings.Split(row, string(separator))
	// Between tabs a quote may be the word's own, and needs no partner.
	if separator != '\t' && strings.Contains(row, `"`) {
		reader := csv.NewReader(strings.NewReader(row))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, true
		split, _ = reader.Read() // With lazy quotes, every line is a record.
	}
	for i, cell := range split {
		split[i] = strings.Trim(strings.TrimSpace(cell), `"`)
	}
	return split
}

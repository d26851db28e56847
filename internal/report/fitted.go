package report

import (
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"captions/internal/plain"
	"captions/internal/subtitle"
)

// followerMark parts a value from the settings that follow it, in a row's first cell.
const followerMark = ", "

// FittedTable is Table for a listing, whose rows keep to one line each. It
// shortens the cells of the elastic columns until the table fits Width.
func FittedTable(w io.Writer, header []string, rows [][]string, textColumns int, elastic ...int) error {
	widths := fittedWidths(header, rows, elastic)
	fitted := make([][]string, len(rows))
	for i, row := range rows {
		fitted[i] = slices.Clone(row)
		for _, column := range elastic {
			fitted[i][column] = runewidth.Truncate(plain.Line(row[column]), widths[column], "…")
		}
	}
	return Table(w, header, fitted, textColumns)
}

// FoldedTable is Table for values that must be read whole. It continues the
// cells of the elastic columns on further lines, so that the table fits Width.
func FoldedTable(w io.Writer, header []string, rows [][]string, textColumns int, elastic ...int) error {
	widths := fittedWidths(header, rows, elastic)
	header = slices.Clone(header)
	for _, column := range elastic {
		header[column] = runewidth.Truncate(header[column], widths[column], "…")
	}
	var folded [][]string
	for _, row := range rows {
		lines := [][]string{slices.Clone(row)}
		for _, column := range elastic {
			for i, line := range fold(plain.Line(row[column]), widths[column]) {
				if i == len(lines) {
					lines = append(lines, make([]string, len(row)))
				}
				lines[i][column] = line
			}
		}
		folded = append(folded, lines...)
	}
	return Table(w, header, folded, textColumns)
}

// fold breaks a cell that is too wide. Each item of a list starts a line, indented.
func fold(cell string, width int) []string {
	if runewidth.StringWidth(cell) <= width {
		return []string{cell}
	}
	items := strings.SplitAfter(cell, followerMark)
	lines := subtitle.Wrap(items[0], width)
	for _, item := range items[1:] {
		for _, line := range subtitle.Wrap(item, width-1) {
			lines = append(lines, " "+line)
		}
	}
	return lines
}

// fittedWidths narrows the elastic columns, the widest first, until the table fits Width.
func fittedWidths(header []string, rows [][]string, elastic []int) []int {
	const frame, narrowest = 3, 6 // a column has a rule, and a space on each side
	widths, total := make([]int, len(header)), 1
	for column, title := range header {
		widths[column] = runewidth.StringWidth(title)
		for _, row := range rows {
			widths[column] = max(widths[column], min(runewidth.StringWidth(plain.Line(row[column])), Width))
		}
		total += widths[column] + frame
	}
	for ; total > Width; total-- {
		widest := slices.MaxFunc(elastic, func(a, b int) int { return widths[a] - widths[b] })
		if widths[widest] <= narrowest {
			break
		}
		widths[widest]--
	}
	return widths
}

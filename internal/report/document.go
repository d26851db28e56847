package report

import (
	"io"
	"regexp"
	"strings"

	"captions/internal/plain"
)

// A Block is a sentence, lines to copy, or a table. The terminal, Markdown and
// the HTML page all show figures from the same blocks.
type Block struct {
	Text string
	// Heading means that Text introduces what follows.
	Heading bool
	Code    string

	Header []string
	Rows   [][]string
	// TextColumns counts the columns before the figures.
	TextColumns int
	elastic     []int
}

// A Document collects sentences and tables.
type Document struct{ Blocks []Block }

// Say adds a sentence.
func (d *Document) Say(text string) { d.Blocks = append(d.Blocks, Block{Text: text}) }

// Heading adds a sentence that introduces what follows.
func (d *Document) Heading(text string) {
	d.Blocks = append(d.Blocks, Block{Text: text, Heading: true})
}

// Code adds lines that are to be copied.
func (d *Document) Code(text string) { d.Blocks = append(d.Blocks, Block{Code: text}) }

// Table adds a table. Where a terminal is too narrow, the first column and the elastic ones continue on further lines.
func (d *Document) Table(header []string, rows [][]string, textColumns int, elastic ...int) {
	elastic = append([]int{0}, elastic...)
	d.Blocks = append(d.Blocks, Block{Header: header, Rows: rows, TextColumns: textColumns, elastic: elastic})
}

// Write prints the document for a terminal, or as Markdown.
func (d *Document) Write(w io.Writer, markdown bool) error {
	var out strings.Builder
	for _, b := range d.Blocks {
		if markdown || b.Heading || b.Code != "" {
			out.WriteString("\n")
		}
		switch {
		case b.Code != "":
			for line := range strings.Lines(b.Code) {
				out.WriteString("    " + plain.Line(strings.TrimSuffix(line, "\n")) + "\n")
			}
		case b.Header != nil && markdown:
			writeMarkdownTable(&out, b)
		case b.Header != nil:
			if err := FoldedTable(&out, b.Header, b.Rows, b.TextColumns, b.elastic...); err != nil {
				return err
			}
		case markdown:
			out.WriteString(markdownText(b.Text) + "\n")
		default:
			out.WriteString(Paragraph(b.Text))
		}
	}
	_, err := io.WriteString(w, strings.TrimLeft(out.String(), "\n"))
	return err
}

// An underscore inside a word is no markup, and is left readable.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|&~#$]|\\b_+|_+\\b")

func markdownText(text string) string {
	return markup.ReplaceAllStringFunc(plain.Line(text), func(found string) string {
		return `\` + strings.Join(strings.Split(found, ""), `\`)
	})
}

func writeMarkdownTable(out *strings.Builder, b Block) {
	for i, row := range append([][]string{b.Header}, b.Rows...) {
		for _, cell := range row {
			out.WriteString("| " + markdownText(cell) + " ")
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", b.TextColumns) + strings.Repeat("|--:", len(row)-b.TextColumns) + "|\n")
		}
	}
}

package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"captions/internal/report"
	"captions/ledger"
)

const (
	// chapterLength is how much of a long transcript folds together.
	chapterLength ledger.Millis = 5 * 60_000
	// A paragraph ends at a paragraphPause, at the end of a sentence once it has paragraphWords, or at twice that.
	paragraphPause ledger.Millis = 1500
	paragraphWords int           = 60
)

// A chapter is paragraphs that fold away together. One without a title is always shown.
type chapter struct {
	Title      string
	Paragraphs []paragraph
}

type paragraph struct {
	Time   string
	Pieces []*piece
}

func chapters(pieces []*piece, millis printer) []chapter {
	var all []chapter
	paragraphs := paragraphsOf(pieces)
	for len(paragraphs) > 0 {
		start, n := paragraphs[0].Pieces[0].at, 1
		for n < len(paragraphs) && paragraphs[n].Pieces[0].at-start < chapterLength {
			n++
		}
		all = append(all, chapter{chapterTitle(paragraphs[:n], millis), paragraphs[:n]})
		paragraphs = paragraphs[n:]
	}
	if len(all) == 1 {
		all[0].Title = ""
	}
	return all
}

func chapterTitle(paragraphs []paragraph, millis printer) string {
	var waits []ledger.Millis
	var end ledger.Millis
	notices := 0
	for _, paragraph := range paragraphs {
		for _, p := range paragraph.Pieces {
			end = max(end, p.at)
			if wait := p.shown(); wait != nil {
				waits = append(waits, *wait)
			} else if p.Notice != "" {
				notices++
			}
		}
	}
	title := paragraphs[0].Time + " to " + clock(end)
	if waits != nil {
		title += " · slowest word " + millis(new(slices.Max(waits))) + " ms"
	}
	if notices > 0 {
		title += " · " + report.Count(notices, "gap")
	}
	return title
}

func paragraphsOf(pieces []*piece) []paragraph {
	var all []paragraph
	from := 0
	for i, p := range pieces {
		if i+1 == len(pieces) || endsParagraph(p, pieces[i+1], i+1-from) {
			all, from = append(all, paragraph{clock(pieces[from].at), pieces[from : i+1]}), i+1
		}
	}
	return all
}

func endsParagraph(p, next *piece, words int) bool {
	end := p.at
	if p.word != nil && p.word.Audio != nil {
		end = p.word.Audio.End
	}
	last, _ := utf8.DecodeLastRuneInString(p.Text)
	endsSentence := strings.ContainsRune(".?!。？！", last)
	return next.Speaker != "" || next.at-end >= paragraphPause ||
		words >= paragraphWords && endsSentence || words >= 2*paragraphWords
}

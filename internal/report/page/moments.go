package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"captions/ledger"
)

const (
	// momentsListed is the length of a list of moments.
	momentsListed = 5
	// momentLength keeps the words of one slow result from filling the list.
	momentLength ledger.Millis = 5000
)

// A momentList links to the worst places of one kind in the transcript.
type momentList struct {
	Title   string
	Moments []moment
}

type moment struct{ ID, Time, Text string }

// A gap is a notice of speech that lacked text.
type gap struct {
	*piece
	speech ledger.Millis
}

func gapPieces(r *ledger.Reading) (gaps []gap) {
	add := func(found []ledger.Gap, format string) {
		for _, g := range found {
			gaps = append(gaps, gap{&piece{Notice: fmt.Sprintf(format, g.Speech/1000), at: g.Start}, g.Speech})
		}
	}
	add(r.Uncaptioned, "uncaptioned: %.1f s of speech")
	add(r.Stalls, "stall: %.1f s of speech with no new text")
	return gaps
}

// momentLists gives an ID to each piece that it lists. slowest is the timed words, in that order.
func momentLists(slowest []*piece, gaps []gap, prefix string, millis printer) []momentList {
	linked := 0
	link := func(p *piece, text string) moment {
		if p.ID == "" {
			linked++
			p.ID = fmt.Sprint(prefix, linked)
		}
		return moment{p.ID, clock(p.at), text}
	}
	slow := momentList{Title: "Slowest moments"}
	for _, p := range apart(slowest) {
		p.Slowest = true
		slow.Moments = append(slow.Moments, link(p, fmt.Sprintf("“%s” after %s ms", p.Text, millis(p.shown()))))
	}

	missing := momentList{Title: listTitle("Gaps", len(gaps))}
	longest := slices.SortedStableFunc(
		slices.Values(gaps),
		func(a, b gap) int { return cmp.Compare(b.speech, a.speech) },
	)
	for _, g := range longest[:min(len(longest), momentsListed)] {
		missing.Moments = append(missing.Moments, link(g.piece, g.Notice))
	}

	rewritten := slices.DeleteFunc(slices.Clone(slowest), func(p *piece) bool { return !p.Rewritten })
	rewrites := momentList{Title: listTitle("Rewritten words", len(rewritten))}
	for _, p := range apart(rewritten) {
		rewrites.Moments = append(rewrites.Moments, link(p, fmt.Sprintf("“%s” became “%s”", p.word.Replaced, p.Text)))
	}
	return slices.DeleteFunc([]momentList{slow, missing, rewrites}, func(l momentList) bool { return l.Moments == nil })
}

func listTitle(kind string, n int) string {
	if n > momentsListed {
		return fmt.Sprintf("%s: the worst of %d", kind, n)
	}
	return kind
}

// apart returns the first few of the given words that belong to different moments.
func apart(words []*piece) (chosen []*piece) {
	for _, p := range words {
		near := func(other *piece) bool { return math.Abs(float64(other.at-p.at)) < float64(momentLength) }
		if !slices.ContainsFunc(chosen, near) {
			chosen = append(chosen, p)
		}
		if len(chosen) == momentsListed {
			break
		}
	}
	return chosen
}

package subtitle

import (
	"math"
	"slices"
	"strings"
	"time"

	"captions/internal/spacing"
)

const (
	// A cue spans no longSilence, unless the speaker hesitates inside a phrase, and never a longHesitation.
	longSilence    = 1500 * time.Millisecond
	longHesitation = 3 * time.Second
	// breath is the shortest pause after a final that may be a change of speaker.
	breath = 200 * time.Millisecond
	// turnPause is the same where the final ends no sentence.
	turnPause = 600 * time.Millisecond
	// A cue should last from shortCue to easyCue, and at most longCue.
	shortCue = 1500 * time.Millisecond
	easyCue  = 5 * time.Second
	longCue  = 7 * time.Second
)

// The weights of a cue's faults, on the scale of breakCost.
const (
	// pauseWorth is what a pause of a second or more takes off the cost of cutting there.
	pauseWorth = 2.5
	// finalWorth is the same for the end of a final.
	finalWorth = 0.5
	// briefCost and scrapCost are those of a cue with no time to be read, and of a mere scrap of a sentence.
	briefCost = 4.0
	scrapCost = 2.5
	// lengthyCost is for each second past easyCue.
	lengthyCost = 0.4
	// straddleCost is that of holding the end of one sentence, but not the whole of it or of the next.
	straddleCost = 1.5
	// lineShare is how much a break between lines counts beside one between cues.
	lineShare = 0.6
	// unevenCost is that of a line that is off its even share by the whole width.
	unevenCost = 6.0
)

// A passage is words to be cut into cues, and what it costs to break after each.
type passage struct {
	Layout
	said  []spokenWord
	words []word
	// breaks rates the text alone. cuts allows for pauses too, and is -Inf where a cue must end.
	breaks, cuts []float64
}

// joinFinals appends the words of the next final.
func joinFinals(earlier, next []spokenWord) []spokenWord {
	all := slices.Concat(earlier, next)
	if len(earlier) == 0 || len(next) == 0 {
		return all
	}
	last := &all[len(earlier)-1]
	gap := spacing.Between(last.text, next[0].text)
	if next[0].start-last.end >= breath && closure(last.text) == 0 {
		gap = " " // where words have no spaces, one stands for a comma
	}
	if !strings.HasSuffix(last.text, " ") {
		last.text += gap
	}
	return all
}

// split cuts words into the cues that cost a reader least. Each lasts as long as its speech.
func (l Layout) split(said []spokenWord) []cue {
	p := newPassage(l, said)
	// least[i] is the cost of the words from i on, whose first cue then ends at ends[i].
	least, ends := make([]float64, len(said)+1), make([]int, len(said))
	for from := len(said) - 1; from >= 0; from-- {
		least[from] = math.Inf(1)
		for to, most := from+1, p.longestCue(from); to <= most; to++ {
			if cost := p.cueCost(from, to) + least[to]; cost < least[from] {
				least[from], ends[from] = cost, to
			}
		}
	}
	var cues []cue
	for from := 0; from < len(said); from = ends[from] {
		to := ends[from]
		c := cue{span: p.spanOf(from, to), lines: p.lines(from, to), said: said[from:to], from: from}
		room := said[to-1].doubt
		if to < len(said) {
			room = min(room, max(0, said[to].start-c.end))
		}
		c.end += room
		cues = append(cues, c)
	}
	return cues
}

func newPassage(l Layout, said []spokenWord) *passage {
	p := &passage{Layout: l, said: said}
	for i, w := range said {
		text, cut := afterSentence, math.Inf(-1)
		if i+1 < len(said) && said[i+1].speaker == w.speaker && said[i+1].utterance.Input == w.utterance.Input {
			text = breakCost(said, i)
			cut = cutCost(text, said[i+1].start-w.end, w.endsFinal)
		}
		if w.mark != "" {
			w.word = newWord(w.mark + w.text)
		}
		p.words, p.breaks, p.cuts = append(p.words, w.word), append(p.breaks, text), append(p.cuts, cut)
	}
	return p
}

// cutCost rates the end of a cue at a break of the given cost, before a pause.
func cutCost(text float64, pause time.Duration, endsFinal bool) float64 {
	switch {
	case pause >= longHesitation, pause >= longSilence && text < insidePhrase, pause <= -longSilence:
		return math.Inf(-1)
	case endsFinal && pause >= breath && text == afterSentence,
		endsFinal && pause >= turnPause && text < insidePhrase:
		return math.Inf(-1)
	case endsFinal:
		text -= finalWorth
	}
	return text - pauseWorth*min(max(pause.Seconds(), 0), 1)
}

// longestCue returns where a cue that starts at from must end, at the latest.
func (p *passage) longestCue(from int) int {
	oneLine := from + fill(p.words[from:], p.Columns)
	fits := oneLine
	for range p.Lines - 1 {
		fits += fill(p.words[fits:], p.Columns)
	}
	to := from + 1
	// However long it lasts, less than a line is not worth dividing.
	for to < fits && !math.IsInf(p.cuts[to-1], -1) && (to < oneLine || p.said[to].end-p.said[from].start <= longCue) {
		to++
	}
	return to
}

func (p *passage) spanOf(from, to int) span {
	return span{p.said[from].start, max(p.said[from].start, p.said[to-1].end)}
}

func (p *passage) cueCost(from, to int) float64 {
	var cost float64
	if cut := p.cuts[to-1]; !math.IsInf(cut, -1) {
		cost = cut
	}
	cost += lengthyCost * max(0, p.spanOf(from, to).length()-easyCue).Seconds()
	if to < len(p.said) {
		shown := p.said[to].start - p.said[from].start
		cost += briefCost * min(max(1-shown.Seconds()/max(shortCue, p.MinDisplay).Seconds(), 0), 1)
	}
	if whole := (from == 0 || p.breaks[from-1] == afterSentence) && p.breaks[to-1] == afterSentence; !whole {
		cost += scrapCost * max(0, 1-float64(width(p.words[from:to]))/(0.6*float64(p.Columns)))
		if slices.Contains(p.breaks[from:to-1], afterSentence) {
			cost += straddleCost
		}
	}
	if lines := p.countLines(from, to); lines > 1 {
		_, broken := p.lineEnd(from, to, lines)
		cost += lineShare * max(broken, 0)
	}
	return cost
}

// lines wraps a cue into as few lines as Wrap would, but between phrases, and of like length.
func (p *passage) lines(from, to int) []string {
	var lines []string
	for left := p.countLines(from, to); from < to; left-- {
		end := to
		if left > 1 {
			end, _ = p.lineEnd(from, to, left)
		}
		lines, from = append(lines, join(p.words[from:end])), end
	}
	return lines
}

// lineEnd returns the best end for the first of so many lines, and its cost.
func (p *passage) lineEnd(from, to, lines int) (best int, least float64) {
	share := float64(width(p.words[from:to])) / float64(lines)
	least = math.Inf(1)
	end := from + fill(p.words[from:to], p.Columns)
	for used := width(p.words[from:end]); end > from && p.countLines(end, to) < lines; end-- {
		if cost := p.breaks[end-1] + unevenCost*math.Abs(float64(used)-share)/float64(p.Columns); cost < least {
			best, least = end, cost
		}
		used -= p.words[end-1].advance()
	}
	return best, least
}

func (p *passage) countLines(from, to int) (lines int) {
	for ; from < to; lines++ {
		from += fill(p.words[from:to], p.Columns)
	}
	return lines
}

func width(all []word) (sum int) {
	for _, w := range all {
		sum += w.advance()
	}
	return sum
}

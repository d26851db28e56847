// Package glossary writes names and terms as the user wants them, whatever a recognizer heard.
package glossary

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longPhrase is the words from which an entry cannot match by chance, so that no punctuation stops it.
const longPhrase = 5

// A Glossary finds its entries in a text in a time that does not depend on their number. The zero value is empty.
type Glossary struct {
	// next is a tree of words, whose root is node 0, and rules holds what ends at a node.
	next  map[edge]int32
	rules map[int32]*rule
	// inner marks the nodes from which an entry goes on.
	inner   []bool
	entries []Entry
}

type edge struct {
	from int32
	key  string
}

type rule struct {
	Entry
	// gaps holds the entry's own punctuation before each word.
	gaps []gap
	// guessed marks words that the user did not write, which yield to any entry.
	guessed bool
}

// Add puts an entry in place of any that hears the same words.
func (g *Glossary) Add(e Entry) {
	g.entries = append(g.entries, e)
	if e.Heard != "" {
		g.insert(e.Heard, &rule{Entry: e})
		if strings.Contains(fold(e.Written), fold(e.Heard)) { // "Smith => John Smith" must not give two Johns
			g.insert(e.Written, &rule{Entry: e, guessed: true})
		}
		return
	}
	g.insert(e.Written, &rule{Entry: e})
	for _, spelling := range spellings(e.Written) {
		if spelling != e.Written {
			g.insert(spelling, &rule{Entry: e, guessed: true})
		}
	}
}

// Entries returns the entries in the order of their adding.
func (g *Glossary) Entries() []Entry { return g.entries }

func (g *Glossary) insert(heard string, r *rule) {
	if g.next == nil {
		g.next, g.rules, g.inner = map[edge]int32{}, map[int32]*rule{}, []bool{false}
	}
	var node int32
	for _, w := range split(heard) {
		r.gaps, g.inner[node] = append(r.gaps, w.before), true
		step := edge{node, w.key}
		if node = g.next[step]; node == 0 {
			node, g.inner = int32(len(g.inner)), append(g.inner, false)
			g.next[step] = node
		}
	}
	if old := g.rules[node]; old == nil || old.guessed || !r.guessed {
		g.rules[node] = r
	}
}

// Rewrite returns lines that were said in one breath, as they are to be written. A phrase
// may cross from one to the next. No further line can change the first settled of them.
func (g *Glossary) Rewrite(lines ...string) (written []string, settled int) {
	if len(g.entries) == 0 {
		return lines, len(lines)
	}
	oneLine := make([]string, len(lines))
	for i, line := range lines {
		oneLine[i] = strings.ReplaceAll(line, "\n", " ")
	}
	text := strings.Join(oneLine, "\n")
	words := split(text)
	var out strings.Builder
	copied, open := 0, false
	// boundary is the start of the last line that no match has crossed into, before any that may yet grow.
	boundary, passed := 0, 0
	for i := 0; i < len(words); {
		r, mayGrow := g.longest(words[i:])
		if !open {
			if at := strings.LastIndexByte(text[passed:words[i].start], '\n'); at >= 0 {
				boundary = passed + at + 1
			}
		}
		open = open || mayGrow
		n := 1
		if r != nil {
			n = len(r.gaps)
			out.WriteString(text[copied:words[i].start])
			out.WriteString(r.replacement(text, words[i:i+n]))
			copied = words[i+n-1].end
		}
		passed, i = words[i+n-1].end, i+n
	}
	out.WriteString(text[copied:])
	written = strings.Split(out.String(), "\n")
	for i := range written {
		written[i] = strings.TrimSpace(written[i])
	}
	if !open {
		return written, len(lines)
	}
	return written, strings.Count(text[:boundary], "\n")
}

// longest returns the longest rule that words begin with, and whether more words could give a longer one.
func (g *Glossary) longest(words []word) (found *rule, mayGrow bool) {
	var node int32
	for i, w := range words {
		if node = g.next[edge{node, w.key}]; node == 0 {
			return found, false
		}
		if r := g.rules[node]; r != nil && r.allows(words[:i+1]) {
			found = r
		}
	}
	return found, g.inner[node]
}

// allows keeps a short entry from joining what punctuation has parted: "Ann, Lee and Bob" are three.
func (r *rule) allows(words []word) bool {
	if len(words) >= longPhrase {
		return true
	}
	for i, w := range words[1:] {
		if w.before > r.gaps[i+1] && (w.before == stopGap || r.Heard == "") {
			return false
		}
	}
	return true
}

// replacement returns what stands for some words of a text, with as many line ends as lay between them.
func (r *rule) replacement(text string, heard []word) string {
	start, end := heard[0].start, heard[len(heard)-1].end
	before, after, written := text[:start], text[end:], r.Written
	if own := split(written); len(own) > 0 { // punctuation at its edges must not come twice
		if suffix := written[own[len(own)-1].end:]; strings.HasPrefix(after, suffix) ||
			strings.Trim(suffix, ".?!。？！") == "" && strings.ContainsRune(".?!。？！", first(after)) {
			written = strings.TrimSuffix(written, suffix)
		}
		if prefix := written[:own[0].start]; strings.HasSuffix(before, prefix) {
			written = written[len(prefix):]
		}
	}
	if r.Heard != "" && written == strings.ToLower(written) &&
		unicode.IsUpper(first(text[start:])) && opensSentence(before) {
		initial, size := utf8.DecodeRuneInString(written)
		written = string(unicode.ToTitle(initial)) + written[size:]
	}
	if runTogether(before, written) {
		written = " " + written
	}
	if runTogether(written, after) {
		written += " "
	}
	return keepLines(text, heard, written)
}

func opensSentence(before string) bool {
	before = strings.TrimRight(before, " \n\"'“‘(¿¡")
	last, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || strings.ContainsRune(".?!…", last)
}

// runTogether reports whether two words would become one, as Latin ones can where they replace Chinese.
func runTogether(a, b string) bool {
	last, _ := utf8.DecodeLastRuneInString(a)
	return isLetter(last) && !unspaced(last) && isLetter(first(b)) && !unspaced(first(b))
}

// keepLines leaves each word that was heard right on its line. The rest go to the last line, which no one has read yet.
func keepLines(text string, heard []word, written string) string {
	ends := strings.Count(text[heard[0].start:heard[len(heard)-1].end], "\n")
	if ends == 0 {
		return written
	}
	var out strings.Builder
	own, copied := split(written), 0
	for i := 1; i < min(len(heard), len(own)) && own[i-1].key == heard[i-1].key; i++ {
		if n := strings.Count(text[heard[i-1].end:heard[i].start], "\n"); n > 0 {
			out.WriteString(written[copied:own[i].start] + strings.Repeat("\n", n))
			copied, ends = own[i].start, ends-n
		}
	}
	return out.String() + strings.Repeat("\n", ends) + written[copied:]
}

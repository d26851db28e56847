package ledger

// alignWindow is how many words of each side are compared at a time, which
// keeps the work linear however long an utterance grows.
const alignWindow = 256

// A match pairs equal words of two texts, by index.
type match struct{ a, b int }

// align returns the words that a and b share, in order.
func align(a, b []string) []match {
	var matches []match
	for i, j := 0, 0; i < len(a) && j < len(b); {
		n, m := min(len(a)-i, alignWindow), min(len(b)-j, alignWindow)
		found := alignExactly(a[i:i+n], b[j:j+m])
		whole := i+n == len(a) && j+m == len(b)
		if !whole {
			found = found[:(len(found)+1)/2] // the later ones may be forced by the window's edge
		}
		for _, f := range found {
			matches = append(matches, match{i + f.a, j + f.b})
		}
		switch {
		case whole:
			return matches
		case len(found) > 0:
			last := matches[len(matches)-1]
			i, j = last.a+1, last.b+1
		case len(a)-i > len(b)-j:
			i += n / 2
		default:
			j += m / 2
		}
	}
	return matches
}

// alignExactly finds a longest common subsequence, in which a word counts for
// more if its neighbours agree too. Of equal choices it takes the earliest.
func alignExactly(a, b []string) []match {
	same := func(i, j int) bool { return i >= 0 && j >= 0 && i < len(a) && j < len(b) && a[i] == b[j] }
	worth := func(i, j int) int16 {
		points := int16(2)
		if same(i-1, j-1) {
			points++
		}
		if same(i+1, j+1) {
			points++
		}
		return points
	}
	width := len(b) + 1
	best := make([]int16, (len(a)+1)*width) // of a[i:] and b[j:]
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			at := i*width + j
			best[at] = max(best[at+width], best[at+1])
			if a[i] == b[j] {
				best[at] = max(best[at], best[at+width+1]+worth(i, j))
			}
		}
	}
	var matches []match
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case a[i] == b[j] && best[at] == best[at+width+1]+worth(i, j):
			matches = append(matches, match{i, j})
			i, j = i+1, j+1
		case best[at] == best[at+1] && (best[at] != best[at+width] || j < i):
			j++
		default:
			i++
		}
	}
	return matches
}

// commonStart counts the words that a and b start with.
func commonStart(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

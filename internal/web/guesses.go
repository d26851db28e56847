package web

import (
	"crypto/sha256"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// An address may try mostGuesses wrong codes in each guessPeriod.
	mostGuesses = 10
	guessPeriod = time.Minute
)

// guesses limits the tries at the readers' code. The same wrong one counts
// once, since a page that was opened with an earlier run's keeps sending it.
type guesses struct {
	mu    sync.Mutex
	since time.Time
	wrong map[netip.Addr][][sha256.Size]byte
}

// try reports whether a code lets an address in. Past the limit the right one is refused like any other.
func (g *guesses) try(from netip.Addr, code string, right bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.since) >= guessPeriod {
		g.since, g.wrong = time.Now(), map[netip.Addr][][sha256.Size]byte{}
	}
	tried := g.wrong[from]
	if len(tried) >= mostGuesses {
		return false
	}
	if sum := sha256.Sum256([]byte(code)); !right && !slices.Contains(tried, sum) {
		g.wrong[from] = append(tried, sum)
	}
	return right
}

package whisper

import (
	"context"
	"math"
	"slices"

	"captions/internal/engine/model"
)

const (
	// A draft is checked this many tokens at a time, or fewer after a miss.
	draftTokens, redraftTokens = 48, 8
	// A rival is worth trying if it is at least this likely beside the token chosen.
	closeRival = 0.35
	// A drafted word stays if it is at least this likely beside the best.
	closeCall = 0.7
	// It needs less if the best is a later word of the draft: in a long window Whisper tidies words away.
	closeToSkipped = 0.25
)

// A choice is one token of a text, with what the decoder thought of it.
type choice struct {
	option
	rival     option  // the likeliest that sounds otherwise; none once it has been tried
	finished  float32 // the probability that the text before it is a finished sentence
	attention []float32
	place
}

// A place is the frame in which a token is spoken, and the stretch that it was given.
type place struct{ frame, from, to int }

type option struct {
	token       int
	probability float32
}

// A text ends with End, unless it was cut off.
type text []choice

func (t text) tokens() []int {
	tokens := make([]int, len(t))
	for i, c := range t {
		tokens[i] = c.token
	}
	return tokens
}

// surprise is the negative log of the text's probability.
func (t text) surprise() (sum float64) {
	for _, c := range t {
		sum -= math.Log(float64(c.probability))
	}
	return sum
}

// A search finds the text for an encoded window.
type search struct {
	*network
	request model.Request
	prefix  []int
	limit   int   // tokens, the prefix included
	fed     []int // those whose keys and values the network may still hold
	lead    int   // frames of silence before the request's clips
}

// attention counts its frames from the start of the request's clips.
func (s *search) attention(index int) []float32 { return s.network.attention(index)[s.lead:] }

// run decodes greedily, and then tries the closest rivals. That finds much of
// what a beam search would, in a few steps where a beam takes one for each token.
func (s *search) run(ctx context.Context) (text, error) {
	best, err := s.extend(ctx, nil, tokensOf(s.request.Draft), math.Inf(1))
	for range s.request.Rethink {
		at := s.mostDoubtful(best)
		if err != nil || at < 0 || best[len(best)-1].token != s.End {
			break
		}
		other := slices.Clone(best[:at+1])
		other[at].option, other[at].rival, best[at].rival = other[at].rival, option{}, option{}
		other, err = s.extend(ctx, other, best[at:].tokens(), best.surprise())
		if err == nil && other[len(other)-1].token == s.End && other.surprise() < best.surprise() {
			best = other
		}
	}
	return best, err
}

// mostDoubtful returns the place of the token with the closest rival, or -1.
func (s *search) mostDoubtful(t text) int {
	at, closest := -1, float32(closeRival)
	for i, c := range t {
		if ratio := c.rival.probability / c.probability; ratio > closest {
			at, closest = i, ratio
		}
	}
	return at
}

func (s *search) write(t text) *writer {
	w := newWriter(s.request)
	for _, c := range t {
		s.add(w, c)
	}
	return w
}

// add writes a token, and reports whether more are wanted.
func (s *search) add(w *writer, c choice) bool {
	w.expect(c.finished)
	return c.token != s.End && w.add(c.token, s.tokenizer.pieces[c.token], c.probability, c.place)
}

// extend continues t greedily until it ends, reaches the limit, or has more
// surprise than bound. Each step also tries the draft's next tokens, and keeps
// those that the model would have chosen anyway.
func (s *search) extend(ctx context.Context, t text, guesses []int, bound float64) (text, error) {
	w, d, size := s.write(t), draft{tokens: guesses}, draftTokens
	if len(t) > 0 {
		d.follow(t[len(t)-1].token)
		size = redraftTokens
	}
	for len(s.prefix)+len(t) <= s.limit {
		guess := d.next(size)
		if len(guess) == 0 || guess[0] == s.End { // a right guess at the end saves a step, and a wrong one costs little
			guess = []int{s.tokenizer.period}
		}
		guess = guess[:min(len(guess), s.limit-len(s.prefix)-len(t))]
		if err := s.feed(ctx, slices.Concat(s.prefix, t.tokens()), guess); err != nil {
			return t, err
		}
		size = draftTokens
		for row := 0; row <= len(guess); row++ {
			c, err := s.choose(row, len(s.prefix)+len(t)-1, w.owed(), d.tokens)
			if err != nil {
				return t, err
			}
			t = append(t, c)
			if !s.add(w, c) || t.surprise() > bound {
				return t, nil
			}
			d.follow(c.token)
			if row < len(guess) && c.token != guess[row] {
				size = redraftTokens
				break
			}
		}
	}
	return t, nil
}

// feed decodes what is new of known and a guess, and keeps the rows that follow
// the last known token and each guessed one.
func (s *search) feed(ctx context.Context, known, guess []int) error {
	s.past = 0
	for s.past < min(len(s.fed), len(known)-1) && s.fed[s.past] == known[s.past] {
		s.past++
	}
	s.fed = append(known, guess...)
	return s.decode(ctx, s.fed[s.past:], len(guess)+1)
}

// neededShare is how likely the first of the drafted tokens must be beside the best, to stay.
func (s *search) neededShare(drafted []int, best int) float32 {
	const reach = 3 // tokens
	if s.request.Rethink > 0 && slices.Contains(drafted[1:min(len(drafted), 1+reach)], best) {
		return closeToSkipped
	}
	return closeCall
}

// choose reads one row of the last step, which follows token number index.
func (s *search) choose(row, index int, goOn bool, drafted []int) (choice, error) {
	if s.request.Digits {
		for _, token := range s.tokenizer.numbers {
			s.row(row)[token] = masked
		}
	}
	if s.request.Translate { // where it does not know a word, Whisper would go on in the language spoken
		for _, token := range s.tokenizer.otherScripts {
			s.row(row)[token] = masked
		}
	}
	p, contenders, err := s.textProbabilities(row, goOn)
	if err != nil {
		return choice{}, err
	}
	c := choice{option: s.tokenizer.likeliest(contenders, p), finished: s.finished(p), attention: s.attention(index)}
	c.frame = peak(c.attention)
	// Only words are rivals: a mark is not heard, and an early End is always cheaper.
	silent := s.tokenizer.silent
	// A close call goes to the word that the viewer has already seen.
	if at := slices.IndexFunc(drafted, func(token int) bool { return !silent(token) }); at >= 0 && !silent(c.token) {
		seen := s.tokenizer.likeliest(slices.DeleteFunc(slices.Clone(contenders), func(token int) bool {
			return token != drafted[at] && !s.tokenizer.soundAlike(token, drafted[at])
		}), p)
		if seen.token != c.token && seen.probability >= s.neededShare(drafted[at:], c.token)*c.probability {
			c.option = seen
			return c, nil
		}
	}
	if !silent(c.token) {
		c.rival = s.tokenizer.likeliest(slices.DeleteFunc(contenders, func(token int) bool {
			return silent(token) || s.tokenizer.soundAlike(token, c.token) || token == c.token
		}), p)
	}
	return c, nil
}

package whisper

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/blas/blas32"

	"captions/internal/engine/onnx"
)

// A step of the decoder takes as long as its weights take to come from memory,
// and in the small models half of them score the vocabulary. So that is scored
// roughly, with 4-bit weights, and only the contenders exactly.
const (
	roughBlock     = 128 // weights that share a scale
	mostContenders = 16
	contenderGap   = 6 // a rough logit this far below the best is of no account
)

// roughLogits scores every token against x. The mean embedding is taken out,
// which shifts all logits alike and leaves the 4 bits to what differs; it is
// returned too.
func (b *builder) roughLogits(x string) (logits, mean string) {
	row, centre := make([]float32, b.Width), make([]float32, b.Width)
	for token := 0; token < b.Vocabulary && b.err == nil; token++ {
		b.read(tokenEmbedding, token*b.Width, row)
		blas32.Implementation().Saxpy(b.Width, 1/float32(b.Vocabulary), row, 1, centre, 1)
	}

	const zero = 8
	blocks := (b.Width + roughBlock - 1) / roughBlock
	packed, scales := make([]byte, b.Vocabulary*blocks*roughBlock/2), make([]float32, 0, b.Vocabulary*blocks)
	for token := 0; token < b.Vocabulary && b.err == nil; token++ {
		b.read(tokenEmbedding, token*b.Width, row)
		blas32.Implementation().Saxpy(b.Width, -1, centre, 1, row, 1)
		for block := range slices.Chunk(row, roughBlock) {
			peak := float32(1e-12) // with its sign, as 4 bits reach further on one side
			for _, v := range block {
				if v*v > peak*peak {
					peak = v
				}
			}
			scale, into := peak/-zero, packed[len(scales)*roughBlock/2:]
			for i, v := range block {
				into[i/2] |= byte(min(15, zero+math.RoundToEven(float64(v/scale)))) << (i % 2 * 4)
			}
			scales = append(scales, scale)
		}
	}
	const eightBitActivations = 4
	return b.Op("com.microsoft.MatMulNBits",
		in(x, b.Constant(onnx.Uint8, packed, b.Vocabulary, blocks, roughBlock/2), b.Floats(scales, len(scales))),
		onnx.Int("K", b.Width), onnx.Int("N", b.Vocabulary), onnx.Int("bits", 4),
		onnx.Int("block_size", roughBlock), onnx.Int("accuracy_level", eightBitActivations),
	), b.Floats(centre, b.Width, 1)
}

// probabilities turns the first count logits of one of the rows that decode
// kept into probabilities, and returns them and the contenders.
func (n *network) probabilities(row, count int) ([]float32, []int, error) {
	logits, hidden := n.row(row)[:count], n.hidden[row*n.Width:]
	embedding := resize(&n.embedded, n.Width)
	best := contenders(logits)
	for _, token := range best {
		if err := n.weights.read(tokenEmbedding, token*n.Width, embedding); err != nil {
			return nil, nil, err
		}
		logits[token] = blas32.Implementation().Sdot(n.Width, hidden, 1, embedding, 1) - n.shift[row]
	}
	softmax(logits)
	return logits, best, nil
}

// likeliest picks a contender. Tokens that differ only in letter case sound
// alike, so they count together, and the probability returned is their sum.
func (t *tokenizer) likeliest(contenders []int, p []float32) (best option) {
	for _, token := range contenders {
		var sum float32
		for _, other := range contenders {
			if other == token || t.soundAlike(token, other) {
				sum += p[other]
			}
		}
		if sum > best.probability || (sum == best.probability && p[token] > p[best.token]) {
			best = option{token, sum}
		}
	}
	return best
}

func (t *tokenizer) soundAlike(a, b int) bool {
	// EqualFold takes any two parts of a character for the same.
	return max(a, b) < len(t.pieces) && utf8.ValidString(t.pieces[a]) && strings.EqualFold(t.pieces[a], t.pieces[b])
}

// contenders returns the tokens with the highest logits, best first.
func contenders(logits []float32) []int {
	best := make([]int, 0, mostContenders+1)
	bar := float32(masked)
	for token, v := range logits {
		if v <= bar {
			continue
		}
		at := len(best)
		for at > 0 && logits[best[at-1]] < v {
			at--
		}
		best = slices.Insert(best, at, token)
		bar = max(bar, logits[best[0]]-contenderGap)
		if len(best) > mostContenders {
			bar, best = max(bar, logits[best[mostContenders]]), best[:mostContenders]
		}
	}
	return slices.DeleteFunc(best, func(token int) bool { return logits[token] < bar })
}

// softmax turns scores into probabilities.
func softmax(scores []float32) {
	top := scores[0]
	for _, v := range scores {
		if v > top { // max also looks for NaN, which costs several times as much
			top = v
		}
	}
	const negligible = -14 // under a millionth: not worth an exponential
	var sum float32
	for i, v := range scores {
		scores[i] = 0
		if v-top > negligible {
			scores[i] = float32(math.Exp(float64(v - top)))
			sum += scores[i]
		}
	}
	blas32.Implementation().Sscal(len(scores), 1/sum, scores, 1)
}

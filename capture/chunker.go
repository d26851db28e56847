package capture

import (
	"slices"
	"time"
)

// A Chunk is the audio of one send.
type Chunk struct {
	Seq int // from 0
	// Pos and Length are on the source's audio clock, corrected for the
	// resampler's delay. Lost audio makes Pos jump.
	Pos, Length time.Duration
	PCM         []float32 // 16 kHz mono, owned by the receiver
	// Start is t_capture_start: the first sample was produced.
	// End is t_capture_end: the chunk may be sent. It never goes back.
	Start, End time.Time
	// Driver block, resampler delay and chunk fill sum to End - Start.
	Block, Resample, Fill time.Duration
}

// A Chunker downmixes blocks, resamples them to Rate and cuts them into chunks.
// Its counts are in samples at Rate.
type Chunker struct {
	length    int64 // 0 for one chunk per block
	mixer     *mixer
	resampler *Resampler

	origin  int64       // position at which the current unbroken stretch began
	frames  int64       // source frames in that stretch
	marks   []blockMark // blocks that pending audio came from
	pending []float32
	pos     int64 // of pending[0]
	cut     int64 // position at which the next chunk ends
	seq     int
	lastEnd time.Time
}

// A blockMark ties a block's first sample to the clock.
type blockMark struct {
	pos  int64
	time time.Time
}

// NewChunker returns a chunker for chunks of the given length, or for one chunk
// per block if that is 0.
func NewChunker(length time.Duration) *Chunker {
	return &Chunker{length: int64(Blocksize{Duration: length}.framesAt(Rate))}
}

// Push takes the next block and returns the chunks that it completes. No chunk
// spans lost audio or a change of format. A block without a format holds no audio.
func (c *Chunker) Push(b Block) []Chunk {
	if b.Format.Rate <= 0 || b.Format.Channels <= 0 {
		return nil
	}
	var chunks []Chunk
	if c.mixer == nil || b.Format != c.mixer.format {
		chunks = c.Flush(b.At)
		c.mixer, c.resampler = newMixer(b.Format), NewResampler(b.Format.Rate, Rate)
	} else if b.Lost > 0 {
		chunks = c.Flush(b.At)
	}
	if c.frames == 0 {
		c.pos += framesIn(max(b.Lost, 0), Rate)
		c.origin = c.pos
		// Cuts come early by the resampler's delay. Otherwise each chunk would
		// lack its last few samples and wait a whole block for them.
		c.cut = c.pos + c.length
		if c.length > 0 {
			c.cut -= c.resampler.lag % c.length
		}
	}
	mono := c.mixer.mix(b.Samples)
	c.marks = append(c.marks, blockMark{c.origin + c.frames*Rate/int64(b.Format.Rate), b.Start})
	c.frames += int64(len(mono))
	if b.Format.Rate != Rate {
		mono = c.resampler.Process(mono)
	}
	c.pending = append(c.pending, mono...)
	return c.drain(chunks, b.At, c.length == 0)
}

// Flush returns the audio still held, as complete at now.
func (c *Chunker) Flush(now time.Time) []Chunk {
	if c.frames == 0 {
		return nil
	}
	c.pending = append(c.pending, c.resampler.Flush()...)
	chunks := c.drain(nil, now, true)
	c.frames, c.marks = 0, c.marks[:0]
	return chunks
}

// drain appends every full chunk, and with all also what is left over.
func (c *Chunker) drain(chunks []Chunk, now time.Time, all bool) []Chunk {
	for ; c.length > 0 && c.cut-c.pos <= int64(len(c.pending)); c.cut += c.length {
		chunks = append(chunks, c.take(c.cut-c.pos, now))
	}
	if all && len(c.pending) > 0 {
		chunks = append(chunks, c.take(int64(len(c.pending)), now))
	}
	return chunks
}

func (c *Chunker) take(n int64, now time.Time) Chunk {
	passed := 0
	for passed+1 < len(c.marks) && c.marks[passed+1].pos <= c.pos {
		passed++
	}
	c.marks = slices.Delete(c.marks, 0, passed)
	first, last := c.marks[0], c.marks[len(c.marks)-1]
	c.lastEnd = later(c.lastEnd, now)
	start := first.time.Add(durationOf(c.pos-first.pos, Rate))
	if start.After(c.lastEnd) {
		start = c.lastEnd
	}
	total := c.lastEnd.Sub(start)

	// Audio from before the block that completed the chunk was waiting, in the
	// resampler or for the chunk to fill. The rest of the time is the driver's.
	waited := min(total, durationOf(max(0, last.pos-c.pos), Rate))
	resample := min(waited, c.resampler.Delay())
	chunk := Chunk{
		Seq: c.seq, Pos: durationOf(c.pos, Rate), Length: durationOf(n, Rate),
		PCM:   slices.Clone(c.pending[:n]),
		Start: start, End: c.lastEnd,
		Block: total - waited, Resample: resample, Fill: waited - resample,
	}
	c.seq++
	c.pos += n
	if n == int64(len(c.pending)) {
		c.pending = c.pending[:0] // the usual case, which then needs no new array
	} else {
		c.pending = c.pending[n:]
	}
	return chunk
}

package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// Stamps holds the frequent stamps of about half a second, as columns, which
// keeps an hour's ledger small.
type Stamps struct {
	Blocks BlockStamps `json:"blocks,omitzero"`
	Chunks ChunkStamps `json:"chunks,omitzero"`
	Sends  SendStamps  `json:"sends,omitzero"`
	Acks   AckStamps   `json:"acks,omitzero"`
	Pings  PingStamps  `json:"pings,omitzero"`
	// Messages holds the arrival of each message other than a greeting or receipt.
	Messages Series[Micros] `json:"messages,omitempty"`

	// Peak is the largest sample of these blocks, where 1 is full scale.
	Peak float32 `json:"peak"`
	// Clipped counts their samples at full scale.
	Clipped int `json:"clipped,omitempty"`
	// ServerLag is the last lag that the server reported.
	ServerLag *Micros `json:"server_lag,omitempty"`
	// Unsent is the most audio that waited in the client's queue.
	Unsent Micros `json:"unsent,omitempty"`
}

// BlockStamps has a row for each audio callback.
type BlockStamps struct {
	At     Series[Micros] `json:"at"`
	Frames Column[int]    `json:"frames"`
	// Slip is how late a paced block was.
	Slip Column[Micros] `json:"slip"`
	// Overflows lists the rows whose overflow flag was set.
	Overflows []int `json:"overflows,omitempty"`
}

// ChunkStamps has a row for each chunk, numbered from First.
type ChunkStamps struct {
	First  int            `json:"first"`
	Pos    Series[Micros] `json:"pos"`
	Length Column[Micros] `json:"length"`
	// Start is t_capture_start, and Start+Took is t_capture_end.
	Start Series[Micros] `json:"start"`
	Took  Column[Micros] `json:"took"`
	// Block and Resample are parts of Took; the rest is chunk fill.
	Block    Column[Micros] `json:"block"`
	Resample Column[Micros] `json:"resample"`
}

// SendStamps has a row for each send; a resent chunk has several.
type SendStamps struct {
	Chunk Series[int] `json:"chunk"`
	// Start is t_send_start, and Start+Took is t_send_end.
	Start Series[Micros] `json:"start"`
	Took  Column[Micros] `json:"took"`
}

// AckStamps has a row for each message that names the chunk it answers.
type AckStamps struct {
	Chunk Series[int]    `json:"chunk"`
	At    Series[Micros] `json:"at"`
}

// PingStamps has a row for each ping that was answered.
type PingStamps struct {
	Sent      Series[Micros] `json:"sent"`
	RoundTrip Column[Micros] `json:"round_trip"`
}

// aligned reports whether the columns of each table are equally long.
func (s *Stamps) aligned() bool {
	b, c := &s.Blocks, &s.Chunks
	return allEqual(len(b.At), len(b.Frames), len(b.Slip)) &&
		allEqual(len(c.Pos), len(c.Length), len(c.Start), len(c.Took), len(c.Block), len(c.Resample)) &&
		allEqual(len(s.Sends.Chunk), len(s.Sends.Start), len(s.Sends.Took)) &&
		allEqual(len(s.Acks.Chunk), len(s.Acks.At)) &&
		allEqual(len(s.Pings.Sent), len(s.Pings.RoundTrip))
}

func allEqual(first int, rest ...int) bool {
	for _, n := range rest {
		if n != first {
			return false
		}
	}
	return true
}

// A Series holds absolute values, and is stored as its first value followed by
// the differences.
type Series[T ~int | ~int64] []T

// MarshalJSON writes the differences.
func (s Series[T]) MarshalJSON() ([]byte, error) {
	steps := make([]T, len(s))
	var previous T
	for i, value := range s {
		steps[i], previous = value-previous, value
	}
	return json.Marshal(steps)
}

// UnmarshalJSON adds the differences up.
func (s *Series[T]) UnmarshalJSON(data []byte) error {
	var values Column[T]
	if err := values.UnmarshalJSON(data); err != nil {
		return err
	}
	for i := 1; i < len(values); i++ {
		values[i] += values[i-1]
	}
	*s = Series[T](values)
	return nil
}

// A Column is an array of integers. They are most of a ledger, and reading them
// without reflection makes a long one much quicker to open.
type Column[T ~int | ~int64] []T

// UnmarshalJSON reads an array that encoding/json has found to be valid JSON.
func (c *Column[T]) UnmarshalJSON(data []byte) error {
	*c = nil
	list, isArray := bytes.CutPrefix(data, []byte("["))
	list = bytes.TrimSpace(bytes.TrimSuffix(list, []byte("]")))
	if len(list) == 0 || string(data) == "null" {
		return nil
	}
	*c = make([]T, 0, bytes.Count(list, []byte(","))+1)
	for field := range bytes.SplitSeq(list, []byte(",")) {
		value, err := strconv.ParseInt(string(bytes.TrimSpace(field)), 10, 64)
		if err != nil || !isArray {
			return fmt.Errorf("%.20s stands where an array of whole numbers should", data)
		}
		*c = append(*c, T(value))
	}
	return nil
}

package wire

import (
	"encoding/json"
	"math"
	"testing"
)

func TestReceiptIsPlainJSON(t *testing.T) {
	for _, chunk := range []uint32{0, 7, 1000, math.MaxUint32} {
		want, err := json.Marshal(Reply{Type: TypeAck, Chunk: &chunk})
		if got := EncodeAck(chunk); err != nil || string(got) != string(want) {
			t.Errorf("%s, want %s (%v)", got, want, err)
		}
		if got, ok := DecodeAck(want); !ok || got != chunk {
			t.Errorf("%s gave %d, %v", want, got, ok)
		}
	}
	for _, rest := range []string{"", "}", "7", "-7}", "4294967296}", `7,"more":1}`} {
		if got, ok := DecodeAck([]byte(ackPrefix + rest)); ok {
			t.Errorf("%q gave %d", rest, got)
		}
	}
}

package wire

import (
	"fmt"
	"math"
	"testing"
)

func TestReceiptIsPlainJSON(t *testing.T) {
	for _, chunk := range []uint32{0, 7, 1000, math.MaxUint32} {
		want := fmt.Appendf(nil, `{"type":"ack","chunk":%d}`, chunk)
		if got := EncodeAck(chunk); string(got) != string(want) {
			t.Errorf("%s, want %s", got, want)
		}
		if got, ok := DecodeAck(want); !ok || got != chunk {
			t.Errorf("%s gave %d, %v", want, got, ok)
		}
	}
	for _, rest := range []string{"", "}", "7", "-7}", "4294967296}"} {
		if got, ok := DecodeAck([]byte(`{"type":"ack","chunk":` + rest)); ok {
			t.Errorf("%q gave %d", rest, got)
		}
	}
}

package released_test

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/gorilla/websocket"
)

// Protocol 1 is spelled out in this package, byte by byte, so that it cannot follow a change to our own types.
const (
	opText, opBinary, opClose, opPing, opPong = 1, 2, 8, 9, 10

	framesType = "application/vnd.captions.frames"
)

// A peer carries messages. A *websocket.Conn is one.
type peer interface {
	ReadMessage() (opcode int, payload []byte, err error)
	WriteMessage(opcode int, payload []byte) error
}

var _ peer = (*websocket.Conn)(nil)

// frames is a peer over streamed HTTP or a pipe.
type frames struct {
	in  io.Reader
	out io.Writer
}

func (f frames) WriteMessage(opcode int, payload []byte) error {
	head := binary.BigEndian.AppendUint32([]byte{byte(opcode)}, uint32(len(payload)))
	_, err := f.out.Write(append(head, payload...))
	return err
}

func (f frames) ReadMessage() (int, []byte, error) {
	for {
		var head [5]byte
		if _, err := io.ReadFull(f.in, head[:]); err != nil {
			return 0, nil, err
		}
		payload := make([]byte, binary.BigEndian.Uint32(head[1:]))
		if _, err := io.ReadFull(f.in, payload); err != nil {
			return 0, nil, err
		}
		switch head[0] {
		case opText, opBinary:
			return int(head[0]), payload, nil
		case opPing:
			if err := f.WriteMessage(opPong, payload); err != nil {
				return 0, nil, err
			}
		case opClose:
			return 0, nil, io.EOF
		default:
			return 0, nil, fmt.Errorf("unexpected opcode %d", head[0])
		}
	}
}

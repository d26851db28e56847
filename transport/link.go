package transport

import (
	"bytes"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"captions/internal/finetime"
)

// A Link emulates a slower network in the client, with no need for root.
type Link struct {
	// Delay is added to the round trip, half each way.
	Delay time.Duration
	// Jitter is the most that is added to a round trip at random. Bytes stay in order.
	Jitter time.Duration
	// Rate limits each direction, in bits per second. 0 means no limit.
	Rate int64
	Seed uint64
}

// inFlight bounds what one direction holds, in reads.
const inFlight = 1024

// Wrap returns conn as seen through the link.
func (l Link) Wrap(conn net.Conn) net.Conn {
	if l.Delay == 0 && l.Jitter == 0 && l.Rate == 0 {
		return conn
	}
	near, far := net.Pipe()
	abandon := make(chan struct{})
	go l.carry(far, conn, 1, abandon)
	go l.carry(conn, far, 2, abandon)
	return &linked{Conn: near, real: conn, close: sync.OnceFunc(func() {
		near.Close()
		// What is in flight may still arrive, but a dead peer must not keep the link open.
		time.AfterFunc(l.Delay+l.Jitter+goodbyeTimeout, func() {
			close(abandon)
			conn.Close()
		})
	})}
}

type packet struct {
	data []byte
	due  time.Time
}

// carry moves one direction. Each packet's delay counts from its own departure,
// so delays do not add up; only the rate makes a sender wait.
func (l Link) carry(from, to net.Conn, stream uint64, abandon <-chan struct{}) {
	packets := make(chan packet, inFlight)
	go deliver(packets, to, abandon)
	defer close(packets)
	random := rand.New(rand.NewPCG(l.Seed, stream))
	buffer := make([]byte, sendBuffer)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if l.Rate > 0 {
				sent := finetime.Now().Add(time.Duration(int64(n) * 8 * int64(time.Second) / l.Rate))
				if !finetime.Wait(sent, abandon) {
					return
				}
			}
			delay := l.Delay/2 + time.Duration(random.Int64N(int64(l.Jitter/2)+1))
			packets <- packet{bytes.Clone(buffer[:n]), finetime.Now().Add(delay)}
		}
		if err != nil {
			return
		}
	}
}

func deliver(packets <-chan packet, to net.Conn, abandon <-chan struct{}) {
	defer to.Close()
	open := true
	for p := range packets {
		if open && finetime.Wait(p.due, abandon) {
			_, err := to.Write(p.data)
			open = err == nil
		}
	}
}

type linked struct {
	net.Conn
	real  net.Conn
	close func()
}

func (l *linked) LocalAddr() net.Addr  { return l.real.LocalAddr() }
func (l *linked) RemoteAddr() net.Addr { return l.real.RemoteAddr() }

func (l *linked) Close() error {
	l.close()
	return nil
}

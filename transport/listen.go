package transport

import "net"

// Listen is net.Listen for TCP, with connections that are cheap for many small messages.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return quietListener{listener}, nil
}

type quietListener struct{ net.Listener }

func (l quietListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return quiet(conn), err
}

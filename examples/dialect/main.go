// Dialect captions a file through a protocol that captions does not know.
//
//	go run ./examples/dialect FILE [ws://SERVER]
//
// dialect.go is all that the protocol takes. When no server is named,
// server.go puts the built-in recognizer behind it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"captions/asr"
	"captions/live"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || len(os.Args) > 3 {
		log.Fatal("usage: dialect FILE [ws://SERVER]")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, servers []string) error {
	if len(servers) == 0 {
		url, err := startServer(ctx)
		if err != nil {
			return err
		}
		servers = []string{url}
	}
	_, err := live.Run(ctx, live.Options{
		Input:    path,
		Dialects: []asr.Dialect{scribe},
		Settings: map[string]string{"server": servers[0], "dialect": scribe.Name},
		OnCaption: func(c live.Caption) {
			if c.Final {
				fmt.Println(c.Text)
			}
		},
	})
	return err
}

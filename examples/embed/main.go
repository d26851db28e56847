// Embed captions the audio file named by its argument, and prints each final and the median wait.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"captions/live"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embed FILE")
	}
	run, err := live.Run(context.Background(), live.Options{
		Input:    os.Args[1],
		Progress: os.Stderr, // the first run downloads the recognizer
		OnCaption: func(c live.Caption) {
			if c.Final && c.Text != "" {
				fmt.Println(c.Text)
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	if wait, ok := run.Summary.Median("speech_end_to_final"); ok {
		fmt.Printf("median wait from the end of speech to its final: %.0f ms\n", wait)
	} else {
		fmt.Println("no final was timed")
	}
}

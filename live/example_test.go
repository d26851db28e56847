package live_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"captions/live"
	"captions/settings"
)

// Caption the microphone until Ctrl-C, and let the last words finish.
func ExampleRun() {
	interrupted, release := signal.NotifyContext(context.Background(), os.Interrupt)
	defer release()
	run, err := live.Run(context.Background(), live.Options{
		Stop:      interrupted.Done(),
		OnCaption: func(c live.Caption) { fmt.Println(c.Final, c.Text) },
	})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(run.Summary.Utterances, "utterances")
}

// Transcribe several files with the user's own configuration, loading the model once.
func ExampleClient() {
	config, err := settings.Load("")
	if err != nil {
		log.Fatal(err)
	}
	var client live.Client
	defer client.Close()
	for _, file := range []string{"monday.wav", "tuesday.mp4"} {
		run, err := client.Run(context.Background(), live.Options{Config: config, Input: file, Unpaced: true})
		if err != nil {
			log.Print(err)
			continue
		}
		for _, u := range run.Utterances {
			fmt.Println(file, u.Audio.Start.Duration(), u.Text)
		}
	}
}

func ExampleCheck() {
	fmt.Println(live.Check(live.Options{Settings: map[string]string{"blocksize": "20ms"}}))
	fmt.Println(live.Check(live.Options{Settings: map[string]string{"max-lag": "3"}}))
	// Output:
	// <nil>
	// --max-lag "3": the unit is missing; write 3ms or 3s
}

// Mend a name before any output shows it.
func ExampleStage() {
	mend := func(in <-chan live.Update, out chan<- live.Update) {
		for u := range in {
			if u.Caption != nil {
				mended := *u.Caption
				mended.Text = strings.ReplaceAll(mended.Text, "go lang", "Go")
				u.Caption = &mended
			}
			out <- u
		}
	}
	if _, err := live.Run(context.Background(), live.Options{Input: "talk.wav", Stages: []live.Stage{mend}}); err != nil {
		log.Fatal(err)
	}
}

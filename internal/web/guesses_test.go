package web

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestGuessesAtTheCodeAreLimitedForEachAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{options: Options{Code: "tulip", Token: token}}
		mayRead := func(from, query string) bool {
			r := httptest.NewRequest("GET", "/read?"+query, nil)
			r.RemoteAddr = from + ":4000"
			return s.mayRead(r)
		}
		const guesser, stale, proxy = "192.0.2.1", "192.0.2.2", "127.0.0.1"
		for n := range mostGuesses {
			guess := fmt.Sprint("code=", n)
			if mayRead(guesser, guess) || mayRead(proxy, guess) || mayRead(stale, "code=rose") {
				t.Fatal("a wrong code is let in")
			}
		}
		for from, want := range map[string]bool{guesser: false, stale: true, proxy: true} {
			if got := mayRead(from, "code=tulip"); got != want || !mayRead(from, "token="+token) {
				t.Errorf("%s is let in: %v, want %v; or the token is refused", from, got, want)
			}
		}
		if time.Sleep(guessPeriod); !mayRead(guesser, "code=tulip") {
			t.Error("the limit lasts")
		}
	})
}

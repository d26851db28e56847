package service

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"captions/transport"
)

func TestAnAddressGetsItsPath(t *testing.T) {
	for given, want := range map[string]string{
		"": ChatPath, "/": ChatPath, "/v1/": ChatPath, "/team/v1": "/team" + ChatPath, "/own": "/own",
	} {
		if got := New(transport.Target{URL: &url.URL{Path: given}}, ChatPath, "", "").target.URL.Path; got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

func TestChatStreams(t *testing.T) {
	const hello = ": ping\r\ndata: {\"choices\":[{\"delta\":{\"content\":null}}]}\r\n\r\n" +
		"data:{\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n"
	for rest, failure := range map[string]string{
		"data: {\"choices\":[]}\n\ndata: [DONE]\n":     "",
		`data: {"choices":[{"finish_reason":"stop"}]}`: "",
		`data: {"error":{"message":"out of memory"}}`:  "out of memory",
		"data: <html>": "not a chat completion",
		"":             "cut short",
	} {
		var tokens []string
		_, err := readChat(strings.NewReader(hello+rest), func(token string) { tokens = append(tokens, token) })
		if !slices.Equal(tokens, []string{"Hi"}) || (err == nil) != (failure == "") ||
			err != nil && !strings.Contains(err.Error(), failure) {
			t.Errorf("%q: got %q, %v", rest, tokens, err)
		}
	}
}

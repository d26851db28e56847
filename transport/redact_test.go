package transport

import (
	"net/http"
	"strings"
	"testing"
)

func TestAddressesLoseTheirKeys(t *testing.T) {
	target := Target{URL: must(ParseURL("wss://me:SECRET@host/v1?model=big&api_key=SECRET&Token=SECRET&X-Amz-Signature=SECRET#SECRET"))}
	if got := target.String(); got != "wss://host/v1?Token=REDACTED&X-Amz-Signature=REDACTED&api_key=REDACTED&model=big" {
		t.Errorf("got %s", got)
	}
	for _, bad := range []string{"host:80/?key=SECRET", "ftp://host/?key=SECRET", "ws://me:SECRET@ho st"} {
		if _, err := ParseURL(bad); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func TestTextLosesEveryCredential(t *testing.T) {
	target := Target{
		URL:    must(ParseURL("wss://me:password@host/?token=a%2Bb%2Fc&model=large")),
		Header: http.Header{"Authorization": {"Bearer sk-1"}, "X-Api-Key": {"sk-1-longer"}, "Accept": {"plain"}},
	}
	// The last is the URL's user and password as a Basic header carries them.
	got := target.Scrubber("given", "")("password a+b/c a%2Bb%2Fc sk-1-longer sk-1 given large plain bWU6cGFzc3dvcmQ=")
	if want := strings.Repeat("REDACTED ", 6) + "large plain REDACTED"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAHangUpFailsAtOnceWithoutQuotingTheAddress(t *testing.T) {
	address := serve(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		conn.Close()
	})
	address.RawQuery = "key=SECRET"
	for _, kind := range []Kind{WebSocket, HTTP} {
		if _, _, err := Dial(t.Context(), Target{Kind: kind, URL: address}); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestAKeyIsHiddenUnderAnyName(t *testing.T) {
	for query, want := range map[string]string{
		"?pass=SECRET&language=de":       "?language=de&pass=REDACTED",
		"?SECRET":                        "?REDACTED",
		"?SECRET==&model=a":              "?REDACTED&model=a",
		"?model=a;pass=SECRET":           "?model=REDACTED",
		"?model=a%3Bpass%3DSECRET":       "?model=REDACTED",
		"?SECRET;model=a":                "?REDACTED",
		"?model=a?pass=SECRET":           "?model=REDACTED",
		"?p=SECRET%zz":                   "?p=REDACTED",
		"?Model=org/big#pass=SECRET":     "?Model=org%2Fbig",
		"?sample_rate=8000&a=1&a=SECRET": "?a=REDACTED&a=REDACTED&sample_rate=8000",
	} {
		target := Target{URL: must(ParseURL("ws://host/" + query))}
		if got := target.String(); got != "ws://host/"+want {
			t.Errorf("%s is shown as %s", query, got)
		}
		if got := target.Scrubber()("no such page as /" + query); strings.Contains(got, "SECRET") {
			t.Errorf("%s is quoted as %s", query, got)
		}
	}
}

func TestAQuotedKeyIsScrubbedWhereverItWasGiven(t *testing.T) {
	for _, target := range []Target{
		{URL: must(ParseURL("ws://host/?se/cr%3Ct"))},
		{URL: must(ParseURL("ws://host/?se/cr%3Ct="))},
		{URL: must(ParseURL("ws://host/?debug=true;pass=se/cr%3Ct"))},
		{URL: must(ParseURL("ws://se%2Fcr%3Ct@host/?debug=true"))},
		{Header: http.Header{"X-Tenant": {"se/cr<t"}}},
		{Header: http.Header{"Cookie": {"id=se/cr<t; theme=x"}}},
		{Header: http.Header{"Sec-Websocket-Protocol": {"se/cr<t, v1"}}},
	} {
		got := target.Scrubber()(`true se/cr<t se\/cr<t se/cr\u003ct se%2Fcr%3Ct`)
		if got != "true"+strings.Repeat(" REDACTED", 4) {
			t.Errorf("%v %v: %s", target.URL, target.Header, got)
		}
	}
}

package web

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"captions/ledger"
)

const token = "a-token-of-the-operator"

// ask makes a request with headers given in pairs, and returns the answer without its body.
func ask(t *testing.T, method, address, body string, headers ...string) (int, http.Header) {
	t.Helper()
	request, _ := http.NewRequest(method, address, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode, response.Header
}

func TestWhoMaySeeWhat(t *testing.T) {
	const (
		text     = " overlay overlay.html read read.html events/overlay events/read talk.txt talk.srt talk.vtt"
		operator = "operator operator.html events/operator"
	)
	public, _ := PublicURL("https://captions.example")
	for name, c := range map[string]struct {
		address string
		options Options
		// These are the least that open the text and the operator's page: 0 nothing, 1 the code, 2 the token.
		text, operator int
	}{
		"loopback":     {"127.0.0.1:0", Options{}, 0, 0},
		"beyond":       {"0.0.0.0:0", Options{}, 0, 2},
		"proxied":      {"127.0.0.1:0", Options{Public: public}, 0, 2},
		"code":         {"127.0.0.1:0", Options{Code: "Tulip"}, 1, 2},
		"code, beyond": {"0.0.0.0:0", Options{Code: "Tulip"}, 1, 2},
	} {
		c.options.Token = token
		s := startWith(t, c.address, c.options)
		for query, has := range map[string]int{
			"": 0, "?code=": 0, "?token=": 0, "?code=rose": 0, "?token=Tulip": 0,
			"?code=+tuLIP": 1, "?token=" + token: 2,
		} {
			for paths, needs := range map[string]int{text: c.text, operator: c.operator, "metrics read.js": 0} {
				for path := range strings.SplitSeq(paths, " ") {
					want := map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[has >= needs]
					if got, _ := ask(t, "GET", s.URL+path+query, ""); got != want {
						t.Errorf("%s: /%s%s gives %d, want %d", name, path, query, got, want)
					}
				}
			}
		}
	}
}

func TestOnlyTheOperatorHasControl(t *testing.T) {
	e := begin(t, "127.0.0.1:0", Options{Token: token, Code: "tulip"})
	const pause, auth, bearer = `{"kind":"pause"}`, "Authorization", "Bearer " + token
	for name, c := range map[string]struct {
		method, query, body string
		headers             []string
		want                int
	}{
		"a script":     {"POST", "", pause, []string{auth, bearer}, 204},
		"its own page": {"POST", "", pause, []string{auth, bearer, "Origin", "http://" + e.address()}, 204},
		"no token":     {"POST", "", pause, nil, 403},
		"a reader":     {"POST", "?code=tulip", pause, []string{auth, "Bearer tulip"}, 403},
		"another site": {"POST", "", pause, []string{auth, bearer, "Origin", "https://other.example"}, 403},
		"another port": {"POST", "", pause, []string{auth, bearer, "Origin", "http://127.0.0.1:1"}, 403},
		"a sandbox":    {"POST", "", pause, []string{auth, bearer, "Origin", "null"}, 403},
		"rebinding":    {"POST", "", pause, []string{auth, bearer, "Origin", "http://a.test", "Host", "a.test"}, 403},
		"a link":       {"GET", "?kind=pause&token=" + token, "", nil, 404},
		"no JSON":      {"POST", "", "pause", []string{auth, bearer}, 400},
		"misspelt":     {"POST", "", `{"kind":"name","txet":"a"}`, []string{auth, bearer}, 400},
		"too long":     {"POST", "", `{"text":"` + strings.Repeat("a", maxEditBytes), []string{auth, bearer}, 413},
		"refused":      {"POST", "", `{"kind":"term","text":"refuse"}`, []string{auth, bearer}, 409},
	} {
		got, _ := ask(t, c.method, e.URL+"control"+c.query, c.body, c.headers...)
		edits := e.applied()
		applied := len(edits) == 1 && edits[0].Kind == ledger.EditPause
		if got != c.want || applied != (c.want == 204) {
			t.Errorf("%s: status %d and edits %v, want %d", name, got, edits, c.want)
		}
	}

	_, header := ask(t, "GET", e.OperatorLink(), "")
	if !strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'") ||
		header.Get("Referrer-Policy") != "same-origin" {
		t.Errorf("the operator's page has %v", header)
	}
}

func TestAnotherSiteGetsNoWebSocket(t *testing.T) {
	public, _ := PublicURL("https://captions.example:443/hall")
	s := startWith(t, "127.0.0.1:0", Options{Public: public})
	for origin, want := range map[string]int{"https://other.example": 403, "https://captions.example": 101} {
		socket, response, err := websocket.DefaultDialer.Dial(
			"ws://"+s.address()+"/events/read",
			http.Header{"Origin": {origin}},
		)
		if err == nil {
			socket.Close()
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("from %s: status %d, want %d", origin, response.StatusCode, want)
		}
	}
}

func TestATrailingSlashLeadsToThePage(t *testing.T) {
	s := startWith(t, "0.0.0.0:0", Options{Token: token})
	for path, want := range map[string]string{
		"operator/?token=" + token: "operator.js", "read/": "read.js", "overlay/": "overlay.js",
	} {
		if status, body := get(t, s.URL+path, ""); status != 200 || !strings.Contains(body, want) {
			t.Errorf("/%s: status %d, %q", path, status, body)
		}
	}
}

func TestPhonesAreGivenAnAddressInTheRoom(t *testing.T) {
	for given, want := range map[string]string{
		"lo=127.0.0.1 docker0=172.17.0.1 wlan0=fe80::1 wlan0=2001:db8::1 wlan0=192.168.1.20": "192.168.1.20",
		"tailscale0=100.64.0.1 utun3=10.8.0.2 eth0=203.0.113.5":                              "203.0.113.5",
		"eth0=203.0.113.5 en1=10.0.0.7":                                                      "10.0.0.7",
		"lo=127.0.0.1 eth0=169.254.1.1":                                                      "invalid IP",
	} {
		var addresses []ownAddress
		for field := range strings.FieldsSeq(given) {
			device, ip, _ := strings.Cut(field, "=")
			addresses = append(addresses, ownAddress{device, netip.MustParseAddr(ip)})
		}
		if got := likeliest(addresses).String(); got != want {
			t.Errorf("of %s it picks %s, want %s", given, got, want)
		}
	}
	for bound, want := range map[string]string{
		"127.0.0.1:1": "", "[::ffff:10.0.0.7]:1": "http://10.0.0.7:1/", "[fd00::1]:1": "http://[fd00::1]:1/",
	} {
		if got := outsideURL(netip.MustParseAddrPort(bound), nil); got != want {
			t.Errorf("bound to %s: %q, want %q", bound, got, want)
		}
	}
	for _, bad := range []string{"captions.example", "ftp://a", "http://", "http://u:p@a", "http://a/?b"} {
		if _, err := PublicURL(bad); err == nil {
			t.Errorf("%s passes for a public address", bad)
		}
	}
}

func TestTheTerminalDrawsTheSameCodeAsThePage(t *testing.T) {
	s := startWith(t, "127.0.0.1:0", Options{Code: "tulip", Public: hall})
	link, _ := s.ReadersLink()
	code, err := NewQR(link)
	if link != "http://192.168.1.20:7341/read?code=tulip" || err != nil {
		t.Fatal(link, err)
	}
	var drawn QR
	for line := range strings.Lines(code.Terminal()) {
		var top, bottom []bool
		for _, r := range line[strings.Index(line, "m")+1 : strings.LastIndex(line, "\x1b")] {
			top, bottom = append(top, r == ' ' || r == '▄'), append(bottom, r == ' ' || r == '▀')
		}
		drawn = append(drawn, top, bottom)
	}
	// A border, and then the dark edge of the finder pattern.
	if corner := drawn[quietZone][quietZone-1:]; corner[0] || !corner[1] || !corner[7] || corner[8] {
		t.Errorf("the code starts %v", corner)
	}
	var svg strings.Builder
	drawn[:len(code)].writeSVG(&svg)
	if _, served := get(t, s.URL+"qr.svg?code=tulip", ""); served != svg.String() {
		t.Error("they differ")
	}
	if status, _ := get(t, s.URL+"qr.svg", ""); status != http.StatusForbidden {
		t.Errorf("without the code, which it holds: status %d", status)
	}
}

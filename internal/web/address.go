package web

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// DefaultAddress is where the pages are served unless the user says otherwise.
const DefaultAddress = "127.0.0.1:7341"

// Address completes HOST:PORT, :PORT or PORT. Without a host it means loopback.
func Address(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("it is not HOST:PORT or :PORT; try %s", DefaultAddress)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// PublicURL parses the address at which others reach the pages.
func PublicURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(text, "?#@") {
		return nil, errors.New("it is not an address like https://captions.example.org or http://192.168.1.20:7341")
	}
	// A browser leaves the usual port out of Host and Origin.
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	u.Path = strings.TrimSuffix(u.Path, "/") + "/"
	return u, nil
}

// OverlayLink returns the overlay's address, with the readers' code if there is one.
func (s *Server) OverlayLink() string { return s.URL + query("code", s.options.Code) }

// OperatorLink returns the address of the operator's page, with the token.
func (s *Server) OperatorLink() string { return s.URL + "operator" + query("token", s.options.Token) }

// ReadersLink returns the address of the readers' page, and whether a phone can reach it.
func (s *Server) ReadersLink() (link string, reachable bool) {
	page := "read" + query("code", s.options.Code)
	if s.outside == "" {
		return s.URL + page, false
	}
	return s.outside + page, true
}

func query(name, value string) string {
	if value == "" {
		return ""
	}
	return "?" + url.Values{name: {value}}.Encode()
}

// outsideURL returns where other machines reach a server, or "" if they cannot.
func outsideURL(bound netip.AddrPort, public *url.URL) string {
	ip := bound.Addr().Unmap()
	if public != nil {
		return public.String()
	}
	if ip.IsUnspecified() {
		ip = likeliest(ownAddresses())
	}
	if !ip.IsValid() || ip.IsLoopback() {
		return ""
	}
	return "http://" + netip.AddrPortFrom(ip, bound.Port()).String() + "/"
}

type ownAddress struct {
	device string
	ip     netip.Addr
}

func ownAddresses() (all []ownAddress) {
	devices, _ := net.Interfaces() // with none, the user is told that phones cannot connect
	for _, device := range devices {
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && device.Flags&net.FlagRunning != 0 {
				all = append(all, ownAddress{device.Name, prefix.Addr()})
			}
		}
	}
	return all
}

// virtualDevice matches the networks of containers, virtual machines and VPNs, which no phone in the room is on.
var virtualDevice = regexp.MustCompile(
	`^(docker|podman|cni|lx[cd]|br-|bridge|virbr|veth|vmnet|vbox|u?tun|tap|wg|tailscale|zt|ppp)`)

// likeliest picks the address that a phone in the room is most likely to reach.
func likeliest(addresses []ownAddress) (best netip.Addr) {
	bestScore := 0
	for _, a := range addresses {
		score := 1
		for _, good := range []bool{!virtualDevice.MatchString(a.device), a.ip.Is4(), a.ip.IsPrivate()} {
			if score *= 2; good {
				score++
			}
		}
		if a.ip.IsGlobalUnicast() && score > bestScore {
			best, bestScore = a.ip, score
		}
	}
	return best
}

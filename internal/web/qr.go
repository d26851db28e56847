package web

import (
	"fmt"
	"image/color"
	"io"
	"net/http"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// quietZone is the light border that the standard asks for, in modules.
const quietZone = 4

// A QR is a QR code with its border, as rows of modules that are true where dark.
type QR [][]bool

// NewQR encodes a link.
func NewQR(link string) (QR, error) {
	code, err := qr.Encode(link, qr.M, qr.Auto)
	if err != nil {
		return nil, err
	}
	size := code.Bounds().Dx()
	rows := make(QR, size+2*quietZone)
	for y := range rows {
		rows[y] = make([]bool, len(rows))
	}
	for y := range size {
		for x := range size {
			rows[y+quietZone][x+quietZone] = code.At(x, y) == color.Black
		}
	}
	return rows, nil
}

// Terminal draws two rows to a line. It sets both colours, since not every camera reads a code in negative.
func (q QR) Terminal() string {
	var out strings.Builder
	for y := 0; y < len(q); y += 2 {
		out.WriteString("\x1b[38;5;231;48;5;16m")
		for x, top := range q[y] {
			switch bottom := y+1 < len(q) && q[y+1][x]; {
			case top && bottom:
				out.WriteString(" ")
			case top:
				out.WriteString("▄")
			case bottom:
				out.WriteString("▀")
			default:
				out.WriteString("█")
			}
		}
		out.WriteString("\x1b[0m\n")
	}
	return out.String()
}

func (q QR) writeSVG(w io.Writer) {
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[1]d" shape-rendering="crispEdges">`+
		`<rect width="%[1]d" height="%[1]d" fill="#fff"/><path d="`, len(q))
	for y, row := range q {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(w, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	fmt.Fprint(w, `"/></svg>`)
}

func (s *Server) serveQR(w http.ResponseWriter, _ *http.Request) {
	link, reachable := s.ReadersLink()
	if !reachable {
		http.Error(w, s.PhonesHint(), http.StatusNotFound)
		return
	}
	code, err := NewQR(link)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	code.writeSVG(w)
}

// PhonesHint says why there is no QR code, and what to do.
func (s *Server) PhonesHint() string {
	if s.Loopback {
		return fmt.Sprint("Only this machine can open the pages. For phones and a QR code, use --web 0.0.0.0:", s.port)
	}
	return "This machine is on no network that phones can reach. Join one and start again, or give --web-url"
}

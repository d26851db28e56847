package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/text/language"
)

// Zoom takes the captions of a meeting or a webinar.
var Zoom = Service{
	Name: "Zoom", Source: "the host copies it in the meeting, as the API token for a third-party captioning service",
	connect: func(e *endpoint) protocol { return &zoom{endpoint: e} },
}

// countTries is how often a caption waits for Zoom's count before it goes by our own.
const countTries = 3

type zoom struct {
	*endpoint
	// seq numbers the last caption. agreed means that Zoom is known to have the same count.
	seq    int
	agreed bool
}

func (z *zoom) heartbeat() time.Duration { return 0 }

// greet asks for the number of the last caption that Zoom took, which may be an earlier run's.
func (z *zoom) greet(ctx context.Context) error {
	answer, err := z.call(ctx, http.MethodGet, z.address.JoinPath("seq"), http.Header{}, "")
	if err != nil {
		return err
	}
	seq, err := strconv.Atoi(answer)
	if err != nil || seq < 0 {
		return errors.New("its answer is no count of captions, so this may not be Zoom's caption address")
	}
	z.seq, z.agreed = seq, true
	return nil
}

func (z *zoom) request(c caption) func(context.Context) error {
	var parameters string
	tries := 0
	return func(ctx context.Context) error {
		if parameters == "" {
			if tries++; !z.agreed {
				if err := z.greet(ctx); err != nil && tries < countTries {
					return err
				}
			}
			z.seq++
			parameters = fmt.Sprintf("seq=%d", z.seq)
			if !z.address.Query().Has("lang") {
				parameters += "&lang=" + zoomLanguage(c.language)
			}
		}
		_, err := z.post(ctx, parameters, "text/plain; charset=utf-8", c.text)
		z.agreed = err == nil
		return err
	}
}

// zoomLanguage adds the country that Zoom wants with a language.
func zoomLanguage(code string) string {
	tag := language.Make(code) // one that is unknown gives en-US
	base, _ := tag.Base()
	region, _ := tag.Region()
	if base.String() == "ja" {
		return "jp-JP" // as Zoom lists it
	}
	return base.String() + "-" + region.String()
}

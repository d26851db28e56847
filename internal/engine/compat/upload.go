package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/internal/audioapi"
	"captions/internal/engine"
	"captions/internal/subtitle"
)

const (
	// The form's other fields are few and short.
	maxFields     = 256
	maxFieldBytes = 64 << 10
	// stallTimeout ends a client that has stopped sending its upload, or reading its reply.
	stallTimeout = 30 * time.Second
)

// receive copies a request's file to spool, and returns its other fields. It gives up when the server must leave.
func (s *Service) receive(
	leaving context.Context, w http.ResponseWriter, r *http.Request, spool io.Writer,
) (url.Values, error) {
	tooLarge := &fault{status: http.StatusRequestEntityTooLarge, code: "file_too_large", param: "file",
		text: fmt.Sprintf("the upload is over %d bytes; compress or split the audio, "+
			"or raise the server's --max-upload", s.MaxUpload)}
	if r.ContentLength > int64(s.MaxUpload) {
		return nil, tooLarge
	}
	control := http.NewResponseController(w)
	defer context.AfterFunc(leaving, func() { _ = control.SetReadDeadline(time.Now()) })()
	r = r.Clone(r.Context()) // the server must still find its own Body
	r.Body = http.MaxBytesReader(w, impatient{r.Body, control, leaving}, int64(s.MaxUpload))
	fields, err := readForm(r, spool)
	if err == nil { // only after the body's end does net/http notice a client that leaves
		_, err = io.Copy(io.Discard, r.Body)
	}
	if err == nil {
		return fields, control.SetReadDeadline(time.Time{})
	} else if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if f, ok := errors.AsType[*fault](err); ok {
		return nil, f
	} else if leaving.Err() != nil {
		return nil, shuttingDown
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, &fault{status: http.StatusRequestTimeout, code: "upload_stalled",
			text: fmt.Sprintf("no more of the upload came for %v; send it again", stallTimeout)}
	} else if r.Context().Err() != nil {
		return nil, io.EOF // the client has left
	}
	return nil, invalid("", "the body is not a whole multipart/form-data form with a file: %v", err)
}

func readForm(r *http.Request, spool io.Writer) (url.Values, error) {
	form, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	fields, files, room := url.Values{}, 0, int64(maxFieldBytes)
	for range maxFields {
		part, err := form.NextPart()
		if err == io.EOF && files == 1 { //nolint:errorlint // a form that was cut short wraps io.EOF
			return fields, nil
		} else if err == io.EOF { //nolint:errorlint // likewise
			return nil, invalid("file", `the form has %d fields named "file"; send one, with the audio`, files)
		} else if err != nil {
			return nil, err
		}
		if part.FormName() == "file" {
			files++
			if _, err := io.Copy(spooled{spool}, part); err != nil {
				return nil, err
			}
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, room+1))
		if err != nil {
			return nil, err
		}
		if room -= int64(len(value)); room < 0 {
			break
		}
		if len(value) > 0 {
			fields.Add(strings.TrimSuffix(part.FormName(), "[]"), string(value))
		}
	}
	return nil, invalid("", `the form has over %d fields or %d bytes besides "file"; send the audio under that name`,
		maxFields, maxFieldBytes)
}

// spooled tells the server's failure to store a file from the client's to send it.
type spooled struct{ io.Writer }

func (s spooled) Write(p []byte) (int, error) {
	n, err := s.Writer.Write(p)
	if err != nil {
		return n, cannotStore
	}
	return n, nil
}

var cannotStore = serverFault("the server cannot store the upload; make room in its temporary folder")

// impatient gives up on a body that stops coming.
type impatient struct {
	io.ReadCloser
	control *http.ResponseController
	leaving context.Context
}

func (i impatient) Read(p []byte) (int, error) {
	if err := cmp.Or(i.control.SetReadDeadline(time.Now().Add(stallTimeout)), i.leaving.Err()); err != nil {
		return 0, err
	}
	return i.ReadCloser.Read(p)
}

// fileOptions are what a form asks for.
type fileOptions struct {
	cfg                         engine.StreamConfig
	format                      string
	translate, words, streaming bool
	warnings                    []string
}

var fileFormats = []string{audioapi.FormatJSON, audioapi.FormatText, subtitle.SRT, subtitle.VTT, audioapi.FormatVerbose}

func parseFileOptions(fields url.Values, defaults engine.StreamConfig, translate bool) (fileOptions, error) {
	o := fileOptions{format: audioapi.FormatJSON, translate: translate, cfg: hinted(defaults,
		slices.Concat(fields["language"], fields["languages"]), slices.Concat(fields["prompt"], fields["keywords"]))}
	o.cfg.FinalsOnly = true
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			if err := o.set(name, value); err != nil {
				return o, err
			}
		}
	}
	switch {
	case o.words && translate:
		return o, invalid("timestamp_granularities", "a translation's words have no times; ask for segment")
	case o.words && o.format != audioapi.FormatVerbose:
		return o, invalid("timestamp_granularities", "word times need response_format verbose_json")
	case o.streaming && o.format != audioapi.FormatJSON && o.format != audioapi.FormatText:
		return o, invalid("stream", "a streamed reply has only text; use response_format json or text, or no stream")
	}
	o.warnings = slices.Compact(o.warnings)
	return o, nil
}

func (o *fileOptions) set(name, value string) (err error) {
	switch name {
	case "model", "language", "languages", "prompt", "keywords":
	case "response_format":
		if o.format = value; !slices.Contains(fileFormats, value) {
			return invalid(name, "response_format %.64q is not offered; use one of %s",
				value, strings.Join(fileFormats, ", "))
		}
	case "timestamp_granularities":
		if value != "word" && value != "segment" {
			return invalid(name, "%.64q is no granularity; use word or segment", value)
		}
		o.words = o.words || value == "word"
	case "stream":
		if o.streaming, err = strconv.ParseBool(value); err != nil {
			return invalid(name, "stream is %.64q; give true or false", value)
		}
	default:
		number, err := strconv.ParseFloat(value, 64)
		asItIs := name == "temperature" && err == nil && number == 0 || name == "chunking_strategy" && value == "auto"
		if !asItIs {
			o.warnings = append(o.warnings, noEffect(name))
		}
	}
	return nil
}

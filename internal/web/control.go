package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"captions/ledger"
)

// maxEditBytes is far more than any line.
const maxEditBytes = 64 << 10

// control applies the edit in a request's body.
func (s *Server) control(w http.ResponseWriter, r *http.Request) {
	var edit ledger.Edit
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxEditBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&edit)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		http.Error(w, fmt.Sprintf("an edit may have at most %d bytes", maxEditBytes), http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, fmt.Sprintf(`that is not an edit (%v); try {"kind":"pause"}`, err), http.StatusBadRequest)
		return
	}
	edit.Line = nil // the run's to set
	if err := s.options.Apply(edit); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

package page

import (
	"cmp"
	"io"

	"captions/internal/report"
	"captions/ledger"
)

// Turns writes the page of a run of voice turns.
func Turns(w io.Writer, h *ledger.Header, tables []report.Block, findings []string) error {
	return layout.Execute(w, document{
		Kind: "voice turns", Title: cmp.Or(h.Label, h.Input.Name, h.ID), Subtitle: subtitle(h.ID, h),
		Lead: findings, Tables: tables, Turns: true, Facts: facts(h),
	})
}

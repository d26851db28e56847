package archive

import (
	"os"
	"path/filepath"

	"captions/ledger"
)

// talk returns path and, if that is the first input of a talk, the ledgers of the others, which lie beside it.
func (a Archive) talk(path string) []string {
	paths := []string{path}
	entry, _ := ledger.Peek(path) // whoever reads it next says what is wrong with it
	for _, id := range entry.Header.Others() {
		other := ledger.Archive{Dir: filepath.Dir(path)}.Path(id)
		if _, err := os.Stat(other); err != nil {
			a.Log.Warn().Msgf("an input of this talk is left out: %v; keep its ledgers in one folder", err)
			continue
		}
		paths = append(paths, other)
	}
	return paths
}

// LoadTalk is ledger.Load, with the Others of a talk's first input.
func (a Archive) LoadTalk(path string) (*ledger.Run, error) {
	run, err := ledger.Load(path)
	if err != nil {
		return nil, err
	}
	for _, other := range a.talk(path)[1:] {
		loaded, err := ledger.Load(other)
		if err != nil {
			return nil, err
		}
		run.Others = append(run.Others, loaded)
	}
	return run, nil
}

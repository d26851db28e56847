package onnx

import (
	"debug/elf"
	"errors"
	"io"
	"os"
)

// ErrCutShort is what Start returns for a library that lacks its end.
var ErrCutShort = errors.New("the file is cut short")

// checkWhole refuses what Linux's loader would map, and then die of. Other systems' loaders check for themselves.
func checkWhole(library string) error {
	file, err := os.Open(library)
	if err != nil {
		return err
	}
	defer file.Close()
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := io.ReadFull(file, magic); err != nil {
		return ErrCutShort
	}
	if string(magic) != elf.ELFMAG {
		return nil
	}
	// The table of sections comes last.
	_, err = elf.NewFile(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	return err
}

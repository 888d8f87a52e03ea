package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/report"
)

// writeWhole replaces a file by rename, so that a failure leaves it as it was. A device or a pipe is written in place.
func writeWhole(name string, write func(io.Writer) error) error {
	old, _ := os.Stat(name) // most often there is none
	if old != nil && !old.Mode().IsRegular() {
		return writeTo(name, name, 0, 0, write)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	perm := fs.FileMode(0o666)
	if old != nil {
		perm = old.Mode().Perm()
	}
	temp := filepath.Join(filepath.Dir(name), ".datamirror-"+rand.Text())
	defer os.Remove(temp)
	if err := writeTo(name, temp, os.O_CREATE|os.O_EXCL, perm, write); err != nil {
		return err
	}
	return os.Rename(temp, name)
}

func writeTo(shownName, name string, flags int, perm fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|flags, perm)
	if err != nil {
		return hint.Usage(hint.With(fmt.Errorf("cannot write %s: %w", shownName, errors.Unwrap(err)), "give --output a file in a folder that you can write to"))
	}
	return errors.Join(write(file), file.Close())
}

// needsLook prints the first few problems with their hints, and returns the error for exit 3 if there are any.
func needsLook(w io.Writer, problems []error) error {
	const shown = 10
	for i, problem := range problems[:min(len(problems), shown)] {
		next := hint.Of(problem)
		if i+1 < min(len(problems), shown) && next == hint.Of(problems[i+1]) {
			next = ""
		}
		report.Error(w, problem.Error(), next)
	}
	if len(problems) > shown {
		fmt.Fprintf(w, "and %d more\n", len(problems)-shown)
	}
	if len(problems) > 0 {
		return mirror.ErrNeedsLook
	}
	return nil
}

package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
)

const (
	attributesBegin = "# datamirror: begin (each sync rewrites this part)\n"
	attributesEnd   = "# datamirror: end\n"
)

// SetAttributes puts lines first in info/attributes, so that the user's own lines there win.
func (r *Repo) SetAttributes(lines []string) error {
	path := r.path("info/attributes")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before, ours, _ := strings.Cut(string(old), attributesBegin)
	_, after, _ := strings.Cut(ours, attributesEnd)
	text := attributesBegin + strings.Join(lines, "\n") + "\n" + attributesEnd + before + after
	if text == string(old) {
		return nil
	}
	return r.Sharing.Replace(path, []byte(text), disk.Durable)
}

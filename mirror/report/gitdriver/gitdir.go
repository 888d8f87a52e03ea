package gitdriver

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// gitDir finds the repository without starting git, which would double the
// time for a file. Git runs its drivers at the top of the work tree.
func gitDir() string {
	dir := os.Getenv("GIT_DIR")
	if dir == "" {
		dir = ".git"
	}
	// A linked work tree has a file here, which leads to a folder that names the shared one.
	if link, err := os.ReadFile(dir); err == nil {
		dir = resolve(filepath.Dir(dir), bytes.TrimPrefix(link, []byte("gitdir:")))
	}
	if common, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		dir = resolve(dir, common)
	}
	return dir
}

func resolve(base string, line []byte) string {
	path := strings.TrimSpace(string(line))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Package feed knows the vendor's conventions: where logs lie, what their lines
// mean, and which paths a customer has selected. Paths are relative to the
// remote, with forward slashes; the remote's own root is "".
package feed

import (
	"path"
	"slices"
	"strings"
	"time"
)

// The two folders that make their parent a dataset.
const (
	UpdateHistory = "update_history"
	DeleteHistory = "delete_history"
)

// HistoryFolders lists both.
var HistoryFolders = [...]string{UpdateHistory, DeleteHistory}

// IsHistoryFolder reports whether name is one of the two.
func IsHistoryFolder(name string) bool { return name == UpdateHistory || name == DeleteHistory }

// SplitLog says whether a path lies in a history folder, and if so of which dataset and in which.
func SplitLog(file string) (dataset, folder string, isLog bool) {
	for at := 0; ; {
		name, _, nested := strings.Cut(file[at:], "/")
		if !nested {
			return "", "", false
		}
		if IsHistoryFolder(name) {
			return file[:max(at-1, 0)], name, true
		}
		at += len(name) + 1
	}
}

// IsLog reports whether a path lies in a history folder. All other paths are data files.
func IsLog(file string) bool {
	_, _, isLog := SplitLog(file)
	return isLog
}

// IsDeleteLog reports whether a path lies in a delete_history folder.
func IsDeleteLog(file string) bool {
	_, folder, _ := SplitLog(file)
	return folder == DeleteHistory
}

// LogDate returns the start of the day that a log is named after, if it is named like 20260126.txt.
func LogDate(log string, zone *time.Location) (time.Time, bool) {
	date, err := time.ParseInLocation("20060102.txt", strings.ToLower(path.Base(log)), zone)
	return date, err == nil
}

// Within reports whether file is dir or lies below it.
func Within(file, dir string) bool {
	return dir == "" || strings.HasPrefix(file, dir) && (len(file) == len(dir) || file[len(dir)] == '/')
}

// Parent returns the folder that holds file.
func Parent(file string) string { return file[:max(strings.LastIndexByte(file, '/'), 0)] }

// DisplayName is how a dataset is shown and typed: "." for the remote's root.
func DisplayName(dataset string) string {
	if dataset == "" {
		return "."
	}
	return dataset
}

// Ancestors returns the folders above path, from the root down.
func Ancestors(path string) (dirs []string) {
	for path != "" {
		path = Parent(path)
		dirs = append(dirs, path)
	}
	slices.Reverse(dirs)
	return dirs
}

package disk

import (
	"io/fs"
	"os"
)

// Stat is what git's index remembers of a file to know it unchanged, in the index's own widths.
type Stat struct {
	ChangeSec, ChangeNano uint32
	ModSec, ModNano       uint32
	Device, Inode         uint32
	UID, GID              uint32
	Size                  uint32
}

// StatOf reduces info to a Stat.
func StatOf(info fs.FileInfo) Stat {
	stat := systemStat(info)
	stat.ModSec, stat.ModNano = uint32(info.ModTime().Unix()), uint32(info.ModTime().Nanosecond())
	stat.Size = uint32(info.Size())
	return stat
}

// Exists reports whether anything, even a dangling link, is known to be at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

package disk

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

const unpolled = 0

func syncDir(string) error                  { return nil }
func forget([]byte)                         {}
func startWriteback(*os.File, int64, int64) {}

// BootID is empty, since Windows offers no simple one.
func BootID() string { return "" }

func namelessTemp(dir string) (*os.File, error) {
	path := filepath.Join(cmp.Or(dir, os.TempDir()), "datamirror-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// Git for Windows keeps the creation time where Unix has the change time.
func systemStat(info fs.FileInfo) Stat {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	return Stat{ChangeSec: uint32(created / 1e9), ChangeNano: uint32(created % 1e9)}
}

func install(from, to string, _ bool) error { return os.Rename(from, to) }

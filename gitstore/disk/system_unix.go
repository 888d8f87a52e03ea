//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// unpolled spares four system calls that Go makes on each file that it opens as blocking.
// It also keeps a named pipe in the work tree from hanging a sync.
const unpolled = syscall.O_NONBLOCK

func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // some network file systems cannot sync a folder
}

func forget(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_DONTNEED) }

func namelessTemp(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "datamirror-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func systemStat(info fs.FileInfo) Stat {
	sys := info.Sys().(*syscall.Stat_t)
	changed := changeTime(sys)
	return Stat{
		ChangeSec: uint32(changed.Sec), ChangeNano: uint32(changed.Nsec),
		Device: uint32(sys.Dev), Inode: uint32(sys.Ino), UID: sys.Uid, GID: sys.Gid,
	}
}

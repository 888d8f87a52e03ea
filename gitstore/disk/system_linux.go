package disk

import (
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(sys *syscall.Stat_t) syscall.Timespec { return sys.Ctim }

func startWriteback(file *os.File, off, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), off, length, unix.SYNC_FILE_RANGE_WRITE) // only a head start
}

// install swaps the two files and deletes the old. A plain rename over a file makes
// ext4 write the new one out first, under a lock that all renames share.
func install(from, to string, replaces bool) error {
	if replaces && unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_EXCHANGE) == nil {
		return os.NewSyscallError("unlink", unix.Unlink(from))
	}
	if err := unix.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// BootID changes whenever the machine starts.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
